import { columnWidth } from './layout.js';
import { safeText } from './safe-text.js';
import type { Colour, Style } from './style.js';

export type Cell = string | readonly [text: string, colour: Colour];

/** A header and a line for each row, in columns. Cells may hold untrusted text. */
export function tableLines(header: readonly string[], rows: readonly (readonly Cell[])[], style: Style): string[] {
  const cells = [header.map((title): Cell => [title, 'dim']), ...rows];
  const textOf = (cell: Cell = ''): string => safeText(typeof cell === 'string' ? cell : cell[0]);
  const widths = header.map((_, column) => columnWidth(cells.map((row) => textOf(row[column]))));
  const padded = (cell: Cell, column: number): string => {
    const text = textOf(cell);
    const painted = typeof cell === 'string' || text === '' ? text : style[cell[1]](text);
    return painted + ' '.repeat(Math.max(0, (widths[column] ?? 0) - text.length));
  };
  return cells.map((row) => row.map(padded).join('  ').trimEnd());
}
