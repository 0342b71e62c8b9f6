import {
  Composer,
  type CST,
  isAlias,
  isMap,
  isScalar,
  isSeq,
  Lexer,
  type ParsedNode,
  Parser,
  type Scalar,
  type YAMLError,
  type YAMLMap,
  type YAMLSeq,
} from 'yaml';
import { isList, isObject, type Json } from '../../base/json.js';
import type { Builder, Mapping } from './builder.js';
import { invalidYaml } from './errors.js';
import { LIMITS } from './limits.js';
import { CORE_TAG, keyOf } from './scalars.js';
import { explain } from './yaml-errors.js';
import { ambiguousInFlow, kubectlAccepts, kubectlLexemes, kubectlSpelling } from './yaml-kubectl.js';

/** kubectl's for manifests and Helm's values, and the specification's for kplan's own files. */
type Dialect = 'kubectl' | 'standard';

/** Reads any YAML document with the `yaml` package, which supplies the syntax alone: `builder` gives the meaning. */
export function readByReference(text: string, builder: Builder, dialect: Dialect = 'kubectl'): Json {
  const contents = documentIn(text, builder, dialect);

  const spellingOf = (node: Scalar.Parsed, inFlow: boolean): string =>
    dialect === 'kubectl' ? kubectlSpelling(node, text, inFlow) : node.source;

  const readNode = (node: ParsedNode | null, inFlow: boolean): Json => {
    if (node === null) return null;
    if (isAlias(node)) return builder.alias(node.source, node.range[0]);
    const read = (): Json => {
      if (isMap(node)) return readMapping(node, inFlow || node.flow === true);
      if (isSeq(node)) return readSequence(node, inFlow || node.flow === true);
      return builder.scalar(spellingOf(node, inFlow), node.type === 'PLAIN', node.tag, node.range[0]);
    };
    return node.anchor ? builder.anchored(node.anchor, read) : read();
  };

  const readSequence = (node: YAMLSeq.Parsed, inFlow: boolean): Json[] =>
    node.items.map((item, index) => {
      builder.enter(index, item.range[0]);
      const value = readNode(item, inFlow);
      builder.leave();
      return value;
    });

  const readMapping = (node: YAMLMap.Parsed, inFlow: boolean): Mapping => {
    const mapping: Mapping = {};
    for (const pair of node.items) {
      const [at, end] = pair.key.range;
      // To kubectl, `{key:}` has the key "key:", which nobody means.
      if (inFlow && pair.value === null && text[end - 1] === ':') throw ambiguousInFlow(at);
      const key = readKey(pair.key, inFlow);
      builder.enter(key, at);
      const value = readNode(pair.value, inFlow);
      builder.leave();
      const merges = isScalar(pair.key) && (pair.key.tag ? pair.key.tag === `${CORE_TAG}merge` : text[at] === '<');
      if (key === '<<' && merges) builder.merge(mapping, value, at);
      else builder.set(mapping, key, value, at);
    }
    return mapping;
  };

  const readKey = (node: ParsedNode, inFlow: boolean): string => {
    const at = node.range[0];
    if (isScalar(node)) {
      if (node.anchor) readNode(node, inFlow);
      return builder.key(spellingOf(node, inFlow), node.type === 'PLAIN', node.tag, at);
    }
    const value = isAlias(node) ? readNode(node, inFlow) : [];
    if (isList(value) || isObject(value)) throw invalidYaml('a key is a mapping or a list', at);
    return keyOf(value, String(value), at);
  };

  builder.root.at = contents?.range[0] ?? 0;
  return readNode(contents, false);
}

function documentIn(text: string, builder: Builder, dialect: Dialect): ParsedNode | null {
  const lenient = dialect === 'kubectl' ? compose(text, builder, dialect) : undefined;
  // The stricter rules notice a missing quote or bracket nearer to where it is missing.
  const { nodes, error } = lenient && !lenient.error ? lenient : compose(text, builder, 'standard');
  if (error) throw explain(error, text);
  const [first = null, second] = nodes;
  if (second) throw invalidYaml('a second document', second.range[0], 'remove the "---" above it');
  return first;
}

/** The documents that are not empty, and the first error: one mistake confuses the parser for the rest of the text. */
function compose(text: string, builder: Builder, dialect: Dialect): { nodes: ParsedNode[]; error?: YAMLError } {
  const composer = new Composer({ schema: 'failsafe', resolveKnownTags: false, uniqueKeys: false, strict: false });
  const documents = [...composer.compose(tokensOf(text, builder, dialect), true, text.length)];
  const [error] = documents
    .flatMap(({ errors }) => errors)
    .filter((found) => !(dialect === 'kubectl' && kubectlAccepts(found, text)))
    .sort((a, b) => a.pos[0] - b.pos[0]);
  const nodes = documents.flatMap(({ contents }) =>
    contents && contents.range[1] > contents.range[0] ? contents : [],
  );
  return { nodes, error };
}

/** The package recurses, and running out of stack there can abort Node, so depth is checked while it parses. */
function* tokensOf(text: string, builder: Builder, dialect: Dialect): Generator<CST.Token> {
  const parser = new Parser();
  for (const lexeme of dialect === 'kubectl' ? kubectlLexemes(text, parser) : new Lexer().lex(text)) {
    yield* parser.next(lexeme);
    // Besides the collections, the stack holds the document and a scalar.
    if (parser.stack.length > LIMITS.nesting + 2) throw builder.past('nesting', parser.offset - 1);
  }
  yield* parser.end();
}
