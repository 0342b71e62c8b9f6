import { columnWidth } from './layout.js';
import { safeText } from './safe-text.js';
import type { Paint, Style } from './style.js';

export type Cell = string | readonly [text: string, paint: Paint];

/** A header and a line for each row, in columns. Cells may hold untrusted text. */
export function tableLines(header: readonly string[], rows: readonly (readonly Cell[])[], style: Style): string[] {
  const cells = [header.map((title): Cell => [title, style.dim]), ...rows].map((row) =>
    row.map((cell) => {
      const [text, paint] = typeof cell === 'string' ? [cell, String] : cell;
      return { text: safeText(text), paint };
    }),
  );
  const widths = header.map((_, column) => columnWidth(cells.map((row) => row[column]?.text ?? '')));
  return cells.map((row) =>
    row
      .map(
        ({ text, paint }, column) =>
          (text && paint(text)) + ' '.repeat(Math.max(0, (widths[column] ?? 0) - text.length)),
      )
      .join('  ')
      .trimEnd(),
  );
}
