import { setTimeout as sleep } from 'node:timers/promises';
import { explained } from '../kube/refusal.js';
import { type Diagnostic, KplanError } from '../model/diagnostic.js';
import type { RunEvent } from '../model/event.js';
import { parseId } from '../model/id.js';
import { stepKey } from '../model/plan.js';
import type { Journal } from '../model/record.js';
import type { PlannedStack } from '../model/stack.js';
import { BY_WATCH } from '../record/history.js';
import { emitDiagnostic } from '../workflow/run/events.js';
import { type RunContext, runStacks } from '../workflow/run/run.js';
import type { WatchOptions } from './options.js';

/** A repair that shares another run's lock gets this long to finish after that run has. */
const SHARED_GRACE_MS = 2000;
/** Someone else got in first, which calls for a new plan and is no failure. */
const RACES = ['stale-plan', 'locked'];

export interface Ended {
  /** `again` is a run that stepped aside or lost a race. */
  readonly outcome: 'succeeded' | 'failed' | 'again';
  /** The keys of the steps that succeeded. */
  readonly done: ReadonlySet<string>;
  readonly jobFailed: boolean;
}

interface Active {
  readonly stacks: readonly string[];
  /** The objects that it has yet to write, or is waiting for after its write. */
  readonly writing: Set<string>;
  /** The Jobs and hooks that it has started and not seen finish. */
  readonly jobs: Set<string>;
  readonly stop: AbortController;
  /** The run whose locks it shares. */
  readonly parent?: Active;
  /** By stack name. Set while it holds its locks. */
  journals?: ReadonlyMap<string, Journal>;
  leaving?: boolean;
  ended?: Promise<Ended>;
}

/**
 * The watcher's runs. A stack has one lock, and a rollout may hold it for minutes, so a repair that comes meanwhile
 * is carried out under that lock and noted in that run's journal.
 */
export class Runs {
  readonly #options: WatchOptions;
  readonly #active = new Set<Active>();
  #writingAtPlan: ReadonlySet<string> = new Set();

  constructor(options: WatchOptions) {
    this.#options = options;
  }

  get idle(): boolean {
    return this.#active.size === 0;
  }

  isBusy(key: string): boolean {
    return [...this.#active].some(({ writing }) => writing.has(key));
  }

  /** Whether a run had the object when the latest plan was begun, which may then have seen it half done. */
  wasBusy(key: string): boolean {
    return this.#writingAtPlan.has(key);
  }

  /** Brings the records up to date with what the runs have written so far. */
  async beforePlan(): Promise<void> {
    this.#writingAtPlan = new Set([...this.#active].flatMap(({ writing }) => [...writing]));
    await Promise.all(
      [...this.#active].flatMap(({ journals }) => [...(journals?.values() ?? [])].map((journal) => journal.flush())),
    );
  }

  /** Ends the runs as soon as none of their Jobs or hooks is running, since the next run would start those again. */
  stepAside(): void {
    for (const active of this.#active) active.leaving = true;
    this.#leave();
  }

  async stop(): Promise<void> {
    for (const { stop } of this.#active) stop.abort();
    await Promise.allSettled([...this.#active].map(({ ended }) => ended));
  }

  start(planned: readonly PlannedStack[], commit: string | undefined): Promise<Ended> {
    const stacks = planned.map(({ key }) => key.name);
    const parent = [...this.#active].find((run) => !run.parent && run.stacks.some((name) => stacks.includes(name)));
    if (parent && !stacks.every((name) => parent.journals?.has(name)))
      return Promise.resolve({ outcome: 'again', done: new Set(), jobFailed: false });
    const writing = planned.flatMap(({ work: { plan } }) =>
      plan.steps.flatMap(({ action, resource }) =>
        action === 'keep' || action === 'await' ? [] : stepKey(plan.stack, resource),
      ),
    );
    const active: Active = { stacks, parent, writing: new Set(writing), jobs: new Set(), stop: new AbortController() };
    this.#active.add(active);
    active.ended = this.#carryOut(active, planned, commit).finally(() => this.#active.delete(active));
    return active.ended;
  }

  async #carryOut(active: Active, planned: readonly PlannedStack[], commit: string | undefined): Promise<Ended> {
    const { parent, stacks } = active;
    const done = new Set<string>();
    let [raced, jobFailed] = [false, false];
    const isRace = ({ code }: Diagnostic): boolean => RACES.includes(code);
    const onEvent = (event: RunEvent): void => {
      if (event.type === 'diagnostic' && isRace(event.diagnostic)) {
        raced = true;
        return;
      }
      // Its steps are shown as part of the run whose locks it shares.
      if (parent && (event.type === 'run.started' || event.type === 'run.finished')) return;
      this.#options.onEvent(event.type === 'run.finished' && raced ? { ...event, outcome: 'cancelled' } : event);
      if (!('step' in event)) return;
      const key = stepKey(event.stack, event.step);
      const isJob = event.action === 'run' || ['Job', 'Pod'].includes(parseId(event.resource).kind);
      if (event.type === 'step.started' && isJob && event.action !== 'keep') active.jobs.add(key);
      if (event.type === 'step.succeeded') done.add(key);
      if (event.type === 'step.failed') jobFailed ||= isJob;
      if (event.type === 'step.succeeded' || event.type === 'step.failed') {
        active.jobs.delete(key);
        active.writing.delete(stepKey(event.stack, event.resource));
        // Not from within the step's own event.
        if (active.leaving) queueMicrotask(() => this.#leave());
      }
    };
    const { signal } = active.stop;
    const onLocked: RunContext['onLocked'] = (journals) => {
      active.journals = journals;
      return () => this.#beforeUnlock(active);
    };
    const context = { commit, description: BY_WATCH, ...(parent ? { shares: parent.journals } : { onLocked }) };
    const onError = (thrown: unknown): void => {
      const error = explained(thrown);
      if (signal.aborted) return;
      if (!(error instanceof KplanError)) throw error;
      for (const diagnostic of error.diagnostics) emitDiagnostic({ onEvent }, stacks.join(), diagnostic);
    };
    const outcome = await runStacks(planned, { ...this.#options, onEvent, signal }, context).catch(onError);
    const unfinished = raced || (signal.aborted && !jobFailed) ? 'again' : 'failed';
    return { outcome: outcome === 'succeeded' ? outcome : unfinished, done, jobFailed };
  }

  /** The repairs that share a run's locks must end before those are released. */
  async #beforeUnlock(active: Active): Promise<void> {
    active.journals = undefined;
    const sharing = [...this.#active].filter(({ parent }) => parent === active);
    if (sharing.length === 0) return;
    const ended = Promise.allSettled(sharing.map((run) => run.ended));
    if (!active.stop.signal.aborted) await Promise.race([ended, sleep(SHARED_GRACE_MS, undefined, { ref: false })]);
    for (const { stop } of sharing) stop.abort();
    await ended;
  }

  #leave(): void {
    if ([...this.#active].some(({ jobs }) => jobs.size > 0)) return;
    for (const { leaving, stop } of this.#active) if (leaving) stop.abort();
  }
}
