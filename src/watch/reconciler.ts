import { setTimeout as sleep } from 'node:timers/promises';
import { throwIfErrors } from '../model/diagnostic.js';
import type { WatchEvent } from '../model/event.js';
import { holderName } from '../workflow/run/locks.js';
import type { Connect } from '../workflow/session.js';
import type { Scope } from '../workflow/stacks/plan.js';
import { Backlog, type Batch, delayAfter, LONGEST_DELAY_MS, LONGEST_JOB_DELAY_MS } from './backlog.js';
import { Leadership, type Rival } from './leadership.js';
import { Members } from './object-watches.js';
import { objections } from './objections.js';
import { type Emit, keyOf, splitKey, type WatchOptions } from './options.js';
import { RightOfWay } from './pause.js';
import { Planner } from './planner.js';
import { isSettled, narrowed, type Planned, withoutRepeats, withPatience } from './repair.js';
import { AGAIN_MS, Mender } from './repairs.js';
import type { Findings } from './reporter.js';
import { type Ended, Runs } from './runs.js';
import { type Snapshot, type Sources, Unconnected } from './sources.js';

const INTERVAL_MS = 300_000;
const TICK_MS = 250;
/** Changes that come together, such as those of one `kubectl delete`, are planned together. */
const GATHER_MS = 25;
/** A plan made while a run is writing would be stale by its end. One that takes this long is not waited for. */
const ATTEND_MS = 15_000;

export interface Surroundings {
  readonly options: WatchOptions;
  readonly sources: Sources;
  readonly findings: Findings;
  readonly emit: Emit;
  readonly onSnapshot: (snapshot: Snapshot) => void;
}

/** Keeps the stacks true for as long as it is their leader: reads, plans and starts runs, one thing at a time. */
export class Keeper {
  readonly #around: Surroundings;
  readonly #connect: Connect;
  readonly #over = new AbortController();
  readonly #backlog = new Backlog();
  readonly #members: Members;
  readonly #leadership: Leadership;
  readonly #planner: Planner;
  readonly #runs: Runs;
  readonly #mender: Mender;
  readonly #way: RightOfWay;
  /** The steps that have succeeded with this input. */
  readonly #done = new Set<string>();
  #snapshot: Snapshot | undefined;
  /** The latest snapshot that could be planned and needed no consent. Repairs put back what it says. */
  #accepted: Snapshot | undefined;
  /** The sources have moved on from the snapshot and cannot be read, so it serves only for repairs. */
  #broken = false;
  #started = false;
  #passAt = 0;
  #failures = 0;
  /** The latest revisions that this watcher knows of. Undefined after it has made one itself. */
  #revisions: string | undefined;
  #wake = new AbortController();
  /** Aborts when the latest run has ended, or is waiting for something. */
  #leaveRun = new AbortController();
  #thrown: unknown;

