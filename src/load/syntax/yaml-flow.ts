// The quick reader's bracketed collections, and the anchors, aliases and tags that any node may have.
import type { Json } from '../../base/json.js';
import type { Mapping } from './builder.js';
import { type Cursor, skipSpace } from './cursor.js';
import { Unusual } from './fault.js';
import { CORE_TAG } from './scalars.js';
import { continuePlain, readPlainLine, readQuoted } from './yaml-strings.js';

const ANCHOR = /&([\w-]+)(?=[ \t\n])/y;
const ALIAS = /\*([\w-]+)(?=[ \t\n,\]}])/y;
const TAG = /!!([a-z]+)(?=[ \t\n])/y;

/** What has been written ahead of the node being read. */
export interface Properties {
  readonly tag?: string;
  readonly isAnchored?: boolean;
}

export const NO_PROPERTIES: Properties = {};

/** Reads the `&anchor` or `!!tag` at the cursor, and has `readNode` read what it belongs to. */
export function readProperty(cursor: Cursor, before: Properties, readNode: (properties: Properties) => Json): Json {
  const isAnchor = cursor.text[cursor.at] === '&';
  if (isAnchor ? before.isAnchored : before.tag) throw new Unusual(cursor.at);
  if (!isAnchor) return readNode({ ...before, tag: CORE_TAG + readName(cursor, TAG) });
  return cursor.builder.anchored(readName(cursor, ANCHOR), () => readNode({ ...before, isAnchored: true }));
}

export function readAlias(cursor: Cursor, properties: Properties): Json {
  const { at } = cursor;
  if (properties !== NO_PROPERTIES) throw new Unusual(at);
  return cursor.builder.alias(readName(cursor, ALIAS), at);
}

function readName(cursor: Cursor, pattern: RegExp): string {
  pattern.lastIndex = cursor.at;
  const name = pattern.exec(cursor.text)?.[1];
  if (name === undefined) throw new Unusual(cursor.at);
  cursor.at = pattern.lastIndex;
  return name;
}

/** Reads the key at the cursor and its colon. Undefined if what is there is not a key on one line. */
export function readKey(cursor: Cursor, inFlow: boolean): string | undefined {
  const { text, at } = cursor;
  const isPlain = text[at] !== '"' && text[at] !== "'";
  const spelling = isPlain ? readPlainLine(cursor, inFlow) : readQuoted(cursor);
  if (!isPlain && text.slice(at, cursor.at).includes('\n')) return undefined;
  if (!isAtColon(cursor, inFlow)) return undefined;
  cursor.at++;
  return cursor.builder.key(spelling, isPlain, undefined, at);
}

/** Moves over spaces on this line, and says whether they lead to the colon of a key. */
export function isAtColon(cursor: Cursor, inFlow: boolean): boolean {
  const { text } = cursor;
  while (text[cursor.at] === ' ' || text[cursor.at] === '\t') cursor.at++;
  return text[cursor.at] === ':' && (inFlow || text.charCodeAt(cursor.at + 1) <= 32);
}

/** Gives `mapping` the field whose key starts at `at`. Only an unquoted `<<` merges. */
export function store(cursor: Cursor, mapping: Mapping, key: string, value: Json, at: number): void {
  if (key === '<<' && cursor.text[at] === '<') cursor.builder.merge(mapping, value, at);
  else cursor.builder.set(mapping, key, value, at);
}

/** Unlike the specification, kubectl pays no heed to indentation between brackets. */
export function readFlowNode(cursor: Cursor, properties: Properties): Json {
  skipSpace(cursor, true);
  const { text, at, builder } = cursor;
  switch (text[at]) {
    case '[':
      return readFlowSequence(cursor);
    case '{':
      return readFlowMapping(cursor);
    case '&':
    case '!':
      return readProperty(cursor, properties, (more) => readFlowNode(cursor, more));
    case '*':
      return readAlias(cursor, properties);
    case '"':
    case "'":
      return builder.scalar(readQuoted(cursor), false, properties.tag, at);
    default:
      return builder.scalar(continuePlain(cursor, readPlainLine(cursor, true), -1, true), true, properties.tag, at);
  }
}

function readFlowSequence(cursor: Cursor): Json[] {
  const items: Json[] = [];
  for (cursor.at++; !isClosed(cursor, ']'); passComma(cursor, ']')) {
    cursor.builder.enter(items.length, cursor.at);
    items.push(readFlowNode(cursor, NO_PROPERTIES));
    cursor.builder.leave();
  }
  return items;
}

function readFlowMapping(cursor: Cursor): Mapping {
  const mapping: Mapping = {};
  for (cursor.at++; !isClosed(cursor, '}'); passComma(cursor, '}')) {
    const { text, at, builder } = cursor;
    const key = readKey(cursor, true);
    if (key === undefined) throw new Unusual(at);
    builder.enter(key, at);
    skipSpace(cursor, true);
    const value = text[cursor.at] === ',' || text[cursor.at] === '}' ? null : readFlowNode(cursor, NO_PROPERTIES);
    builder.leave();
    store(cursor, mapping, key, value, at);
  }
  return mapping;
}

function isClosed(cursor: Cursor, bracket: string): boolean {
  skipSpace(cursor, true);
  if (cursor.text[cursor.at] !== bracket) return false;
  cursor.at++;
  return true;
}

function passComma(cursor: Cursor, bracket: string): void {
  skipSpace(cursor, true);
  if (cursor.text[cursor.at] === ',') cursor.at++;
  else if (cursor.text[cursor.at] !== bracket) throw new Unusual(cursor.at);
}
