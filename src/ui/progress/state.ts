import { type Diagnostic, warning } from '../../model/diagnostic.js';
import type { RunEvent } from '../../model/event.js';
import type { Diagnosis } from '../../model/health.js';
import { type Plan, type Step, stepKey } from '../../model/plan.js';
import { safeText } from '../safe-text.js';
import { EMPTY_LIST, itemAt, itemsOf, type PagedList, withItem } from './paged-list.js';
import { listNames } from './wording.js';

export type Status = 'pending' | 'running' | 'succeeded' | 'failed' | 'skipped' | 'cancelled';
export type StepEvent = Extract<RunEvent, { readonly step: string }>;

/** A step of one of the run's plans. */
export interface StepEntry {
  /** Its index in `RunState.entries`. */
  readonly index: number;
  readonly stack: string;
  readonly step: Step;
}

/** Times are milliseconds since the epoch. Texts are as the engine gave them, not yet safe to print. */
export interface Progress {
  readonly status: Status;
  readonly startedAt?: number;
  readonly endedAt?: number;
  /** What a running step waits for, or how a step ended. */
  readonly message?: string;
  /** The server's message, while the step is between two attempts. */
  readonly retryError?: string;
  /** The server has accepted its write, which opens an `exists` gate. */
  readonly written?: true;
  /** It was not healthy at the first check. */
  readonly waited?: true;
  /** The prerequisites that it stopped waiting for. */
  readonly releasedFrom?: readonly string[];
  readonly diagnosis?: Diagnosis;
  readonly holdsUp?: readonly string[];
  readonly error?: Diagnostic;
}

export interface RunState {
  readonly plans: readonly Plan[];
  /** Every plan's steps, in order. */
  readonly entries: readonly StepEntry[];
  /** By `stepKey`. */
  readonly byKey: ReadonlyMap<string, StepEntry>;
  readonly progress: PagedList<Progress>;
  /** An `on-failure` hook is counted only once it starts. */
  readonly counts: Readonly<Record<Status, number>>;
  /** Warnings, releases among them, and errors of the run as a whole. */
  readonly diagnostics: PagedList<Diagnostic>;
  readonly notes?: readonly Extract<RunEvent, { readonly type: 'release.notes' }>[];
  readonly startedAt?: number;
  readonly finished?: Extract<RunEvent, { readonly type: 'run.finished' }>;
}

const PENDING: Progress = { status: 'pending' };

export function initialState(plans: readonly Plan[]): RunState {
  const entries = plans
    .flatMap(({ stack, steps }) => steps.map((step) => ({ stack, step })))
    .map(({ stack, step }, index) => ({ index, stack, step }));
  const byKey = new Map(entries.map((entry) => [stepKey(entry.stack, entry.step.id), entry]));
  const pending = entries.filter(({ step }) => step.phase !== 'on-failure').length;
  const counts = { pending, running: 0, succeeded: 0, failed: 0, skipped: 0, cancelled: 0 };
  return { plans, entries, byKey, progress: EMPTY_LIST, counts, diagnostics: EMPTY_LIST };
}

export function entryOf(state: RunState, stack: string, step: string): StepEntry | undefined {
  return state.byKey.get(stepKey(stack, step));
}

export function progressOf(state: RunState, entry: StepEntry): Progress {
  return itemAt(state.progress, entry.index) ?? PENDING;
}

export function entriesWith(state: RunState, status: Status): StepEntry[] {
  return state.entries.filter((entry) => progressOf(state, entry).status === status);
}

export function diagnosticsOf(state: RunState): Diagnostic[] {
  return itemsOf(state.diagnostics);
}

/** How many steps have ended, one way or another, and how many there are. */
export function completion(counts: RunState['counts']): { ended: number; total: number } {
  const ended = counts.succeeded + counts.failed + counts.skipped + counts.cancelled;
  return { ended, total: ended + counts.running + counts.pending };
}

