/** Turns offsets in `text` into line numbers, counted from 1. */
export function lineFinder(text: string): (offset: number) => number {
  // Only one line start in every few hundred characters is kept, so that a file of bare line ends stays cheap.
  const offsets = [0];
  const lines = [1];
  let end = text.indexOf('\n');
  let line = 1;
  return (offset) => {
    for (; end >= 0 && end < offset; end = text.indexOf('\n', end + 1)) {
      line++;
      if (end - (offsets[offsets.length - 1] as number) < 256) continue;
      offsets.push(end + 1);
      lines.push(line);
    }
    let low = 0;
    for (let high = offsets.length - 1; low < high; ) {
      const middle = (low + high + 1) >> 1;
      if ((offsets[middle] as number) <= offset) low = middle;
      else high = middle - 1;
    }
    let found = lines[low] as number;
    const stretch = text.slice(offsets[low], offset);
    for (let at = stretch.indexOf('\n'); at >= 0; at = stretch.indexOf('\n', at + 1)) found++;
    return found;
  };
}
