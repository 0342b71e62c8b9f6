import { type Diagnostic, isError } from '../../model/diagnostic.js';
import { counted } from '../layout.js';
import { ACTIONS } from '../plan/outline.js';
import { progressOf, type RunState, type Status, type StepEntry } from '../progress/state.js';
import { CAUSES, duration } from '../progress/wording.js';
import { safeText } from '../safe-text.js';
import type { Colour, Style } from '../style.js';
import type { ViewState } from './view-state.js';

/** Safe text and its colour, for what shows both in a component and in wrapped lines. */
export interface Label {
  readonly text: string;
  readonly colour: Colour;
}

const SPINNER = '⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏';
const MARKS: Readonly<Record<Status, Label>> = {
  pending: { text: '·', colour: 'dim' },
  running: { text: '', colour: 'cyan' },
  succeeded: { text: '✓', colour: 'green' },
  failed: { text: '✗', colour: 'red' },
  skipped: { text: '↷', colour: 'yellow' },
  cancelled: { text: '■', colour: 'yellow' },
};

export function paint({ text, colour }: Label, style: Style): string {
  return text && style[colour](text);
}

/** Ends a list of which only the first `shown` items are printed. */
export function omissionLine(items: readonly unknown[], shown: number): string[] {
  return items.length > shown ? [`  … and ${items.length - shown} more`] : [];
}

/** One cell: a step's status during the run, and its action before. */
export function markLabel({ run, controls, now }: ViewState, entry: StepEntry): Label {
  const action = ACTIONS[entry.step.action];
  if (controls.stage === 'review') return { text: action.symbol, colour: action.colour };
  const { text, colour } = MARKS[progressOf(run, entry).status];
  return { text: text || SPINNER.charAt(Math.floor(now / 100) % SPINNER.length), colour };
}

/** What a step is doing, or how it ended. Empty before it starts. */
export function statusLabel({ run }: ViewState, entry: StepEntry): Label {
  const { status, message = '', diagnosis, retryError } = progressOf(run, entry);
  const { doing, done } = ACTIONS[entry.step.action];
  const cause = diagnosis && `${CAUSES[diagnosis.cause]}: ${diagnosis.message}`;
  const labels: Record<Status, readonly [Colour, string]> = {
    pending: ['dim', ''],
    running: cause || retryError ? ['yellow', cause ?? message] : ['cyan', message || doing],
    succeeded: ['dim', message ? `${done}, ${message}` : done],
    failed: ['red', cause ?? message],
    skipped: ['yellow', `skipped: ${message}`],
    cancelled: ['yellow', 'stopped'],
  };
  const [colour, text] = labels[status];
  return { text: safeText(text), colour };
}

export function elapsed({ run, now }: ViewState, entry: StepEntry): string {
  const { startedAt, endedAt = now } = progressOf(run, entry);
  return startedAt === undefined ? '' : duration(endedAt - startedAt);
}

/** `3 running` and `1 failed`. */
export function activityLabels(counts: RunState['counts']): Label[] {
  return (['running', 'failed', 'skipped'] as const)
    .filter((status) => counts[status] > 0)
    .map((status) => ({ text: `${counts[status]} ${status}`, colour: MARKS[status].colour }));
}

/** `1 error` and `2 warnings`. */
export function diagnosticLabels(diagnostics: readonly Diagnostic[]): Label[] {
  const errors = diagnostics.filter(isError).length;
  const label = (count: number, noun: string, colour: Colour): Label[] =>
    count > 0 ? [{ text: counted(count, noun), colour }] : [];
  return [...label(errors, 'error', 'red'), ...label(diagnostics.length - errors, 'warning', 'yellow')];
}
