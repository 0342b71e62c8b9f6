import { compareText } from '../../base/collections.js';
import { allowances } from '../../execute/allowance.js';
import { createHome, homeStep } from '../../execute/home.js';
import { execute, type Report } from '../../execute/index.js';
import type { StackRun } from '../../execute/step.js';
import { passingFaults, type RetryPolicy, retry } from '../../kube/retry.js';
import { KplanError } from '../../model/diagnostic.js';
import type { Outcome } from '../../model/event.js';
import type { Host } from '../../model/host.js';
import { summarize } from '../../model/plan.js';
import { type Authorship, RecordJournal } from '../../record/journal.js';
import { acquireLock, type Lock, lockAddress } from '../../record/lock.js';
import { readRecord } from '../../record/store.js';
import { emitter } from '../emitter.js';
import type { RunOptions } from '../options.js';
import { explained } from '../session.js';
import type { Proposal } from '../stacks/plan.js';
import { awaitLock, holderName, lockWait, whoAmI } from './locks.js';
import { anotherRun, refreshed, stale } from './staleness.js';

export const DEFAULTS = { timeoutMs: 300_000, patienceMs: 60_000, concurrency: 32, schedule: 'graph' } as const;
/** Storing the record is worth this much patience, even in a run that has been told to stop. */
const RECORD_ALLOWANCE_MS = 60_000;

export interface RunContext extends Omit<Authorship, 'by'> {
  readonly host: Host;
  /** Time has passed since the plan was made, so its objects must be checked against the cluster again. */
  readonly aged: boolean;
  /** The stacks in which this run only puts back what was applied before, which makes no revision. */
  readonly repairs?: ReadonlySet<string>;
  /** Called once the locks are held. More may be done under them until the function that it returns has resolved. */
  readonly alongside?: (runs: readonly StackRun[]) => () => Promise<void>;
}

interface Begun extends StackRun {
  readonly journal: RecordJournal;
}

/** Carries out plans: check, lock, record the intent, execute, record the outcome, unlock. */
export async function run(
  proposals: readonly Proposal[],
  options: RunOptions,
  runContext: RunContext,
): Promise<Outcome> {
  const began = Date.now();
  const emit = emitter(options);
  const names = proposals.map(({ work }) => work.stack.name).join(',');
  await Promise.all(proposals.map((proposal) => awaitLock(proposal.cluster, proposal.work.stack, options)));
  const fresh = runContext.aged ? await refreshed(proposals) : proposals;

  const stepCount = fresh.reduce((count, { work }) => count + work.plan.steps.length, 0);
  emit(names, { type: 'run.started', operation: fresh[0]?.work.plan.operation ?? 'apply', stepCount });
  const stop = new AbortController();
  const abort = (): void => stop.abort();
  const locks: Lock[] = [];
  const runs: Begun[] = [];
  const errors: unknown[] = [];
  let report: Report | undefined;
  options.signal?.addEventListener('abort', abort);
  try {
    if (options.signal?.aborted) abort();
    // One at a time and in one order, so that two runs cannot each hold what the other waits for. A stack that
    // creates the Namespace of the records comes first.
    const rank = ({ work }: Proposal): string => `${homeStep(work) ? 0 : 1} ${work.stack.name}`;
    for (const proposal of fresh.toSorted((a, b) => compareText(rank(a), rank(b)))) {
      stop.signal.throwIfAborted();
      runs.push(await open(proposal, { ...options, signal: stop.signal }, runContext.host, locks));
      locks.at(-1)?.lost.addEventListener('abort', abort);
    }
    const { commit, description, host, repairs, alongside } = runContext;
    const author = { by: whoAmI(host), commit, description };
    await settle(
      runs.map(({ journal, work }) => (repairs?.has(work.stack.name) ? journal.flush() : journal.begin(author))),
    );
    const leave = alongside?.(runs);
    const { timeoutMs = DEFAULTS.timeoutMs, patienceMs = DEFAULTS.patienceMs } = options;
    const { concurrency = DEFAULTS.concurrency, schedule = DEFAULTS.schedule } = options;
    report = await execute(
      runs.map((one) => withHousemates(one, runs)),
      { timeoutMs, patienceMs, concurrency, schedule, signal: stop.signal, emit },
    ).finally(leave);
  } catch (error) {
    if (!stop.signal.aborted) errors.push(error);
  }
  options.signal?.removeEventListener('abort', abort);

  const unfinished = options.signal?.aborted ? 'cancelled' : 'failed';
  const outcomeOf = ({ work }: Begun): Outcome => (report?.succeeded.has(work.stack.name) ? 'succeeded' : unfinished);
  await settle(runs.map((one) => one.journal.finish(outcomeOf(one)))).catch((error: unknown) => errors.push(error));
  await Promise.all(locks.map((lock) => lock.release()));
  for (const error of [...locks.flatMap(({ lost }) => (lost.aborted ? [lost.reason] : [])), ...errors].map(explained)) {
    if (!(error instanceof KplanError)) throw error;
    for (const diagnostic of error.diagnostics) emit(names, { type: 'diagnostic', diagnostic });
  }
  const whole =
    report?.succeeded.size === fresh.length && errors.length === 0 && !locks.some(({ lost }) => lost.aborted);
  const outcome = whole ? 'succeeded' : unfinished;
  const { summary = summarize([]), failed = 0, skipped = 0, criticalPath = [] } = report ?? {};
  emit(names, {
    type: 'run.finished',
    outcome,
    durationMs: Date.now() - began,
    summary,
    failed,
    skipped,
    criticalPath,
  });
  return outcome;
}

