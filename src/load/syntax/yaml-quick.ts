import type { Json } from '../../base/json.js';
import type { Builder, Mapping } from './builder.js';
import { type Cursor, columnOf, isBlank, skipSpace } from './cursor.js';
import { Unusual } from './fault.js';
import {
  isAtColon,
  NO_PROPERTIES,
  type Properties,
  readAlias,
  readFlowNode,
  readKey,
  readProperty,
  store,
} from './yaml-flow.js';
import { continuePlain, readBlockScalar, readPlainLine, readQuoted } from './yaml-strings.js';

/**
 * Reads the YAML that manifests are written in, in one pass and with no syntax tree. It throws `Unusual` at anything
 * else, mistakes included, which is then the reference reader's to judge. `text` is one document, ending in `\n`.
 */
export function readQuickly(text: string, builder: Builder): Json {
  const cursor: Cursor = { text, builder, at: 0, lineStart: 0, lineToken: 0 };
  skipSpace(cursor, false);
  builder.root.at = cursor.at;
  const value = readNode(cursor, -1, false, NO_PROPERTIES);
  skipSpace(cursor, false);
  if (cursor.at < text.length) throw new Unusual(cursor.at);
  return value;
}

/** The value of a key or a dash at column `parent`. */
function readNode(cursor: Cursor, parent: number, isUnderKey: boolean, properties: Properties): Json {
  skipSpace(cursor, false);
  const { text, at, builder } = cursor;
  const column = columnOf(cursor);
  const startsLine = at === cursor.lineToken;
  const isDash = isAtDash(cursor);
  // A list may stand at the same column as its key.
  if (startsLine && column <= parent && !(isDash && isUnderKey && column === parent)) {
    return builder.scalar('', true, properties.tag, at);
  }
  const mayNest = startsLine || (!isUnderKey && properties === NO_PROPERTIES);
  if (isDash && mayNest) return readSequence(cursor, column);

  const first = text[at];
  if (first === '[' || first === '{') return readFlowNode(cursor, NO_PROPERTIES);
  if (first === '|' || first === '>') return builder.scalar(readBlockScalar(cursor, parent), false, properties.tag, at);
  if (first === '*') return readAlias(cursor, properties);
  if (first === '&' || first === '!') {
    return readProperty(cursor, properties, (more) => readNode(cursor, parent, isUnderKey, more));
  }

  const isPlain = first !== '"' && first !== "'";
  const start = isPlain ? readPlainLine(cursor, false) : readQuoted(cursor);
  if (!isAtColon(cursor, false)) {
    return builder.scalar(isPlain ? continuePlain(cursor, start, parent, false) : start, isPlain, properties.tag, at);
  }
  if (!mayNest) throw new Unusual(at);
  cursor.at = at;
  return readMapping(cursor, column);
}

function readMapping(cursor: Cursor, column: number): Mapping {
  const mapping: Mapping = {};
  do {
    const { at, builder } = cursor;
    const key = readKey(cursor, false);
    if (key === undefined) throw new Unusual(at);
    builder.enter(key, at);
    const value = readNode(cursor, column, true, NO_PROPERTIES);
    builder.leave();
    store(cursor, mapping, key, value, at);
  } while (continuesAt(cursor, column));
  return mapping;
}

function readSequence(cursor: Cursor, column: number): Json[] {
  const items: Json[] = [];
  do {
    const dash = cursor.at++;
    skipSpace(cursor, false);
    cursor.builder.enter(items.length, columnOf(cursor) > column ? cursor.at : dash);
    items.push(readNode(cursor, column, false, NO_PROPERTIES));
    cursor.builder.leave();
  } while (continuesAt(cursor, column) && isAtDash(cursor));
  return items;
}

/** Moves to the next line with content, and says whether it holds another entry of the collection at `column`. */
function continuesAt(cursor: Cursor, column: number): boolean {
  skipSpace(cursor, false);
  const next = columnOf(cursor);
  if (cursor.at !== cursor.lineToken || next > column) throw new Unusual(cursor.at);
  return next === column;
}

function isAtDash({ text, at }: Cursor): boolean {
  return text[at] === '-' && isBlank(text.charCodeAt(at + 1));
}
