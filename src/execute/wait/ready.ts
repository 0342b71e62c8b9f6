import { type JsonObject, numberAt, textAt } from '../../base/json.js';
import { unlessForbidden } from '../../kube/api-error.js';
import { uidOf, versionOf } from '../../kube/objects.js';
import type { Address } from '../../model/cluster.js';
import type { Wait } from '../../model/work.js';
import { partOf } from '../../ownership/marks.js';
import { Investigation } from '../diagnose/diagnoser.js';
import { SOURCES } from '../diagnose/evidence.js';
import { formatDuration, isRemedied, type Running, StepFailure } from '../step.js';
import { nudgeOverdueCrd } from './nudge.js';
import { Feed } from './object-watch.js';
import { judge } from './readiness.js';

const TICK_MS = 250;

/**
 * Waits until the object is healthy, and resolves to a remark on it, if any. With no `first` state the object is
 * awaited until it exists; otherwise it must stay that same object.
 */
export async function awaitReady(
  running: Running,
  address: Address,
  wait: Wait | undefined,
  first: JsonObject | undefined,
  opened?: Feed,
): Promise<string | undefined> {
  const { deadline, marks, visit } = running;
  const began = Date.now();
  let [feed, live, nudged] = [opened, first, false];
  const investigation = new Investigation(running, () => feed?.wake());
  for (;;) {
    if (live) visit.exists();
    if (live && !wait) return undefined;
    const verdict = live && wait ? await judge(running, live, wait, Date.now() - began) : undefined;
    const { state = 'waiting', message = 'does not exist yet' } = verdict ?? {};
    if (state === 'done') return verdict?.message;
    if (live && state === 'failed' && !mayRecover(running, live, Date.now() - began))
      throw new StepFailure('unhealthy', message, undefined, await investigation.conclude(live));
    visit.yieldSlot();
    running.waiting(message);
    if (live && !nudged) nudged = await nudgeOverdueCrd(running, live, Date.now() - began);
    if (live) await investigation.update(live);
    if (live && investigation.isLost) {
      const hint = 'it cannot recover by itself: fix the cause and apply again';
      throw new StepFailure('unhealthy', `will not turn ready: ${message}`, hint, await investigation.conclude(live));
    }
    if (Date.now() >= deadline) throw timedOut(running, message, live && (await investigation.conclude(live)));

    feed ??= new Feed(running, address, first !== undefined && partOf(first) === marks.label);
    const tickMs = Date.now() - began < 10_000 ? TICK_MS : 4 * TICK_MS;
    const sight = await feed.next(Math.min(tickMs, deadline - Date.now()), first !== undefined);
    if (!sight || (live && sight.object && isOlder(sight.object, live))) continue;
    if (!first) live = sight.deleted ? undefined : sight.object;
    else if (!sight.deleted && uidOf(sight.object) === uidOf(first)) live = sight.object;
    else {
      const last = sight.object && uidOf(sight.object) === uidOf(first) ? sight.object : (live ?? first);
      return vanished(running, last, wait, investigation.diagnosis);
    }
  }
}

/** A failure from before the run is not final while the cure may still take effect. A Job or Pod fails for good. */
function mayRecover(running: Running, { kind }: JsonObject, waitedMs: number): boolean {
  return kind !== 'Job' && kind !== 'Pod' && waitedMs < running.patienceMs && isRemedied(running);
}

/** A watch can lag behind the reply to our own write. */
function isOlder(object: JsonObject, than: JsonObject): boolean {
  const version = (one: JsonObject): number => Number(versionOf(one));
  return version(object) < version(than);
}

function timedOut({ timeoutMs }: Running, message: string, diagnosis: StepFailure['diagnosis']): StepFailure {
  const hint =
    message === 'no status yet'
      ? 'check that its controller is running; if nothing ever writes its status, annotate it with kplan.dev/wait: "false"'
      : 'if it only needs longer, raise --timeout and apply again';
  return new StepFailure('timeout', `not ready after ${formatDuration(timeoutMs)}: ${message}`, hint, diagnosis);
}

/** If a Job came and went while no watch was open, only its events still say how it ended. */
async function vanished(
  running: Running,
  last: JsonObject,
  wait: Wait | undefined,
  diagnosis: StepFailure['diagnosis'],
): Promise<string | undefined> {
  const verdict = wait && (await judge(running, last, wait, 0));
  if (last.kind === 'Job' && verdict?.state === 'done') return verdict.message;
  if (verdict?.state === 'failed')
    throw new StepFailure('unhealthy', verdict.message ?? 'failed', undefined, diagnosis);
  if (numberAt(last, 'spec', 'ttlSecondsAfterFinished') === undefined) {
    throw new StepFailure('vanished', 'was deleted by someone else before it was ready', 'apply again');
  }
  const query = {
    ...SOURCES.events,
    namespace: textAt(last, 'metadata', 'namespace'),
    fieldSelector: `involvedObject.uid=${uidOf(last)}`,
  };
  const events = await unlessForbidden(running.cluster.list(query), []);
  if (events.some(({ reason }) => reason === 'Completed')) return undefined;
  const failure = events.findLast(({ type }) => type === 'Warning');
  const message = failure ? `${failure.reason}: ${failure.message}` : 'was removed before its outcome could be seen';
  throw new StepFailure('unhealthy', message, 'it runs again on the next apply', diagnosis);
}
