import type { Diagnostic } from '../../model/diagnostic.js';
import type { RunEvent } from '../../model/event.js';
import type { Diagnosis } from '../../model/health.js';
import type { Plan } from '../../model/plan.js';
import { formatDiagnostics } from '../diagnostics.js';
import { clip, counted, joinLines } from '../layout.js';
import { ACTIONS } from '../plan/outline.js';
import { safeLines, safeText } from '../safe-text.js';
import type { Paint, Style } from '../style.js';
import {
  completion,
  entriesWith,
  entryOf,
  initialState,
  type Progress,
  progressOf,
  reduce,
  releaseWarning,
  resourceLabel,
  type StepEntry,
  type StepEvent,
} from './state.js';
import { outcomeText, stepDiagnostic } from './summary.js';
import { duration, evidence } from './wording.js';

export interface PlainOutput {
  readonly out: (text: string) => void;
  readonly err: (text: string) => void;
  readonly style: Style;
}

interface PlainProgress {
  readonly onEvent: (event: RunEvent) => void;
  /** Stops the heartbeat. A run that started and never finished gets its summary here. */
  readonly close: () => void;
}

const HEARTBEAT_MS = 10_000;
/** A heartbeat names only steps that have run this long, and at most this many of them. */
const LONG_WAIT_MS = 5000;
const WAITS_SHOWN = 5;
const LONGEST_MESSAGE = 300;

/** A line for each thing that happens, with no cursor movement: fit for a CI log. */
export function plainProgress(plans: readonly Plan[], { out, err, style }: PlainOutput): PlainProgress {
  let state = initialState(plans);
  let heartbeat: NodeJS.Timeout | undefined;

  const line = (at: number, paint: Paint, word: string, text: string): string => {
    const { ended, total } = completion(state.counts);
    const clock = duration(at - (state.startedAt ?? at)).padStart(6);
    const count = `${String(ended).padStart(String(total).length)}/${total}`;
    return `${style.dim(`${clock} [${count}]`)} ${paint(word.padEnd(7))} ${text}\n`;
  };
  const describe = (entry: StepEntry, ...remarks: (string | undefined)[]): string => {
    const remark = safeText(clip(remarks.filter(Boolean).join(' '), LONGEST_MESSAGE));
    return resourceLabel(state, entry.stack, entry.step.resource) + (remark && `  ${remark}`);
  };
  const report = (diagnostic: Diagnostic | undefined): void => {
    if (diagnostic) err(formatDiagnostics([diagnostic], style));
  };

  const reportLongWaits = (): void => {
    const now = Date.now();
    const waits = entriesWith(state, 'running')
      .map((entry) => ({ entry, age: now - (progressOf(state, entry).startedAt ?? now) }))
      .filter(({ age }) => age >= LONG_WAIT_MS)
      .sort((a, b) => b.age - a.age);
    for (const { entry, age } of waits.slice(0, WAITS_SHOWN)) {
      const { message = ACTIONS[entry.step.action].doing } = progressOf(state, entry);
      out(line(now, style.cyan, 'still waiting', describe(entry, message, `(${duration(age)})`)));
    }
    const cut = waits.length - WAITS_SHOWN;
    if (cut > 0) out(line(now, style.cyan, 'still waiting', `for ${counted(cut, 'more step')}`));
  };

  const onStep = (event: StepEvent, entry: StepEntry, before: Progress): void => {
    const at = Date.parse(event.at);
    const { message, diagnosis } = progressOf(state, entry);
    if (event.type === 'step.waiting') out(line(at, style.cyan, 'waiting', describe(entry, message)));
    else if (event.type === 'step.retrying') {
      // The server's message is printed once, not for each attempt.
      const detail = event.message === before.retryError ? undefined : `(${event.message})`;
      out(line(at, style.yellow, 'waiting', describe(entry, message, detail)));
    } else if (event.type === 'step.released') report(releaseWarning(state, entry, event.heldBy));
    else if (event.type === 'step.diagnosed') report(stepDiagnostic(state, entry, true));
    else if (event.type === 'step.cancelled') out(line(at, style.yellow, 'stopped', describe(entry, message)));
    else if (event.type === 'step.failed') {
      err(line(at, style.red, 'failed', describe(entry, message)));
      const fingerprint = (found?: Diagnosis): string => `${found?.message} ${found?.logs.at(-1)}`;
      const evidenceLines = fingerprint(diagnosis) === fingerprint(before.diagnosis) ? [] : evidence(diagnosis);
      if (evidenceLines.length > 0) err(joinLines(evidenceLines.flatMap(safeLines).map((text) => `  ${text}`)));
    } else if (event.type === 'step.succeeded' && (event.action !== 'keep' || before.waited)) {
      const word = event.action === 'keep' ? 'ready' : ACTIONS[event.action].done;
      const took = before.waited || event.durationMs >= 1000 ? `(${duration(event.durationMs)})` : undefined;
      out(line(at, style[ACTIONS[event.action].colour], word, describe(entry, message, took)));
    }
  };

  const finish = (): void => {
    if (heartbeat === undefined) return;
    clearInterval(heartbeat);
    heartbeat = undefined;
    const failures = entriesWith(state, 'failed').flatMap((entry) => stepDiagnostic(state, entry, false) ?? []);
    if (failures.length > 0) err(`\n${formatDiagnostics(failures, style)}`);
    out(`\n${outcomeText(state, Date.now(), style)}`);
  };

  const onEvent = (event: RunEvent): void => {
    const previous = state;
    state = reduce(state, event);
    if (event.type === 'run.started') heartbeat = setInterval(reportLongWaits, HEARTBEAT_MS).unref();
    else if (event.type === 'run.finished') finish();
    else if (event.type === 'diagnostic') report(event.diagnostic);
    else if (event.type !== 'release.notes') {
      const entry = entryOf(state, event.stack, event.step);
      if (entry) onStep(event, entry, progressOf(previous, entry));
    }
  };

  return { onEvent, close: finish };
}