function advance(before: Progress, event: StepEvent): Progress {
  const at = Date.parse(event.at);
  const { startedAt, releasedFrom, written } = before;
  const ended = { startedAt, endedAt: at, releasedFrom, written };
  switch (event.type) {
    case 'step.released':
      return { ...before, releasedFrom: event.heldBy };
    case 'step.started':
      return { ...before, status: 'running', startedAt: at };
    case 'step.written':
      return { ...before, message: undefined, retryError: undefined, written: true };
    case 'step.waiting':
      return { ...before, message: event.message, retryError: undefined, waited: true };
    case 'step.retrying':
      return { ...before, message: `retry ${event.attempt}: ${event.reason}`, retryError: event.message };
    case 'step.diagnosed':
      return { ...before, diagnosis: event.diagnosis, holdsUp: event.holdsUp, waited: true };
    case 'step.succeeded':
      return { ...ended, status: 'succeeded', message: event.message, waited: before.waited };
    case 'step.failed': {
      const { error, holdsUp, diagnosis = before.diagnosis } = event;
      return { ...ended, status: 'failed', message: error.message, error, diagnosis, holdsUp };
    }
    case 'step.cancelled':
      return { ...before, ...ended, status: 'cancelled' };
    case 'step.skipped':
      return { status: 'skipped', message: `${event.because} failed` };
  }
}

function withDiagnostic(state: RunState, diagnostic: Diagnostic): RunState {
  return { ...state, diagnostics: withItem(state.diagnostics, state.diagnostics.length, diagnostic) };
}

function reduceStep(state: RunState, event: StepEvent): RunState {
  const entry = entryOf(state, event.stack, event.step);
  if (!entry) return state;
  const before = progressOf(state, entry);
  const after = advance(before, event);
  const counts = { ...state.counts };
  const isCounted = ({ status }: Progress): boolean => status !== 'pending' || entry.step.phase !== 'on-failure';
  if (isCounted(before)) counts[before.status]--;
  if (isCounted(after)) counts[after.status]++;
  const next = { ...state, counts, progress: withItem(state.progress, entry.index, after) };
  return event.type === 'step.released' ? withDiagnostic(next, releaseWarning(state, entry, event.heldBy)) : next;
}

/** The state after one more event. Pure, and cheap enough to call for each event of the largest run. */
export function reduce(state: RunState, event: RunEvent): RunState {
  switch (event.type) {
    case 'run.started':
      return { ...state, startedAt: Date.parse(event.at) };
    case 'run.finished':
      return { ...state, finished: { ...event, outcome: event.rollback ?? event.outcome } };
    case 'release.notes':
      return { ...state, notes: [...(state.notes ?? []), event] };
    case 'diagnostic':
      return withDiagnostic(state, event.diagnostic);
    default:
      return reduceStep(state, event);
  }
}

/** A resource's id as safe text, with its stack when the run has several. */
export function resourceLabel(state: RunState, stack: string, resource: string): string {
  return safeText(state.plans.length > 1 ? `[${stack}] ${resource}` : resource);
}

/** Ties a diagnostic to a step, and adds lines under it. */
export function atStep(state: RunState, entry: StepEntry, diagnostic: Diagnostic, lines: string[] = []): Diagnostic {
  return {
    ...diagnostic,
    resource: diagnostic.resource ?? entry.step.resource,
    source: diagnostic.source ?? entry.step.source,
    stack: state.plans.length > 1 ? entry.stack : undefined,
    details: [...(diagnostic.details ?? []), ...lines.map((text) => ({ text }))],
  };
}

export function releaseWarning(state: RunState, entry: StepEntry, heldBy: readonly string[]): Diagnostic {
  const message = `started without waiting for ${listNames(heldBy)}, which made no progress`;
  const hint = 'settle the order with kplan.dev/depends-on or kplan.dev/not-depends-on';
  return atStep(state, entry, warning('released', message, { hint }));
}
