// The steps for a StatefulSet's claims and pods, which are no members of the stack.
import type { JsonObject } from '../base/json.js';
import { isTerminating, uidOf, versionOf } from '../kube/objects.js';
import { quantity } from '../kube/quantity.js';
import { retry } from '../kube/retry.js';
import { observedGeneration, outdated } from '../kube/status.js';
import {
  isSuperseded,
  mayOwnClaims,
  readinessHistory,
  requestedSize,
  rollsPod,
} from '../kube/workloads/stateful-set.js';
import type { Address } from '../model/cluster.js';
import type { GrowClaimTask, StuckPodTask } from '../model/work.js';
import { startDelete } from './remove.js';
import { formatDuration, type Running, StepFailure } from './step.js';
import { ObjectWatch } from './wait/object-watch.js';

/** Does not wait for the volume, which some drivers resize only when its pod next starts. */
export async function growClaim(running: Running, { address, uid, size }: GrowClaimTask): Promise<undefined> {
  const { cluster, policy } = running;
  await retry(async () => {
    const live = await cluster.get(address);
    if (uidOf(live) !== uid || isTerminating(live))
      throw new StepFailure('stale-plan', 'was deleted by someone else since the plan was made', 'plan again');
    if (quantity(requestedSize(live)) >= quantity(size)) return;
    const patch = {
      metadata: { resourceVersion: versionOf(live) },
      spec: { resources: { requests: { storage: size } } },
    };
    await cluster.write({ verb: 'patch', address, patch });
  }, policy);
  running.emit({ type: 'step.written' });
}

/** The StatefulSet's own step waits for the pod that takes this one's place. */
export async function deleteStuckPod(running: Running, task: StuckPodTask): Promise<string | undefined> {
  const { cluster, policy } = running;
  const { address, uid } = task;
  const spare = (reason: string): string => {
    running.spared('keep');
    return `not deleted: ${reason}`;
  };
  const set = await observedSet(running, task.statefulSet);
  const pod = await retry(() => cluster.get(address), policy);
  if (!pod || uidOf(pod) !== uid || isTerminating(pod)) return 'its controller has deleted it';
  const isStuck = (live: JsonObject): boolean =>
    uidOf(live) === uid && rollsPod(set, live) && isSuperseded(set, live) && readinessHistory(live) === 'never ready';
  if (!isStuck(pod)) return spare('it is no longer stuck on a superseded revision');
  if (await retry(() => mayOwnClaims(cluster, set, pod), policy)) return spare('its volume claims may go with it');
  const { hold } = await startDelete(running, { address, purpose: 'clean-up', isMeant: isStuck }, pod);
  if (hold) return spare(hold.reason);
  running.emit({ type: 'step.written' });
  return undefined;
}

/** Until the controller has seen the new template, it would make the pod again from the old one. */
async function observedSet(running: Running, address: Address): Promise<JsonObject> {
  const { cluster, policy, deadline, timeoutMs, visit } = running;
  let watch: ObjectWatch | undefined;
  for (;;) {
    const set = await retry(() => cluster.get(address), policy);
    if (!set) throw new StepFailure('stale-plan', 'was not deleted: its StatefulSet is gone', 'plan again');
    if (!outdated(set, observedGeneration(set) ?? 0)) return set;
    if (Date.now() >= deadline) {
      const message = `was not deleted: after ${formatDuration(timeoutMs)} the controller has not seen its StatefulSet's change`;
      throw new StepFailure('timeout', message, 'check that the controller manager is running, and apply again');
    }
    visit.yieldSlot();
    running.waiting("the controller to see its StatefulSet's change");
    watch ??= new ObjectWatch(running, address, true);
    await watch.next(deadline - Date.now());
  }
}
