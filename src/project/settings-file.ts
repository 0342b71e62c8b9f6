import { readFile } from 'node:fs/promises';
import { resolve } from 'node:path';
import * as yaml from 'yaml';
import { decodeText } from '../base/encoding.js';
import { type FieldPath, isList, isObject, type Json } from '../base/json.js';
import { plainValue } from '../load/syntax/yaml-scalar.js';
import { type Diagnostic, failure, KplanError, messageOf, problem, type Source } from '../model/diagnostic.js';
import type { Host } from '../model/host.js';

/** A YAML or JSON file that configures kplan. */
export interface Settings {
  readonly value: Json;
  /** The line of a field, or of its nearest ancestor that is written. */
  readonly locate: (path: FieldPath) => Source;
}

const MOST_NESTING = 200;
const MOST_VALUES = 1_000_000;
const NULL = /^(?:|~|null|Null|NULL)$/;

const FILE_ERRORS: Readonly<Record<string, string>> = {
  ENOENT: 'there is no such file',
  EISDIR: 'it is a folder',
  EACCES: 'permission denied',
};

export async function readText(file: string, host: Host): Promise<string> {
  let bytes: Uint8Array;
  try {
    bytes = await readFile(resolve(host.cwd, file));
  } catch (error) {
    const cause = FILE_ERRORS[(error as NodeJS.ErrnoException).code ?? ''] ?? messageOf(error);
    throw failure('path-unreadable', `cannot read ${file}: ${cause}`);
  }
  const { text, damaged } = decodeText(bytes);
  const bad = damaged ? text.indexOf('\uFFFD') : text.indexOf('\0');
  if (bad < 0) return text;
  const source = { file, line: text.slice(0, bad).split('\n').length };
  throw failure('invalid-encoding', 'the file is not valid Unicode', { source, hint: 'save it as UTF-8' });
}

/**
 * Scalars stay the text that was written, so that `1.10` and `no` survive, except where `isTyped`: there they mean
 * what they would in a manifest. Throws a `KplanError`, which never quotes a value.
 */
export function parseSettings(text: string, file: string, isTyped: (path: FieldPath) => boolean): Settings {
  const lines = new yaml.LineCounter();
  const at = (offset: number): Source => ({ file, line: Math.max(1, lines.linePos(offset).line) });
  const document = compose(text, lines, at);
  const places = new Map<string, number>();
  const anchors = new Map<string, yaml.ParsedNode>();
  const targets = new Map<yaml.Alias, yaml.ParsedNode | undefined>();
  const diagnostics: Diagnostic[] = [];
  let count = 0;

  const read = (node: yaml.ParsedNode | null, path: FieldPath, depth: number): Json => {
    if (node === null) return null;
    const [offset] = node.range;
    if (++count > MOST_VALUES || depth > MOST_NESTING) {
      throw new KplanError([invalid('aliases expand too far', at(offset), 'look for anchors that repeat anchors')]);
    }
    if (yaml.isAlias(node)) {
      if (!targets.has(node)) targets.set(node, anchors.get(node.source));
      const target = targets.get(node);
      if (!target) diagnostics.push(invalid('an alias has no anchor above it', at(offset), 'quote a leading "*"'));
      return read(target ?? null, path, depth + 1);
    }
    if (node.anchor && offset >= (anchors.get(node.anchor)?.range[0] ?? 0)) anchors.set(node.anchor, node);
    if (yaml.isScalar(node)) return scalarOf(node, isTyped(path));
    const field = (key: string | number, value: yaml.ParsedNode | null, start: number): Json => {
      places.set(JSON.stringify([...path, key]), start);
      return read(value, [...path, key], depth + 1);
    };
    if (yaml.isSeq(node)) return node.items.map((item, index) => field(index, item, item.range[0]));

    const merged: [string, Json | undefined][] = [];
    const own = new Map<string, Json>();
    for (const { key, value } of node.items) {
      const [start] = key.range;
      if (!yaml.isScalar(key)) diagnostics.push(invalid('a key is not plain text', at(start), QUOTE_PLACEHOLDER));
      else if (key.source === '<<' && key.type === 'PLAIN') {
        const bases = read(value, path, depth + 1);
        for (const base of isList(bases) ? bases.toReversed() : [bases]) {
          if (isObject(base)) merged.push(...Object.entries(base));
          else diagnostics.push(invalid('"<<" needs a mapping or a list of mappings', at(start)));
        }
      } else if (key.source === '__proto__') {
        // The schema would drop it without a word.
        diagnostics.push(problem('invalid-name', 'the name "__proto__" cannot be used', { source: at(start) }));
      } else if (own.has(key.source)) {
        diagnostics.push(invalid(`the key ${JSON.stringify(key.source)} is repeated`, at(start), 'remove one of them'));
      } else own.set(key.source, field(key.source, value, start));
    }
    return Object.fromEntries([...merged, ...own]);
  };

  const value = read(document, [], 0);
  if (diagnostics.length > 0) throw new KplanError(diagnostics);
  const locate = (path: FieldPath): Source => {
    const offsets = path.map((_, index) => places.get(JSON.stringify(path.slice(0, index + 1))));
    return at(offsets.findLast((offset) => offset !== undefined) ?? document?.range[0] ?? 0);
  };
  return { value, locate };
}