  constructor(around: Surroundings, connect: Connect) {
    const { options, findings, emit } = around;
    const onEvent = (event: WatchEvent): void => {
      options.onEvent(event);
      if (event.type === 'step.waiting' || event.type === 'step.retrying') this.#leaveRun.abort();
      if (event.type === 'step.succeeded' && event.action !== 'keep')
        findings.clear(keyOf(event.stack, event.resource));
    };
    this.#around = around;
    this.#connect = connect;
    this.#planner = new Planner(options, connect);
    this.#runs = new Runs({ ...options, onEvent });
    this.#mender = new Mender(this.#backlog, findings, this.#runs, emit);
    this.#way = new RightOfWay(holderName(options.host), this.#runs, emit, () => this.#passIn(0));
    this.#leadership = new Leadership(holderName(options.host), this.#over.signal, (reason) => this.#fail(reason));
    this.#members = new Members((key, live) => {
      this.#backlog.add(key, live);
      this.#wake.abort();
    });
  }

  /** Resolves when it is told to stop, or to the rival that it must wait for. Throws if it loses its Lease. */
  async keep(): Promise<Rival | undefined> {
    const { options, emit } = this.#around;
    const end = (): void => this.#over.abort();
    const ended = new Promise<undefined>((resolve) =>
      this.#over.signal.addEventListener('abort', () => resolve(undefined)),
    );
    options.signal.addEventListener('abort', end);
    if (options.signal.aborted) end();
    try {
      // A read from a server that is away may take a minute to give up.
      const rival = await Promise.race([this.#loop(), ended]);
      if (this.#thrown) throw this.#thrown;
      return rival;
    } finally {
      end();
      options.signal.removeEventListener('abort', end);
      this.#members.close();
      await this.#runs.stop();
      await this.#leadership.release();
      if (this.#started) emit({ type: 'watch.stopped' });
    }
  }

  #fail(reason: unknown): void {
    this.#thrown ??= reason;
    this.#over.abort();
  }

  async #loop(): Promise<Rival | undefined> {
    const { sources, findings } = this.#around;
    while (!this.#over.signal.aborted) {
      this.#wake = new AbortController();
      const state = sources.state();
      if (state === 'changed') findings.forgetProblems();
      const isDue = (): boolean =>
        state !== 'moving' && Date.now() >= this.#passAt && this.#runs.idle && !this.#way.paused;
      try {
        const isRead = (state === 'changed' || isDue()) && (await this.#read(state === 'changed'));
        const rival = isRead && isDue() ? await this.#pass(this.#snapshot as Snapshot) : undefined;
        if (rival) return rival;
      } catch (error) {
        if (error instanceof Unconnected || !this.#snapshot || this.#over.signal.aborted) throw error;
        findings.sayError(error);
        this.#backOff(LONGEST_DELAY_MS);
      }
      await this.#way.poll(this.#snapshot?.stacks ?? []).catch((error: unknown) => findings.sayError(error));
      const batch = this.#started && !this.#way.paused && this.#backlog.take((key) => this.#runs.isBusy(key));
      if (batch) await this.#repair(this.#accepted ?? (this.#snapshot as Snapshot), batch);
      else await sleep(TICK_MS, undefined, { signal: this.#wake.signal }).catch(() => sleep(GATHER_MS));
    }
    return undefined;
  }

  async #read(changed: boolean): Promise<boolean> {
    const before = this.#snapshot;
    // Such a chart makes new passwords each time, and only a person should decide on that.
    if (!changed && !this.#broken && before?.warnings.some(({ code }) => code === 'chart-unstable')) return true;
    if (changed) this.#failures = 0;
    this.#broken = true;
    const snapshot = await this.#around.sources.read(this.#connect);
    if (!snapshot) return false;
    this.#broken = false;
    this.#snapshot = snapshot;
    this.#around.onSnapshot(snapshot);
    if (changed) this.#passAt = 0;
    if (snapshot.digest === before?.digest) return true;
    this.#done.clear();
    this.#runs.stepAside();
    return true;
  }

  /** Plans everything. A stack whose input has not yet been applied with success gets a whole run. */
  async #pass(snapshot: Snapshot): Promise<Rival | undefined> {
    const { options, sources, findings, emit } = this.#around;
    const rival = options.heal ? await this.#leadership.cover(snapshot.stacks) : undefined;
    if (rival) return rival;
    if (!this.#started) {
      for (const { key, cluster } of snapshot.stacks)
        emit(
          { type: 'watch.started', context: cluster.context, server: cluster.server, heal: !!options.heal },
          key.name,
        );
    }
    this.#started = true;
    await this.#members.follow(snapshot);
    if (options.heal && (await this.#way.isOthers(snapshot.stacks))) return undefined;
    await this.#runs.beforePlan();
    const scope = await this.#planner.open(snapshot);
    this.#revisions = revisionsOf(scope);
    const all = await this.#planner.plan(scope, snapshot);
    const works = all.map(({ proposal }) => proposal.work);
    if (works.some(({ plan }) => plan.steps.some(({ phase }) => phase === 'delete'))) {
      if (sources.pruneDelayMs() > 0) return this.#passIn(sources.pruneDelayMs());
      throwIfErrors(snapshot.gaps);
    }
    findings.say([...snapshot.warnings, ...works.flatMap(({ plan }) => plan.warnings)]);
    this.#mender.report(all);
    const fresh = options.heal ? all.filter((planned) => !isSettled(planned)) : [];
    throwIfErrors(fresh.flatMap((planned) => objections(planned, snapshot, this.#accepted === undefined)));
    this.#accepted = snapshot;
    this.#passIn(options.intervalMs ?? INTERVAL_MS);
    const chosen = this.#mender.choose(options.heal ? all.filter(isSettled) : [], () => true);
    if (fresh.length === 0) this.#failures = 0;
    if (fresh.length + chosen.size > 0) await this.#carryOut(snapshot, all, chosen, fresh);
    else if (findings.count === 0)
      emit({ type: 'watch.synced', objectCount: all.reduce((sum, one) => sum + (one.record?.entries.length ?? 0), 0) });
    return undefined;
  }

  async #repair(snapshot: Snapshot, { suspects, retry }: Batch): Promise<void> {
    const { options, findings } = this.#around;
    const wasIdle = this.#runs.idle;
    let keys = [...suspects.keys()];
    try {
      await this.#runs.beforePlan();
      const scope = await this.#planner.open(snapshot);
      if (wasIdle) {
        // Someone else has applied, rolled back or destroyed, and the record no longer speaks for the sources.
        if (this.#revisions !== undefined && this.#revisions !== revisionsOf(scope)) this.#passAt = 0;
        this.#revisions = revisionsOf(scope);
      }
      const unexplained = this.#planner.unexplained(scope, suspects);
      const isStated = (key: string): boolean =>
        snapshot.resources.get(splitKey(key)[0])?.has(splitKey(key)[1]) === true;
      keys = [...new Set([...unexplained, ...keys.filter((key) => findings.has(key) && isStated(key))])];
      if (keys.length === 0) return;
      const all = await this.#planner.plan(
        scope,
        snapshot,
        keys,
        keys.some((key) => !suspects.get(key)),
      );
      if (options.heal && (await this.#way.isOthers(snapshot.stacks))) {
        for (const key of keys) this.#backlog.add(key);
        return;
      }
      this.#mender.report(all, keys);
      const chosen = this.#mender.choose(
        options.heal ? all : [],
        (key) => retry && suspects.has(key) && this.#failures === 0,
      );
      if (chosen.size > 0) await this.#carryOut(snapshot, all, chosen, []);
      else if (!this.#runs.idle) await sleep(TICK_MS);
    } catch (error) {
      if (this.#over.signal.aborted) return;
      const blamed = new Set(findings.sayError(error).map(({ resource }) => resource));
      const culprits = keys.filter((key) => blamed.has(splitKey(key)[1]));
      this.#mender.failed(culprits.length > 0 ? culprits : keys);
      for (const key of keys) this.#backlog.add(key);
    }
  }

  async #carryOut(
    snapshot: Snapshot,
    all: readonly Planned[],
    chosen: ReadonlySet<string>,
    fresh: readonly Planned[],
  ): Promise<void> {
    if (this.#over.signal.aborted) return;
    const whole = new Set(fresh.map(({ proposal }) => proposal.work.stack.name));
    const proposals = narrowed(
      all.map((planned) => withPatience(withoutRepeats(planned, this.#done), (key) => this.#mender.isComingBack(key))),
      chosen,
      whole,
    );
    const repairs = new Set(proposals.map(({ work }) => work.stack.name).filter((name) => !whole.has(name)));
    const onEnded = (ended: Ended): void => {
      this.#mender.ended(chosen, ended);
      this.#wake.abort();
      if (whole.size === 0) return;
      this.#revisions = undefined;
      if (snapshot.digest !== this.#snapshot?.digest) return;
      for (const key of ended.done) this.#done.add(key);
      if (ended.outcome === 'succeeded') this.#done.clear();
      if (ended.outcome === 'failed') this.#backOff(ended.jobFailed ? LONGEST_JOB_DELAY_MS : 4 * LONGEST_DELAY_MS);
      else this.#passIn(ended.outcome === 'again' ? AGAIN_MS : 0);
    };
    const leave = new AbortController();
    this.#leaveRun = leave;
    void this.#runs
      .start(proposals, { commit: snapshot.commit, repairs })
      .then(onEnded, (bug) => this.#fail(bug))
      .finally(() => leave.abort());
    await sleep(ATTEND_MS, undefined, { signal: leave.signal }).catch(() => undefined);
  }

  #backOff(longestMs: number): void {
    const delayMs = delayAfter(++this.#failures, longestMs);
    this.#passIn(delayMs);
    this.#around.emit({ type: 'watch.retrying', delayMs });
  }

  #passIn(delayMs: number): undefined {
    this.#passAt = Date.now() + delayMs;
  }
}

function revisionsOf({ stacks }: Scope): string {
  return stacks.map(({ stored }) => stored?.record.revisions.at(-1)?.at).join();
}
