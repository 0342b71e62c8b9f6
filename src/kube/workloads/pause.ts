import { type JsonObject, numberAt, valueAt } from '../../base/json.js';
import type { ClusterReader } from '../../model/cluster.js';
import { commandOn } from '../../model/command-line.js';
import { refOf } from '../../model/id.js';
import { isKind } from '../kinds.js';

/** Whether a Deployment is paused although its manifest does not ask for that. */
export function isPausedByOthers(live: JsonObject, manifest: JsonObject | undefined): boolean {
  const isPaused = (object: JsonObject): boolean => valueAt(object, 'spec', 'paused') === true;
  return manifest !== undefined && isPaused(live) && !isPaused(manifest) && isKind(refOf(live), 'Deployment.apps');
}

/** The controller goes on counting while it is paused, and counts as updated only the pods of the present template. */
export function holdsBackTemplate({ status }: JsonObject): boolean {
  return (numberAt(status, 'replicas') ?? 0) > (numberAt(status, 'updatedReplicas') ?? 0);
}

export function resumeHint(live: JsonObject, cluster: Pick<ClusterReader, 'flags'>): string {
  const { name, namespace = '' } = refOf(live);
  const resume = commandOn(cluster, 'kubectl', 'rollout', 'resume', `deployment/${name}`, '-n', namespace);
  return `once the pause has served its purpose, run ${resume} and apply again`;
}