/** A Namespace that one stack deletes may hold the records of others. */
function withHousemates(own: Begun, all: readonly Begun[]): StackRun {
  const { journal } = own;
  const mates = all.filter(({ cluster }) => cluster.server === own.cluster.server);
  return {
    ...own,
    journal: {
      update: (id, changes) => journal.update(id, changes),
      remove: (id) => journal.remove(id),
      hookSucceeded: (step) => journal.hookSucceeded(step),
      flush: () => journal.flush(),
      vacate: (namespace) => settle(mates.map((mate) => mate.journal.vacate(namespace))),
    },
  };
}

/** Takes one stack's lock, and checks under it that the record is the one that was planned against. */
async function open({ cluster, work, live }: Proposal, options: RunOptions, host: Host, locks: Lock[]): Promise<Begun> {
  const { stack } = work;
  const emit = emitter(options);
  const step = homeStep(work);
  const about = step && { step: step.id, resource: step.resource, action: step.action };
  const policy: RetryPolicy = {
    allowanceMs: allowances(work)(stack.namespace),
    deadline: Date.now() + (options.timeoutMs ?? DEFAULTS.timeoutMs),
    signal: options.signal,
    onRetry: ({ attempt, fault, error, delayMs }) =>
      about &&
      emit(stack.name, { ...about, type: 'step.retrying', attempt, reason: fault, message: error.message, delayMs }),
  };
  if (about) emit(stack.name, { ...about, type: 'step.started' });
  const home = step && (await createHome(cluster, work, step, policy));
  const lock = await acquireLock(cluster, lockAddress(stack), holderName(host), lockWait(stack.name, options), policy);
  locks.push(lock);
  const stored = await retry(() => readRecord(cluster, stack), policy);
  if (stored?.version !== work.recordVersion)
    throw stale(stack.name, [anotherRun(stored?.record.revisions.at(-1)?.by)]);
  const storing = { ...passingFaults(RECORD_ALLOWANCE_MS), signal: lock.lost };
  return { cluster, work, live, home, journal: new RecordJournal(cluster, work, stored, lock, storing) };
}

/** Like `Promise.all`, but nothing is still running when it rejects. */
async function settle(promises: readonly Promise<unknown>[]): Promise<void> {
  for (const result of await Promise.allSettled(promises)) if (result.status === 'rejected') throw result.reason;
}
