import { type StructuredPatchHunk as Hunk, structuredPatch } from 'diff';
import type { Json } from '../../base/json.js';
import type { Change } from '../../model/plan.js';

const CONTEXT = 3;
/** Diffing takes time in the square of the edits. Past this many, the changed region is shown as rewritten. */
const MAX_EDITS = 1000;
const NO_NEWLINE = '\\ No newline at end of file';

/** The two sides of a change to a multi-line string, with an absent side as empty. */
export function multiLineTexts({ before, after, sensitive }: Change): [string, string] | undefined {
  const isText = (value: Json | undefined): value is string | undefined =>
    value === undefined || typeof value === 'string';
  if (sensitive || !isText(before) || !isText(after)) return undefined;
  const texts: [string, string] = [before ?? '', after ?? ''];
  return texts.some((text) => text.slice(0, -1).includes('\n')) ? texts : undefined;
}

function rewritten(before: string, after: string): Hunk {
  const [old = [], next = []] = [before, after].map((text) => (text ? text.split(/(?<=\n)/) : []));
  const shorter = Math.min(old.length, next.length);
  let head = 0;
  let tail = 0;
  while (head < shorter && old[head] === next[head]) head++;
  while (head + tail < shorter && old.at(-1 - tail) === next.at(-1 - tail)) tail++;
  const start = Math.max(0, head - CONTEXT);
  const omittedTail = Math.max(0, tail - CONTEXT);
  const marked = (sign: string, lines: string[]): string[] =>
    lines.flatMap((line) => (line.endsWith('\n') ? [sign + line.slice(0, -1)] : [sign + line, NO_NEWLINE]));
  return {
    oldStart: start + 1,
    oldLines: old.length - omittedTail - start,
    newStart: start + 1,
    newLines: next.length - omittedTail - start,
    lines: [
      ...marked(' ', old.slice(start, head)),
      ...marked('-', old.slice(head, old.length - tail)),
      ...marked('+', next.slice(head, next.length - tail)),
      ...marked(' ', old.slice(old.length - tail, old.length - omittedTail)),
    ],
  };
}

function header({ oldStart, oldLines, newStart, newLines }: Hunk): string {
  const range = (start: number, count: number): string => `${count === 0 ? start - 1 : start},${count}`;
  return `@@ -${range(oldStart, oldLines)} +${range(newStart, newLines)} @@`;
}

/** The lines of a unified diff, without file names. A missing last line break shows only where it is a change. */
export function lineDiff(before: string, after: string): string[] {
  const noFinalBreak = !before.endsWith('\n') && !after.endsWith('\n');
  const [old = '', next = ''] = [before, after].map((text) => (noFinalBreak && text ? `${text}\n` : text));
  const options = { context: CONTEXT, maxEditLength: MAX_EDITS };
  const patch = old && next ? structuredPatch('', '', old, next, undefined, undefined, options) : undefined;
  return (patch?.hunks ?? [rewritten(old, next)]).flatMap((hunk) => [header(hunk), ...hunk.lines]);
}
