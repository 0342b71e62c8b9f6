import { type Json, stringifyJson } from '../../base/json.js';
import { type Change, MASK } from '../../model/plan.js';
import { clip, counted } from '../layout.js';
import { safeJson, safeText, visibleText } from '../safe-text.js';
import type { Style } from '../style.js';
import { lineDiff, multiLineTexts } from './line-diff.js';
import { elide, LONG_LINE, shortenPair } from './shorten.js';

const ABSENT = '(none)';
/** A list or map that is longer than this on one line is spread over lines and diffed. */
const INLINE_STRUCTURE = 80;
/** Lines shown of a value that is added or removed as a whole. Edits inside a value are never cut. */
const WHOLE_VALUE_LINES = 40;
const DIFF_COLOURS: Readonly<Record<string, keyof Style>> = { '+': 'green', '-': 'red' };

function structureTexts({ before, after, sensitive }: Change): [string, string] | undefined {
  const isLarge = (value: Json | undefined): boolean =>
    typeof value === 'object' && stringifyJson(value).length > INLINE_STRUCTURE;
  if (sensitive || !(isLarge(before) || isLarge(after))) return undefined;
  const spread = (value: Json | undefined): string => (value === undefined ? '' : stringifyJson(value, 2));
  return [spread(before), spread(after)];
}

function inlineValues({ before, after, sensitive }: Change): [string, string] {
  if (!sensitive && typeof before === 'string' && typeof after === 'string') {
    const [old, next] = shortenPair(before, after);
    return [safeJson(old), safeJson(next)];
  }
  const show = (value: Json | undefined): string => {
    if (value === undefined) return ABSENT;
    if (sensitive) return MASK;
    return safeJson(typeof value === 'string' ? elide(value, LONG_LINE, LONG_LINE) : value);
  };
  return [show(before), show(after)];
}

/** Shortens context, and each run of removed lines against the equally long run that replaces it. */
function shortenEdits(diff: readonly string[]): string[] {
  const lines = diff.map((line) => (line.startsWith(' ') ? clip(line, LONG_LINE) : line));
  const runEnd = (start: number, sign: string): number => {
    let end = start;
    while (lines[end]?.startsWith(sign)) end++;
    return end;
  };
  for (let start = 0; start < lines.length; ) {
    const middle = runEnd(start, '-');
    const end = runEnd(middle, '+');
    const length = middle - start;
    for (let at = start; length === end - middle && at < middle; at++) {
      const [old, next] = shortenPair(lines[at]?.slice(1) ?? '', lines[at + length]?.slice(1) ?? '');
      [lines[at], lines[at + length]] = [`-${old}`, `+${next}`];
    }
    start = Math.max(end, start + 1);
  }
  return lines;
}

function shortenWholeValue(diff: readonly string[]): string[] {
  const lines = diff.slice(1);
  const shown = lines.slice(0, WHOLE_VALUE_LINES).map((line) => elide(line, LONG_LINE, LONG_LINE));
  const cut = lines.length - shown.length;
  return cut > 0 ? [...shown, `… ${counted(cut, 'more line')}; -o json has the whole value`] : shown;
}

/** A change as safe text: `path: before → after`, or the path and then the uncoloured lines of a unified diff. */
export function viewChange(change: Change, style: Style): { head: string; diff: string[] } {
  const { before, after, changedBy, forcesReplace, generated } = change;
  const path = visibleText(change.path);
  const drift = changedBy ? `  ${style.yellow(`(drift: changed by ${safeText(changedBy)})`)}` : '';
  const anew = generated ? `  ${style.yellow('(generated anew by the chart)')}` : '';
  const remarks = drift + anew + (forcesReplace ? `  ${style.red('(forces replacement)')}` : '');
  const texts = multiLineTexts(change) ?? structureTexts(change);
  if (texts) {
    const shorten = before === undefined || after === undefined ? shortenWholeValue : shortenEdits;
    return { head: `${path}:${remarks}`, diff: shorten(lineDiff(...texts)).map(visibleText) };
  }
  const [old, next] = inlineValues(change);
  return { head: `${path}: ${style.red(old)} → ${style.green(next)}${remarks}`, diff: [] };
}

/** One change for a terminal, not indented. */
export function changeLines(change: Change, style: Style): string[] {
  const { head, diff } = viewChange(change, style);
  const body = diff.map((line) => style[DIFF_COLOURS[line.charAt(0)] ?? 'dim'](line.replace(/^[-+ ]/, '$& ')));
  return [head, ...body.map((line) => `  ${line}`)];
}
