import { type JsonObject, numberAt } from '../../base/json.js';
import { unlessForbidden } from '../../kube/api-error.js';
import { addressOf, uidOf, versionOf } from '../../kube/objects.js';
import type { Address } from '../../model/cluster.js';
import type { Wait } from '../../model/work.js';
import { partOf } from '../../ownership/marks.js';
import { Diagnoser } from '../diagnose/diagnoser.js';
import { SOURCES } from '../diagnose/evidence.js';
import { formatDuration, hasNewPrerequisite, type Running, StepFailure } from '../step.js';
import { nudgeOverdueCrd } from './nudge.js';
import { ObjectWatch } from './object-watch.js';
import { type Readiness, readinessOf } from './readiness.js';

const TICK_MS = 250;

/**
 * Waits until the object is ready or excused. With no `first` state the object is
 * awaited until it exists; otherwise it must stay that same object.
 */
export async function awaitReady(
  running: Running,
  address: Address,
  wait: Wait | undefined,
  first: JsonObject | undefined,
  opened?: ObjectWatch,
): Promise<Readiness> {
  const { deadline, marks, visit } = running;
  const began = Date.now();
  let [watch, live, nudged] = [opened, first, false];
  const diagnoser = new Diagnoser(running, () => watch?.wake());
  for (;;) {
    if (live) visit.exists();
    if (live && !wait) return { state: 'ready' };
    const readiness = live && wait ? await readinessOf(running, live, wait, Date.now() - began) : undefined;
    const { state = 'waiting', message = 'does not exist yet' } = readiness ?? {};
    if (readiness && isOver(readiness)) return readiness;
    if (live && state === 'failed' && !mayRecover(running, live, Date.now() - began))
      throw new StepFailure('unhealthy', message, undefined, await diagnoser.conclude(live));
    visit.yieldSlot();
    running.waiting(message);
    if (live && !nudged) nudged = await nudgeOverdueCrd(running, live, Date.now() - began);
    if (live) await diagnoser.update(live);
    if (live && diagnoser.isHopeless) {
      const hint = 'it cannot recover by itself: fix the cause and apply again';
      throw new StepFailure('unhealthy', `will not turn ready: ${message}`, hint, await diagnoser.conclude(live));
    }
    if (Date.now() >= deadline) throw timedOut(running, { state, message }, live && (await diagnoser.conclude(live)));

    watch ??= new ObjectWatch(running, address, first !== undefined && partOf(first) === marks.label);
    const tickMs = Date.now() - began < 10_000 ? TICK_MS : 4 * TICK_MS;
    const seen = await watch.next(Math.min(tickMs, deadline - Date.now()), first !== undefined);
    if (!seen || (live && seen.object && isOlder(seen.object, live))) continue;
    if (!first) live = seen.deleted ? undefined : seen.object;
    else if (!seen.deleted && uidOf(seen.object) === uidOf(first)) live = seen.object;
    else {
      const last = seen.object && uidOf(seen.object) === uidOf(first) ? seen.object : (live ?? first);
      return vanished(running, last, wait, diagnoser.diagnosis);
    }
  }
}

function isOver({ state }: Readiness): boolean {
  return state === 'ready' || state === 'excused';
}

/** A failure from before the run is not final while the cure may still take effect. A Job or Pod fails for good. */
function mayRecover(running: Running, { kind }: JsonObject, waitedMs: number): boolean {
  return kind !== 'Job' && kind !== 'Pod' && waitedMs < running.patienceMs && hasNewPrerequisite(running);
}

/** A watch can lag behind the reply to our own write. */
function isOlder(object: JsonObject, than: JsonObject): boolean {
  const version = (state: JsonObject): number => Number(versionOf(state));
  return version(object) < version(than);
}

function timedOut(
  { timeoutMs }: Running,
  { state, message }: Readiness,
  diagnosis: StepFailure['diagnosis'],
): StepFailure {
  const hint =
    state === 'silent'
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
): Promise<Readiness> {
  const readiness = wait && (await readinessOf(running, last, wait, 0));
  if (last.kind === 'Job' && readiness && isOver(readiness)) return readiness;
  if (readiness?.state === 'failed')
    throw new StepFailure('unhealthy', readiness.message ?? 'failed', undefined, diagnosis);
  if (numberAt(last, 'spec', 'ttlSecondsAfterFinished') === undefined) {
    throw new StepFailure('vanished', 'was deleted by someone else before it was ready', 'apply again');
  }
  const { namespace } = addressOf(last);
  const query = { ...SOURCES.events, namespace, fieldSelector: `involvedObject.uid=${uidOf(last)}` };
  const events = await unlessForbidden(running.cluster.list(query), []);
  if (events.some(({ reason }) => reason === 'Completed')) return { state: 'ready' };
  const failure = events.findLast(({ type }) => type === 'Warning');
  const message = failure ? `${failure.reason}: ${failure.message}` : 'was removed before its outcome could be seen';
  throw new StepFailure('unhealthy', message, 'it runs again on the next apply', diagnosis);
}
