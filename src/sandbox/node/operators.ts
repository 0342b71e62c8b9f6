import { type JsonObject, numberAt, objectsAt } from '../../base/json.js';
import type { NodeContext } from './context.js';
import { type Informer, informer } from './informer.js';
import { pathOf, timestamp } from './objects.js';
import { workQueue } from './queue.js';

/** The custom kinds whose operator is simulated, by writing their status and nothing else. */
const SIMULATED_KINDS = [
  { group: 'monitoring.coreos.com', version: 'v1', plural: 'prometheuses' },
  { group: 'monitoring.coreos.com', version: 'v1', plural: 'alertmanagers' },
] as const;

function statusOf(object: JsonObject, observedGeneration: number | undefined): JsonObject {
  const replicas = numberAt(object, 'spec', 'replicas') ?? 1;
  const condition = { status: 'True', observedGeneration, lastTransitionTime: timestamp(Date.now()) };
  return {
    conditions: ['Available', 'Reconciled'].map((type) => ({ type, ...condition })),
    paused: false,
    replicas,
    availableReplicas: replicas,
    updatedReplicas: replicas,
    unavailableReplicas: 0,
  };
}

function reconcileAll({ api, report }: NodeContext, root: string, plural: string): Informer {
  const resources = informer(api, `${root}/${plural}`);
  const reconcile = async (key: string): Promise<undefined> => {
    const object = resources.objects.get(key);
    const generation = numberAt(object, 'metadata', 'generation');
    const conditions = objectsAt(object, 'status', 'conditions');
    if (!object || conditions.some(({ observedGeneration }) => observedGeneration === generation)) return;
    await api.patch(`${pathOf(plural, key, root)}/status`, { status: statusOf(object, generation) });
  };
  resources.onChange(workQueue(reconcile, report));
  return resources;
}

/** Reconciles each of these kinds for as long as its CRD exists. */
export function runOperators(context: NodeContext): void {
  for (const { group, version, plural } of SIMULATED_KINDS) {
    const options = { metadataOnly: true, name: `${plural}.${group}` };
    const definitions = informer(context.api, '/apis/apiextensions.k8s.io/v1/customresourcedefinitions', options);
    let resources: Informer | undefined;
    definitions.onChange((name) => {
      if (definitions.objects.has(name)) resources ??= reconcileAll(context, `/apis/${group}/${version}`, plural);
      else {
        resources?.stop();
        resources = undefined;
      }
    });
  }
}