const QUOTE_PLACEHOLDER = 'between brackets, put a value that holds "{" in quotes';

/** Mistakes that are plain to see on a line, and that the parser describes poorly. */
const HINTS: readonly (readonly [line: RegExp, hint: string])[] = [
  [/[[{].*\$\{/, QUOTE_PLACEHOLDER],
  [/^```/, 'remove the Markdown code fence'],
  [/\u00a0/, 'replace the no-break space on this line with a plain one'],
  [/^(?:<{7}|={7}|>{7})/, 'resolve the merge conflict'],
];

function compose(text: string, lines: yaml.LineCounter, at: (offset: number) => Source): yaml.ParsedNode | null {
  const parser = new yaml.Parser(lines.addNewLine);
  const tokens: yaml.CST.Token[] = [];
  lines.addNewLine(0);
  for (const lexeme of new yaml.Lexer().lex(text)) {
    tokens.push(...parser.next(lexeme));
    // The library recurses, and running out of stack there can abort Node.
    if (parser.stack.length > MOST_NESTING) throw new KplanError([invalid('it nests too deeply', at(parser.offset))]);
  }
  const composer = new yaml.Composer({ schema: 'failsafe', resolveKnownTags: false, uniqueKeys: false });
  const documents = [...composer.compose([...tokens, ...parser.end()], true, text.length)];
  // One mistake confuses the parser for the rest of the file, so only the first is worth showing.
  const [error] = documents.flatMap(({ errors }) => errors).sort((a, b) => a.pos[0] - b.pos[0]);
  if (error) {
    const offset = Math.min(error.pos[0], text.trimEnd().length);
    const line = text.split('\n')[at(offset).line - 1] ?? '';
    const hint =
      HINTS.find(([sight]) => sight.test(line))?.[1] ?? 'check the indentation and quotes here and just above';
    throw new KplanError([invalid(error.message.replace(/: .*|\n.*| \\.*/s, ''), at(offset), hint)]);
  }
  const [first = null, second] = documents
    .map(({ contents }) => contents)
    .filter((node) => node && node.range[1] > node.range[0]);
  if (second) throw new KplanError([invalid('a second document', at(second.range[0]), 'remove the "---" above it')]);
  return first;
}

function scalarOf({ source, type, tag }: yaml.Scalar.Parsed, isTyped: boolean): Json {
  if (type !== 'PLAIN' || tag?.endsWith(':str')) return source;
  if (NULL.test(source)) return null;
  const value = isTyped ? plainValue(source) : source;
  return typeof value === 'number' && !Number.isFinite(value) ? source : value;
}

function invalid(cause: string, source: Source, hint?: string): Diagnostic {
  return problem('yaml-syntax', `invalid YAML: ${cause.charAt(0).toLowerCase()}${cause.slice(1)}`, { source, hint });
}
