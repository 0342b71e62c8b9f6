import { setTimeout as sleep } from 'node:timers/promises';
import { execute } from '../execute/index.js';
import type { StackRun } from '../execute/step.js';
import { type Diagnostic, KplanError } from '../model/diagnostic.js';
import type { RunEvent } from '../model/event.js';
import { parseId } from '../model/id.js';
import { BY_WATCH } from '../record/history.js';
import { emitter } from '../workflow/emitter.js';
import { DEFAULTS, type RunContext, run } from '../workflow/run/run.js';
import { explained } from '../workflow/session.js';
import type { Proposal } from '../workflow/stacks/plan.js';
import { keyOf, type WatchOptions } from './options.js';

/** A repair under another run's lock gets this long to finish after that run has. */
const GUEST_GRACE_MS = 2000;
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
  readonly claims: Set<string>;
  /** The Jobs and hooks that it has started and not seen finish. */
  readonly jobs: Set<string>;
  readonly stop: AbortController;
  readonly host?: Active;
  /** Set while it holds its locks. */
  held?: readonly StackRun[];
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
  #claimsAtPlan: ReadonlySet<string> = new Set();

  constructor(options: WatchOptions) {
    this.#options = options;
  }

  get idle(): boolean {
    return this.#active.size === 0;
  }

  isBusy(key: string): boolean {
    return [...this.#active].some(({ claims }) => claims.has(key));
  }

  /** Whether a run had the object when the latest plan was begun, which may then have seen it half done. */
  wasBusy(key: string): boolean {
    return this.#claimsAtPlan.has(key);
  }

  /** Brings the records up to date with what the runs have written so far. */
  async beforePlan(): Promise<void> {
    this.#claimsAtPlan = new Set([...this.#active].flatMap(({ claims }) => [...claims]));
    await Promise.all([...this.#active].flatMap(({ held = [] }) => held.map(({ journal }) => journal.flush())));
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

  start(proposals: readonly Proposal[], runContext: Pick<RunContext, 'commit' | 'repairs'>): Promise<Ended> {
    const stacks = proposals.map(({ work }) => work.stack.name);
    const host = [...this.#active].find((one) => !one.host && one.stacks.some((name) => stacks.includes(name)));
    if (host && !(host.held && stacks.every((name) => host.stacks.includes(name)))) {
      return Promise.resolve({ outcome: 'again', done: new Set(), jobFailed: false });
    }
    const claims = proposals.flatMap(({ work: { plan } }) =>
      plan.steps.flatMap(({ action, resource }) =>
        action === 'keep' || action === 'await' ? [] : keyOf(plan.stack, resource),
      ),
    );
    const active: Active = { stacks, host, claims: new Set(claims), jobs: new Set(), stop: new AbortController() };
    this.#active.add(active);
    active.ended = this.#carryOut(active, proposals, runContext).finally(() => this.#active.delete(active));
    return active.ended;
  }

  async #carryOut(
    active: Active,
    proposals: readonly Proposal[],
    runContext: Pick<RunContext, 'commit' | 'repairs'>,
  ): Promise<Ended> {
    const done = new Set<string>();
    let [raced, jobFailed] = [false, false];
    const isRace = ({ code }: Diagnostic): boolean => RACES.includes(code);
    const onEvent = (event: RunEvent): void => {
      if (event.type === 'diagnostic' && isRace(event.diagnostic)) {
        raced = true;
        return;
      }
      this.#options.onEvent(event.type === 'run.finished' && raced ? { ...event, outcome: 'cancelled' } : event);
      if (!('step' in event)) return;
      const key = keyOf(event.stack, event.step);
      const isJob = event.action === 'run' || ['Job', 'Pod'].includes(parseId(event.resource).kind);
      if (event.type === 'step.started' && isJob && event.action !== 'keep') active.jobs.add(key);
      if (event.type === 'step.succeeded') done.add(key);
      if (event.type === 'step.failed') jobFailed ||= isJob;
      if (event.type === 'step.succeeded' || event.type === 'step.failed') {
        active.jobs.delete(key);
        active.claims.delete(keyOf(event.stack, event.resource));
        // Not from within the step's own event.
        if (active.leaving) queueMicrotask(() => this.#leave());
      }
    };
    const { signal } = active.stop;
    const succeeded = await (active.host?.held
      ? this.#asGuest(active.host.held, proposals, signal, onEvent)
      : this.#asHost(active, proposals, runContext, onEvent)
    ).catch((thrown: unknown) => {
      const error = explained(thrown);
      if (signal.aborted) return false;
      if (!(error instanceof KplanError)) throw error;
      const [at, stack] = [new Date().toISOString(), active.stacks.join()];
      for (const diagnostic of error.diagnostics) onEvent({ type: 'diagnostic', diagnostic, at, stack });
      return false;
    });
    const unfinished = raced || (signal.aborted && !jobFailed) ? 'again' : 'failed';
    return { outcome: succeeded ? 'succeeded' : unfinished, done, jobFailed };
  }

  async #asHost(
    active: Active,
    proposals: readonly Proposal[],
    runContext: Pick<RunContext, 'commit' | 'repairs'>,
    onEvent: (event: RunEvent) => void,
  ): Promise<boolean> {
    const alongside: RunContext['alongside'] = (runs) => {
      active.held = runs;
      return async () => {
        active.held = undefined;
        const guests = [...this.#active].filter(({ host }) => host === active);
        if (guests.length === 0) return;
        const ended = Promise.allSettled(guests.map((guest) => guest.ended));
        if (!active.stop.signal.aborted) await Promise.race([ended, sleep(GUEST_GRACE_MS, undefined, { ref: false })]);
        for (const { stop } of guests) stop.abort();
        await ended;
      };
    };
    const options = { ...this.#options, onEvent, signal: active.stop.signal };
    const { host } = this.#options;
    return (
      (await run(proposals, options, { ...runContext, host, description: BY_WATCH, aged: false, alongside })) ===
      'succeeded'
    );
  }

  async #asGuest(
    held: readonly StackRun[],
    proposals: readonly Proposal[],
    signal: AbortSignal,
    onEvent: (event: RunEvent) => void,
  ): Promise<boolean> {
    const runs = proposals.map((proposal): StackRun => {
      const { stack, plan, tasks, intent } = proposal.work;
      const { journal } = held.find(({ work }) => work.stack.name === stack.name) as StackRun;
      const written = new Set(plan.steps.flatMap(({ id, resource }) => (tasks[id]?.type === 'write' ? resource : [])));
      for (const entry of intent.entries) if (written.has(entry.id)) journal.update(entry.id, entry);
      return { ...proposal, journal };
    });
    await Promise.all(runs.map(({ journal }) => journal.flush()));
    const { timeoutMs = DEFAULTS.timeoutMs, patienceMs = DEFAULTS.patienceMs } = this.#options;
    const { concurrency = DEFAULTS.concurrency } = this.#options;
    const report = await execute(runs, {
      ...{ timeoutMs, patienceMs, concurrency, signal },
      schedule: DEFAULTS.schedule,
      emit: emitter({ onEvent }),
    });
    await Promise.all(runs.map(({ journal }) => journal.flush()));
    return report.succeeded.size === runs.length;
  }

  #leave(): void {
    if ([...this.#active].some(({ jobs }) => jobs.size > 0)) return;
    for (const { leaving, stop } of this.#active) if (leaving) stop.abort();
  }
}
