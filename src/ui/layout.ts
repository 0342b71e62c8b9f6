/** Past this, one long cell would push a whole column off the screen, so it overflows instead. */
const WIDEST_COLUMN = 72;

/** The width to pad a column to. Cells are ids and file names, so length stands in for display width. */
export function columnWidth(cells: readonly string[]): number {
  return cells.reduce((width, { length }) => (length > WIDEST_COLUMN ? width : Math.max(width, length)), 0);
}

/** `1 line`, `1,200 lines`. */
export function counted(count: number, noun: string): string {
  // Not `toLocaleString`, whose first call loads the locale data.
  return `${String(count).replace(/\B(?=(\d{3})+$)/g, ',')} ${noun}${count === 1 ? '' : 's'}`;
}

/** The start of a text, with an ellipsis if there is more. */
export function clip(text: string, length: number): string {
  return text.length <= length ? text : `${text.slice(0, length - 1).replace(/\p{Cs}$/u, '')}…`;
}

/** Every view's result ends with a line break, so that it can be written as it is. */
export function joinLines(lines: readonly string[]): string {
  return lines.length === 0 ? '' : `${lines.join('\n')}\n`;
}

/** With a blank line between those that are not empty. */
export function joinParagraphs(...paragraphs: (readonly string[])[]): string {
  return paragraphs.map(joinLines).filter(Boolean).join('\n');
}
