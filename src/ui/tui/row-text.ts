import { type Diagnostic, isError } from '../../model/diagnostic.js';
import { summarize } from '../../model/plan.js';
import { counted } from '../layout.js';
import { ACTIONS, stepRemarks } from '../plan/outline.js';
import { completion, type Entry, progressOf, type RunState, type Status } from '../progress/state.js';
import { CAUSES, duration, VERBS } from '../progress/wording.js';
import { safeText } from '../safe-text.js';
import type { Style } from '../style.js';
import { type Group, isDestructive } from './catalog.js';
import { bar, cut, fill, shortId, spread } from './cells.js';
import type { Row } from './rows.js';
import type { Scene } from './scene.js';

const SPINNER = '⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏';
const MARKS: Readonly<Record<Status, { readonly glyph: string; readonly colour: keyof Style }>> = {
  pending: { glyph: '·', colour: 'dim' },
  running: { glyph: '', colour: 'cyan' },
  succeeded: { glyph: '✓', colour: 'green' },
  failed: { glyph: '✗', colour: 'red' },
  skipped: { glyph: '↷', colour: 'yellow' },
  cancelled: { glyph: '■', colour: 'yellow' },
};
const ID_SHARE = 0.58;

/** One cell: a step's status during the run, and its action before. */
export function mark({ run, controls, now, style }: Scene, entry: Entry): string {
  const { symbol, colour: actionColour } = ACTIONS[entry.step.action];
  if (controls.stage === 'review') return style[actionColour](symbol);
  const { glyph, colour } = MARKS[progressOf(run, entry).status];
  return style[colour](glyph || SPINNER.charAt(Math.floor(now / 100) % SPINNER.length));
}

/** What a step is doing, or how it ended. Empty before it starts. */
export function statusText({ run, style }: Scene, entry: Entry): string {
  const { status, message, diagnosis, retryError } = progressOf(run, entry);
  const { doing, done } = VERBS[entry.step.action];
  const said = safeText(message ?? '');
  const cause = diagnosis && `${CAUSES[diagnosis.cause]}: ${safeText(diagnosis.message)}`;
  const texts: Record<Status, string> = {
    pending: '',
    running: cause || retryError ? style.yellow(cause ?? said) : style.cyan(said || doing),
    succeeded: style.dim(said ? `${done}, ${said}` : done),
    failed: style.red(cause ?? said),
    skipped: style.yellow(`skipped: ${said}`),
    cancelled: style.yellow('stopped'),
  };
  return texts[status];
}

export function elapsed({ run, now }: Scene, entry: Entry): string {
  const { startedAt, endedAt = now } = progressOf(run, entry);
  return startedAt === undefined ? '' : duration(endedAt - startedAt);
}

function countsOf(run: RunState, group: Group): RunState['counts'] {
  const counts = { pending: 0, running: 0, succeeded: 0, failed: 0, skipped: 0, cancelled: 0 };
  for (const entry of group.entries) counts[progressOf(run, entry).status]++;
  return counts;
}

/** `3 running, 1 failed`. */
export function activity(counts: RunState['counts'], style: Style): string {
  return (['running', 'failed', 'skipped'] as const)
    .filter((status) => counts[status] > 0)
    .map((status) => style[MARKS[status].colour](`${counts[status]} ${status}`))
    .join(', ');
}

/** `2 warnings`, or `1 error, 2 warnings`. */
export function diagnosticCount(diagnostics: readonly Diagnostic[], style: Style): string {
  const errors = diagnostics.filter(isError).length;
  const warnings = diagnostics.length - errors;
  const parts = [
    errors > 0 && style.red(counted(errors, 'error')),
    warnings > 0 && style.yellow(counted(warnings, 'warning')),
  ];
  return parts.filter(Boolean).join(', ');
}

function groupText(scene: Scene, group: Group, width: number): string {
  const { run, controls, style } = scene;
  if (controls.stage === 'review') {
    const summary = summarize(group.entries.map(({ step }) => step));
    const parts = Object.entries(summary).filter(([, count]) => count > 0);
    const tally = parts.map(([word, count]) => `${count} ${word === 'unchanged' ? word : `to ${word}`}`).join(', ');
    return `${style.bold(group.title)}  ${(summary.delete + summary.replace > 0 ? style.red : style.dim)(tally)}`;
  }
  const counts = countsOf(run, group);
  const { ended, total } = completion(counts);
  const title = style.bold(group.title.padEnd(run.plans.length > 1 ? 24 : 11));
  return `${title} ${bar(counts, Math.min(20, Math.floor(width / 4)), style)} ${ended}/${total}  ${activity(counts, style)}`;
}

function stepText(scene: Scene, entry: Entry, width: number): string {
  const { catalog, controls, style } = scene;
  const { step, stack } = entry;
  const { symbol, colour } = ACTIONS[step.action];
  const idWidth = Math.min(catalog.longestId, Math.floor(width * ID_SHARE));
  const id = fill(shortId(safeText(step.resource), idWidth), idWidth);
  if (controls.stage === 'run') {
    const name = `${style[colour](symbol)} ${isDestructive(step) ? style[colour](id) : id}`;
    return spread(
      `${mark(scene, entry)} ${name}  ${statusText(scene, entry)}`,
      style.dim(elapsed(scene, entry)),
      width,
    );
  }
  const remarks = [
    isDestructive(step) && style.bold(style[colour](step.action.toUpperCase())),
    step.changes.length > 0 && counted(step.changes.length, 'field'),
    style.dim(stepRemarks(step, catalog.stepIndexes.get(stack) ?? new Map())),
  ];
  return `${style[colour](`${symbol} ${id}`)}  ${remarks.filter(Boolean).join(' ')}`;
}

/** One row, at most `width` cells wide. */
export function rowText(scene: Scene, row: Row, width: number): string {
  const { style } = scene;
  switch (row.type) {
    case 'group':
      return cut(`${row.open ? '▾' : '▸'} ${groupText(scene, row.group, width)}`, width);
    case 'step':
      return cut(`  ${stepText(scene, row.entry, width - 2)}`, width);
    case 'more':
      return cut(style.dim(`  … and ${row.count} more running or failed`), width);
    case 'warnings':
      return cut(`${row.open ? '▾' : '▸'} ${style.bold(diagnosticCount(row.diagnostics, style))}`, width);
    case 'warning': {
      const { resource, message } = row.diagnostic;
      const paint = isError(row.diagnostic) ? style.red : style.yellow;
      return cut(`  ${paint('!')} ${safeText(message)}  ${style.dim(safeText(resource ?? ''))}`, width);
    }
  }
}
