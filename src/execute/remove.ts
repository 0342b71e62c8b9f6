import type { JsonObject } from '../base/json.js';
import { faultOf } from '../kube/api-error.js';
import { builtinKind } from '../kube/kinds.js';
import { isTerminating, refAt, uidOf, versionOf } from '../kube/objects.js';
import { podTemplates } from '../kube/pod-spec.js';
import { retry } from '../kube/retry.js';
import type { Address, Removal } from '../model/cluster.js';
import { formatKind, refOf } from '../model/id.js';
import { keepGuard } from '../ownership/keep.js';
import { disowned, PART_OF, partOf, STACK_ANNOTATION } from '../ownership/marks.js';
import { formatDuration, type Running, StepFailure } from './step.js';
import { whyStuck } from './wait/gone.js';
import { Feed } from './wait/object-watch.js';

export interface Target {
  readonly address: Address;
  /** Says why the object, as it is now, must not be deleted. */
  readonly objection: (live: JsonObject) => string | undefined;
  readonly propagation?: Removal['propagation'];
}

/** A controller that keeps writing the object's status must not put off its delete for ever. */
const STRICT_ATTEMPTS = 5;

/** The objection to deleting anything but the object that the plan named, while it is still the stack's to delete. */
export function unlessStillOurs(
  { marks, work }: Running,
  uid: string,
  adoptedFrom: string | undefined,
): Target['objection'] {
  return (live) => {
    const guard = keepGuard(live, undefined, work.plan.operation);
    return disowned(live, { uid, adoptedFrom }, marks) ?? (guard && `now kept by ${guard}`);
  };
}

/**
 * Sends the delete, and resolves to the object if it is still terminating, or to the objection that stopped it.
 * The delete names the version that was judged, so nobody can take the object over in between.
 */
export async function startDelete(
  running: Running,
  target: Target,
  known: JsonObject | undefined,
): Promise<JsonObject | string | undefined> {
  const { cluster, policy } = running;
  const { address } = target;
  const attempt = async (): Promise<JsonObject | string | undefined> => {
    for (let tries = 0; ; tries++) {
      const live = (tries === 0 ? known : undefined) ?? (await cluster.get(address));
      const objection = live && target.objection(live);
      if (!live || objection || isTerminating(live)) return objection ?? live;
      const resourceVersion = tries < STRICT_ATTEMPTS ? versionOf(live) : undefined;
      const propagation = target.propagation ?? (makesPods(live) ? 'Foreground' : 'Background');
      try {
        return await cluster.delete(address, { uid: uidOf(live) ?? '', resourceVersion, propagation });
      } catch (error) {
        if (faultOf(error) !== 'conflict' || !resourceVersion) throw error;
      }
    }
  };
  try {
    return await retry(attempt, policy);
  } catch (error) {
    if (faultOf(error) !== 'kind not served') throw error;
    const { kinds, brokenGroups } = await cluster.discover();
    const ref = refAt(address);
    // Its CRD has been deleted, and it with that. A group that merely does not answer proves nothing.
    if (!brokenGroups.has(ref.group) && !kinds.has(formatKind(ref))) return undefined;
    throw error;
  }
}

/** The Namespace or CRD that this run deletes later, and that would take the object along. */
export function doomedContainer({ work }: Running, address: Address): string | undefined {
  const { group, namespace } = refAt(address);
  const holds = (id: string): boolean =>
    id === `Namespace/${namespace}` || (id.startsWith('CustomResourceDefinition.') && id.endsWith(`.${group}`));
  return work.plan.steps.find(({ action, resource }) => action === 'delete' && holds(resource))?.resource;
}

/** A workload is not gone while its pods run. An operator, though, may make children again as fast as they go. */
function makesPods(live: JsonObject): boolean {
  return live.kind !== 'Pod' && podTemplates(live).length > 0 && builtinKind(refOf(live)) !== undefined;
}

/** Never strips a finalizer: if the object stays, says which one holds it and who should clear it. */
export async function awaitGone(running: Running, address: Address, terminating: JsonObject): Promise<void> {
  const { marks, deadline, timeoutMs, visit } = running;
  visit.yieldSlot();
  const feed = new Feed(running, address, partOf(terminating) === marks.label);
  const uid = uidOf(terminating);
  let live = terminating;
  while (Date.now() < deadline) {
    running.waiting(whyStuck(live, running).waitsFor);
    const sight = await feed.next(deadline - Date.now());
    if (sight && (sight.deleted ? uidOf(sight.object) === uid : uidOf(sight.object) !== uid)) {
      // A watch that lags may show an older namesake, and one that selects by label reports its loss as a delete.
      if (!sight.object || uidOf(await stillThere(running, address)) !== uid) return;
    }
    if (sight?.object && isTerminating(sight.object) && uidOf(sight.object) === uid) live = sight.object;
  }
  if (uidOf(await stillThere(running, address)) !== uid) return;
  const { waitsFor, hint } = whyStuck(live, running);
  throw new StepFailure('delete-stuck', `not gone after ${formatDuration(timeoutMs)}: ${waitsFor}`, hint);
}

function stillThere({ cluster, policy }: Running, address: Address): Promise<JsonObject | undefined> {
  return retry(() => cluster.get(address), policy);
}

/** Takes the stack's marks off an object that stays, so that another stack can adopt it without a flag. */
export function release({ cluster, marks, policy }: Running, address: Address, uid: string): Promise<unknown> {
  return retry(async () => {
    const live = await cluster.get(address);
    if (!live || uidOf(live) !== uid || partOf(live) !== marks.label) return;
    const resourceVersion = versionOf(live);
    const metadata = { resourceVersion, labels: { [PART_OF]: null }, annotations: { [STACK_ANNOTATION]: null } };
    await cluster.write({ verb: 'patch', address, patch: { metadata } });
  }, policy);
}
