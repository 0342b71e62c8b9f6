import { type JsonObject, numberAt } from '../../base/json.js';
import { addressOf, uidOf } from '../../kube/objects.js';
import { isSuperseded, mayOwnClaims, readinessHistory, rollsPod } from '../../kube/workloads/stateful-set.js';
import type { Collection } from '../../model/cluster.js';
import { commandOn } from '../../model/command-line.js';
import { warning } from '../../model/diagnostic.js';
import { formatId, refOf } from '../../model/id.js';
import { keepGuard } from '../../ownership/owner.js';
import { afterChanges, changesTemplate, type Decision } from '../decision.js';
import { uidDeletedBy } from '../guards/deletes.js';
import type { Planning } from '../planning.js';

/**
 * The controller rolls no pod while one is not ready, not even that one. Gives a delete for each pod that was never ready
 * and whose revision is superseded, by this plan or by an earlier run. Warns of the others that are in the way.
 */
export async function deleteStuckPods(
  set: Decision,
  list: (collection: Collection) => Promise<JsonObject[] | undefined>,
  planning: Planning,
): Promise<Decision[]> {
  const { resource, source, address, live, task } = set;
  const count = (field: string): number => numberAt(live, 'status', field) ?? 0;
  if (!live || uidDeletedBy(task) || count('readyReplicas') >= count('replicas')) return [];
  const next = afterChanges(set);
  const pods = (await list({ apiVersion: 'v1', kind: 'Pod', namespace: address.namespace })) ?? [];
  const isInTheWay = (pod: JsonObject): boolean =>
    rollsPod(next, pod) && readinessHistory(pod) !== 'ready' && (changesTemplate(set) || isSuperseded(live, pod));
  const steps: Decision[] = [];
  for (const pod of pods.filter(isInTheWay)) {
    const id = formatId(refOf(pod));
    const obstacle = await obstacleTo(pod, live, planning);
    if (obstacle) {
      const message = `${id} is not ready and may hold up the rollout; it is not deleted, since ${obstacle.cause}`;
      planning.report(warning('stuck-pod', message, { resource, source, hint: obstacle.hint }));
      continue;
    }
    steps.push({
      resource: id,
      action: 'delete',
      phase: 'apply',
      source,
      changes: [],
      notes: [{ cause: 'stuck-pod', subject: resource }],
      address: addressOf(pod),
      live: pod,
      statefulSet: resource,
      after: [{ step: resource, rule: 'stateful-set', reason: 'its owner', strength: 'required', gate: 'exists' }],
      task: { type: 'delete-stuck-pod', address: addressOf(pod), uid: uidOf(pod) ?? '', statefulSet: address },
    });
  }
  return steps;
}

async function obstacleTo(
  pod: JsonObject,
  set: JsonObject,
  { cluster }: Planning,
): Promise<{ cause: string; hint?: string } | undefined> {
  const { name, namespace = '' } = refOf(pod);
  if (await mayOwnClaims(cluster, set, pod)) return { cause: 'its volume claims may go with it' };
  const guard = keepGuard(pod, undefined, 'apply');
  if (guard) return { cause: `${guard} keeps it` };
  const command = commandOn(cluster, 'kubectl', 'delete', 'pod', name, '-n', namespace);
  const hint = `if it does not recover and may be restarted, ${command} after the StatefulSet's write lets the new revision through`;
  if (readinessHistory(pod) === 'was ready') return { cause: 'it has been ready', hint };
  const may = await cluster.may({ verb: 'delete', group: '', resource: 'pods', namespace, name });
  return may ? undefined : { cause: 'you may not delete it', hint };
}
