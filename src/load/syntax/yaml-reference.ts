import { createRequire } from 'node:module';
import type * as Yaml from 'yaml';
import { isList, isObject, type Json } from '../../base/json.js';
import type { Builder, Mapping } from './builder.js';
import { Fault, invalidYaml } from './fault.js';
import { LIMITS, pastLimit } from './limits.js';
import { CORE_TAG, keyOf } from './scalars.js';
import { explain } from './yaml-errors.js';
import { readQuoted } from './yaml-strings.js';

type Node = Yaml.ParsedNode;

/** Most runs never need the library, so it is loaded on first use. A bundler follows the first branch. */
function library(): typeof Yaml {
  return typeof require === 'function' ? require('yaml') : createRequire(import.meta.url)('yaml');
}

/** The library recurses, and running out of stack there can abort Node, so depth is checked while it parses. */
function* tokensOf(text: string): Generator<Yaml.CST.Token> {
  const { Lexer, Parser } = library();
  const parser = new Parser();
  for (const lexeme of new Lexer().lex(text)) {
    yield* parser.next(lexeme);
    // Besides the collections, the stack holds the document and a scalar.
    if (parser.stack.length > LIMITS.nesting + 2) throw new Fault(pastLimit('nesting'), parser.offset - 1);
  }
  yield* parser.end();
}

function compose(text: string): Node | null {
  const { Composer } = library();
  const composer = new Composer({ schema: 'failsafe', resolveKnownTags: false, uniqueKeys: false, strict: false });
  const [document, second] = composer.compose(tokensOf(text), true, text.length);
  const [error] = document?.errors.toSorted((a, b) => a.pos[0] - b.pos[0]) ?? [];
  if (error) throw explain(error, text);
  if (second) throw invalidYaml('a second document with no "---" line before it', second.range[0]);
  return document?.contents ?? null;
}

/** Reads any YAML document with the `yaml` library, which supplies the syntax alone: the meaning is kubectl's. */
export function readByReference(text: string, builder: Builder): Json {
  const { isAlias, isMap, isScalar, isSeq } = library();
  const contents = compose(text);

  const withAnchor = <Value extends Json>(node: Node, read: () => Value): Value =>
    node.anchor ? builder.anchored(node.anchor, read) : read();

  const readNode = (node: Node | null, inFlow: boolean): Json => {
    if (node === null) return null;
    if (isAlias(node)) return builder.alias(node.source, node.range[0]);
    return withAnchor(node, () => {
      if (isMap(node)) return readMapping(node, inFlow || node.flow === true);
      if (isSeq(node)) return readSequence(node, inFlow || node.flow === true);
      return builder.scalar(spellingOf(node, inFlow), node.type === 'PLAIN', node.tag, node.range[0]);
    });
  };

  const readSequence = (node: Yaml.YAMLSeq.Parsed, inFlow: boolean): Json[] =>
    node.items.map((item, index) => {
      builder.enter(index, item.range[0]);
      const value = readNode(item, inFlow);
      builder.leave();
      return value;
    });

  const readMapping = (node: Yaml.YAMLMap.Parsed, inFlow: boolean): Mapping => {
    const mapping: Mapping = {};
    for (const pair of node.items) {
      const at = pair.key.range[0];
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

  const readKey = (node: Node, inFlow: boolean): string => {
    const at = node.range[0];
    if (isScalar(node) && !node.anchor)
      return builder.key(spellingOf(node, inFlow), node.type === 'PLAIN', node.tag, at);
    const value = isScalar(node) || isAlias(node) ? readNode(node, inFlow) : [];
    if (isList(value) || isObject(value)) throw invalidYaml('a key is a mapping or a list', at);
    return keyOf(value, isScalar(node) ? node.source : String(value), at);
  };

  /** Between brackets, kubectl takes `?` and a colon at either end of a word otherwise than the library does. */
  const spellingOf = (node: Yaml.Scalar.Parsed, inFlow: boolean): string => {
    const [start, end] = node.range;
    if (node.tag && start === end && /[,[\]{}]/.test(text.charAt(end)) && text.charCodeAt(end - 1) > 32) {
      throw invalidYaml('a tag runs into a comma or a bracket', start, 'quote a value that starts with "!"');
    }
    // The library folds away a blank line after an escaped line break.
    if (node.type === 'QUOTE_DOUBLE' && /\\\n[ \t]*\n/.test(text.slice(start, end))) {
      return readQuoted({ text, builder, at: start, lineStart: start, lineToken: start });
    }
    if (!inFlow || node.type !== 'PLAIN') return node.source;
    if (/^:|\?/.test(node.source) || /^:[,[\]{}]/.test(text.slice(end, end + 2))) throw unclearInFlow(start);
    return node.source;
  };

  builder.root.at = contents?.range[0] ?? 0;
  return readNode(contents, false);
}

function unclearInFlow(at: number): Fault {
  const hint = 'put the value in quotes, or a space after the colon of a key';
  return invalidYaml('an unquoted "?" or ":" between brackets', at, hint);
}
