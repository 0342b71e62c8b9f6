import type { Builder } from './builder.js';

export const TAB = 9;
export const NEWLINE = 10;
export const SPACE = 32;
export const HASH = 35;
export const COLON = 58;

/** The quick YAML reader's position in one document. `text` ends with a line break. */
export interface Cursor {
  readonly text: string;
  readonly builder: Builder;
  at: number;
  /** Where the last line that `skipSpace` reached begins. */
  lineStart: number;
  /** Where that line's first token is. */
  lineToken: number;
}

/** A space, a tab or a line break. Other control characters are refused before any reader starts. */
export function isBlank(code: number): boolean {
  return code <= SPACE;
}

/** Moves over spaces, comments and line breaks. Outside brackets, it stops at a tab that indents a line. */
export function skipSpace(cursor: Cursor, inFlow: boolean): void {
  const { text } = cursor;
  let { at } = cursor;
  let leading = at === cursor.lineToken;
  for (; at < text.length; at++) {
    const code = text.charCodeAt(at);
    if (code === SPACE) continue;
    if (code === NEWLINE) {
      cursor.lineStart = at + 1;
      leading = true;
    } else if (code === HASH) at = text.indexOf('\n', at) - 1;
    else if (code !== TAB || (leading && !inFlow)) break;
  }
  cursor.at = at;
  if (leading) cursor.lineToken = at;
}

/** The column of the token at the cursor, or -1 at the end of the document. */
export function columnOf(cursor: Cursor): number {
  return cursor.at < cursor.text.length ? cursor.at - cursor.lineStart : -1;
}
