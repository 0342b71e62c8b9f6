// The quick reader's scalars. Each function starts at a scalar's first character and leaves the cursor after it.
import { COLON, type Cursor, HASH, isBlank, NEWLINE, SPACE, TAB } from './cursor.js';
import { Unusual } from './fault.js';

const ESCAPES: Readonly<Record<string, string>> = {
  0: '\0',
  a: '\x07',
  b: '\b',
  t: '\t',
  '\t': '\t',
  n: '\n',
  v: '\v',
  f: '\f',
  r: '\r',
  e: '\x1b',
  ' ': ' ',
  '"': '"',
  "'": "'",
  '\\': '\\',
  N: '\x85',
  _: '\xa0',
  L: '\u2028',
  P: '\u2029',
};

const NEVER_FIRST = /[\t\n ,[\]{}#&*!|>'"%@`]/;
const SINGLE_QUOTED_PARTS = /''|[ \t\n]{2,}|\n/g;
const DOUBLE_QUOTED_PARTS = /\\(?:\n[ \t\n]*|x[\da-fA-F]{2}|u[\da-fA-F]{4}|U[\da-fA-F]{8}|[\s\S])|[ \t\n]{2,}|\n/g;
const BLOCK_HEADER = /([|>])(?:([-+])([1-9])?|([1-9])([-+])?)?[ \t]*(?:#[^\n]*)?\n/y;

/** The first line of an unquoted scalar, which is all of a key. */
export function readPlainLine(cursor: Cursor, inFlow: boolean): string {
  const { text, at } = cursor;
  const code = text.charCodeAt(at);
  if (!(code >= 97 && code <= 122)) {
    const first = text.charAt(at);
    const isSign = '-?:'.includes(first) && (isBlank(text.charCodeAt(at + 1)) || (inFlow && first !== '-'));
    if (first === '' || isSign || NEVER_FIRST.test(first)) throw new Unusual(at);
  }
  cursor.at = plainEnd(text, at, inFlow);
  return text.slice(at, cursor.at);
}

/** Adds to `first` the lines that continue it: those indented past `indent`. */
export function continuePlain(cursor: Cursor, first: string, indent: number, inFlow: boolean): string {
  const { text } = cursor;
  for (let value = first; ; ) {
    let { at } = cursor;
    let breaks = 0;
    let lineStart = at;
    for (; at < text.length; at++) {
      const code = text.charCodeAt(at);
      if (code === NEWLINE) {
        breaks++;
        lineStart = at + 1;
      } else if (code === TAB && breaks > 0 && at - lineStart <= indent) return value;
      else if (!isBlank(code)) break;
    }
    if (breaks === 0 || at === text.length || at - lineStart <= indent || text.charCodeAt(at) === HASH) return value;
    const end = plainEnd(text, at, inFlow);
    if (end === at) return value;
    value += (breaks === 1 ? ' ' : '\n'.repeat(breaks - 1)) + text.slice(at, end);
    cursor.builder.expect(value.length);
    cursor.at = end;
  }
}

function plainEnd(text: string, start: number, inFlow: boolean): number {
  let end = start;
  for (let at = start; ; at++) {
    const code = text.charCodeAt(at);
    if (code > COLON) {
      if (inFlow && (code === 63 || code === 91 || code === 93 || code === 123 || code === 125)) return end;
    } else if (code === NEWLINE) return end;
    else if (code <= SPACE) {
      if (text.charCodeAt(at + 1) === HASH) return end;
      continue;
    } else if (code === COLON ? isBlank(text.charCodeAt(at + 1)) : inFlow && code === 44) return end;
    end = at + 1;
  }
}

/** Unlike the specification, kubectl lets the later lines of a quoted scalar have any indentation. */
export function readQuoted(cursor: Cursor): string {
  const { text, at } = cursor;
  const isDouble = text[at] === '"';
  const end = isDouble ? closingDoubleQuote(text, at) : closingSingleQuote(text, at);
  if (end < 0) throw new Unusual(at);
  cursor.at = end + 1;
  const body = text.slice(at + 1, end);
  if (!body.includes('\n') && !body.includes(isDouble ? '\\' : "'")) return body;
  // No escape is more than ten times as long as what it stands for.
  cursor.builder.expect(body.length / 10);
  if (!isDouble) return body.replace(SINGLE_QUOTED_PARTS, (part) => (part === "''" ? "'" : fold(part)));
  return body.replace(DOUBLE_QUOTED_PARTS, (part) => (part[0] === '\\' ? unescaped(part, at) : fold(part)));
}

/** The offset of the quote that closes the one at `start`, or -1. JSON strings end in the same way. */
export function closingDoubleQuote(text: string, start: number): number {
  for (let end = text.indexOf('"', start + 1); end >= 0; end = text.indexOf('"', end + 1)) {
    let before = end - 1;
    while (text[before] === '\\') before--;
    if ((end - before) % 2 === 1) return end;
  }
  return -1;
}

function closingSingleQuote(text: string, start: number): number {
  let end = text.indexOf("'", start + 1);
  while (end >= 0 && text[end + 1] === "'") end = text.indexOf("'", end + 2);
  return end;
}

function fold(blanks: string): string {
  if (!blanks.includes('\n')) return blanks;
  return blanks.replace(/[ \t]+/g, '').slice(1) || ' ';
}

function unescaped(sequence: string, at: number): string {
  const letter = sequence.charAt(1);
  if (letter === '\n') return sequence.slice(2).replace(/[ \t]+/g, '');
  const known = ESCAPES[letter];
  if (known !== undefined) return known;
  const point = Number.parseInt(sequence.slice(2), 16);
  if (!(point <= 0x10ffff) || (point >= 0xd800 && point <= 0xdfff)) throw new Unusual(at);
  return String.fromCodePoint(point);
}

/** A `|` or `>` scalar in a collection whose entries are at column `parent`. */
export function readBlockScalar(cursor: Cursor, parent: number): string {
  const { text } = cursor;
  BLOCK_HEADER.lastIndex = cursor.at;
  const header = BLOCK_HEADER.exec(text);
  if (!header) throw new Unusual(cursor.at);
  const chomping = header[2] ?? header[5];
  const stated = header[3] ?? header[4];
  let lineStart = BLOCK_HEADER.lastIndex;
  const indent = stated ? Math.max(parent, 0) + Number(stated) : Math.max(firstIndent(text, lineStart), parent + 1, 1);

  let value = '';
  let breaks = 0;
  let previous: 'none' | 'folds' | 'stays' = 'none';
  while (lineStart < text.length) {
    let at = lineStart;
    while (at - lineStart < indent && text.charCodeAt(at) === SPACE) at++;
    const code = text.charCodeAt(at);
    if (code === NEWLINE) {
      breaks++;
      lineStart = at + 1;
      continue;
    }
    if (at - lineStart < indent) break;
    const current = header[1] === '>' && !isBlank(code) ? 'folds' : 'stays';
    if (previous === 'folds' && current === 'folds') value += '\n'.repeat(breaks - 1) || ' ';
    else value += breaks === 1 ? '\n' : '\n'.repeat(breaks);
    lineStart = text.indexOf('\n', at) + 1;
    value += text.slice(at, lineStart - 1);
    cursor.builder.expect(value.length);
    previous = current;
    breaks = 1;
  }
  cursor.at = lineStart - 1;
  if (chomping === '+') return value + '\n'.repeat(breaks);
  return chomping === '-' || previous === 'none' ? value : `${value}\n`;
}

/** The deepest indentation among the first line with content and the blank lines before it. */
function firstIndent(text: string, start: number): number {
  let deepest = 0;
  for (let at = start, lineStart = start; at < text.length; at++) {
    const code = text.charCodeAt(at);
    if (code === SPACE) deepest = Math.max(deepest, at + 1 - lineStart);
    else if (code === NEWLINE) lineStart = at + 1;
    else if (code === TAB) throw new Unusual(at);
    else break;
  }
  return deepest;
}
