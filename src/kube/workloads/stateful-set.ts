// How the StatefulSet controller names and rolls its pods and claims.
import { type JsonObject, numberAt, objectsAt, textAt } from '../../base/json.js';
import type { ClusterReader } from '../../model/cluster.js';
import { refOf } from '../../model/id.js';
import { unlessForbidden } from '../api-error.js';
import { ownersOf, ownerUids } from '../containment.js';
import { isTerminating, uidOf } from '../objects.js';

export const CLAIMS = { apiVersion: 'v1', kind: 'PersistentVolumeClaim' } as const;

/** A pod is named `SET-N`, and its claim `TEMPLATE-SET-N`. */
export function ordinalOf(object: JsonObject, prefix: string): number | undefined {
  const { name } = refOf(object);
  const rest = name.slice(prefix.length);
  return name.startsWith(prefix) && /^-(0|[1-9]\d*)$/.test(rest) ? Number(rest.slice(1)) : undefined;
}

/** Of a claim, or of a claim template. */
export function requestedSize(claim: JsonObject | undefined): string | undefined {
  const path = ['spec', 'resources', 'requests', 'storage'];
  return textAt(claim, ...path) ?? numberAt(claim, ...path)?.toString();
}

/** Whether the controller is to make this pod again from a new template: not under OnDelete, below a partition, or past the end. */
export function rollsPod(set: JsonObject, pod: JsonObject): boolean {
  const { spec } = set;
  const index = (ordinalOf(pod, refOf(set).name) ?? -1) - (numberAt(spec, 'ordinals', 'start') ?? 0);
  return (
    ownersOf(pod).some(({ uid, controller }) => controller === true && uid === uidOf(set)) &&
    !isTerminating(pod) &&
    textAt(spec, 'updateStrategy', 'type') !== 'OnDelete' &&
    index >= (numberAt(spec, 'updateStrategy', 'rollingUpdate', 'partition') ?? 0) &&
    index < (numberAt(spec, 'replicas') ?? 1)
  );
}

export function isSuperseded(set: JsonObject, pod: JsonObject): boolean {
  const latest = textAt(set, 'status', 'updateRevision');
  return latest !== undefined && latest !== textAt(pod, 'metadata', 'labels', 'controller-revision-hash');
}

/**
 * A pod keeps no history, but its Ready condition has the time of its last change. If that is no later than the pod's
 * start, or than the end of its init containers, it is still the first.
 */
export function readinessHistory(pod: JsonObject): 'ready' | 'was ready' | 'never ready' {
  const condition = (name: string): JsonObject | undefined =>
    objectsAt(pod, 'status', 'conditions').find(({ type }) => type === name);
  const [ready, initialized] = [condition('Ready'), condition('Initialized')];
  if (!ready) return 'never ready';
  if (ready.status === 'True') return 'ready';
  const since = Date.parse(textAt(ready, 'lastTransitionTime') ?? '');
  // A node's restart runs the init containers again.
  const hasRun = objectsAt(pod, 'status', 'containerStatuses').some(({ restartCount }) => restartCount);
  const starts = [textAt(pod, 'status', 'startTime'), hasRun ? undefined : textAt(initialized, 'lastTransitionTime')];
  return starts.some((start) => since <= Date.parse(start ?? '')) ? 'never ready' : 'was ready';
}

/** With `whenScaled: Delete` the controller makes a pod the owner of its claims, which then go with it. */
export async function mayOwnClaims(cluster: ClusterReader, set: JsonObject, pod: JsonObject): Promise<boolean> {
  const { namespace, name } = refOf(pod);
  const deletes = textAt(set, 'spec', 'persistentVolumeClaimRetentionPolicy', 'whenScaled') === 'Delete';
  for (const template of objectsAt(set, 'spec', 'volumeClaimTemplates')) {
    const address = { ...CLAIMS, namespace, name: `${textAt(template, 'metadata', 'name')}-${name}` };
    const claim = await unlessForbidden(cluster.get(address), 'unreadable' as const);
    if (claim === 'unreadable' ? deletes : ownerUids(claim).includes(uidOf(pod) ?? '')) return true;
  }
  return false;
}
