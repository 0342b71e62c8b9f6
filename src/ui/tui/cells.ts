import { stripVTControlCharacters } from 'node:util';
import cliTruncate from 'cli-truncate';
import stringWidth from 'string-width';
import wrapAnsi from 'wrap-ansi';
import { builtinKind } from '../../kube/kinds.js';
import { formatId, parseId } from '../../model/id.js';
import { completion, type RunState } from '../progress/state.js';
import type { Style } from '../style.js';

export interface Size {
  readonly width: number;
  readonly height: number;
}

const LONG_KIND = 20;
/** ASCII and the screen's own glyphs, each one cell wide. */
const NARROW = /^[ -~±·…›←-↓↷─█░▒▚■▸▾✓✗⠀-⣿]*$/;

/** In terminal cells. Segmenting graphemes would be most of the cost of a frame, so it is done only where needed. */
export function widthOf(text: string): number {
  const bare = stripVTControlCharacters(text);
  return NARROW.test(bare) ? bare.length : stringWidth(bare);
}

/** Cuts a line, coloured or not, to a number of terminal cells. */
export function cut(text: string, width: number): string {
  if (widthOf(text) <= width) return text;
  const shorter = cliTruncate(text, Math.max(0, width));
  // A cut through a double-width character keeps all of it.
  return widthOf(shorter) <= width ? shorter : cliTruncate(text, Math.max(0, width - 1));
}

export function fill(text: string, width: number): string {
  const shown = cut(text, width);
  return shown + ' '.repeat(Math.max(0, width - widthOf(shown)));
}

/** `left`, and `right` against the right edge. Where both do not fit, `left` is cut. */
export function spread(left: string, right: string, width: number): string {
  return right ? cut(`${fill(left, width - widthOf(right) - 1)} ${right}`, width) : cut(left, width);
}

/** Fits an id by giving up, in turn, its API group and a very long kind's full name, its namespace, and its middle. */
export function shortId(id: string, width: number): string {
  if (widthOf(id) <= width) return id;
  const ref = parseId(id);
  const kind = (ref.kind.length > LONG_KIND && builtinKind(ref)?.shortNames[0]) || ref.kind;
  const short = formatId({ ...ref, group: '', kind });
  if (widthOf(short) <= width) return short;
  const shorter = formatId({ group: '', kind, namespace: ref.namespace && '…', name: ref.name });
  return cliTruncate(shorter, Math.max(0, width), { position: 'middle' });
}

/** Breaks long lines, and indents what runs over under its own line. */
export function wrap(lines: readonly string[], width: number): string[] {
  return lines.flatMap((line) => {
    if (line.length * 2 <= width || widthOf(line) <= width) return line;
    const indent = Math.min(stripVTControlCharacters(line).search(/\S|$/) + 2, Math.floor(width / 4));
    const pieces = wrapAnsi(line, Math.max(1, width - indent), { hard: true, trim: false }).split('\n');
    return pieces.map((piece, at) => (at === 0 ? piece : ' '.repeat(indent) + piece));
  });
}

/** Each part has a glyph of its own, so that the bar reads without colour, and any part at all takes a cell. */
export function bar(counts: RunState['counts'], width: number, style: Style): string {
  const { total } = completion(counts);
  const cells = (count: number): number => (count === 0 ? 0 : Math.max(1, Math.floor((count / total) * width)));
  const parts = [
    { paint: style.green, glyph: '█', size: cells(counts.succeeded) },
    { paint: style.red, glyph: '▚', size: cells(counts.failed + counts.skipped + counts.cancelled) },
    { paint: style.cyan, glyph: '▒', size: cells(counts.running) },
    { paint: style.dim, glyph: '░', size: total === 0 ? width : cells(counts.pending) },
  ];
  const largest = parts.reduce((a, b) => (b.size > a.size ? b : a));
  largest.size = Math.max(0, largest.size + width - parts.reduce((sum, { size }) => sum + size, 0));
  return parts.map(({ paint, glyph, size }) => (size > 0 ? paint(glyph.repeat(size)) : '')).join('');
}
