import { type JsonObject, listAt, numberAt, objectsAt, textAt, valueAt } from '../base/json.js';
import type { Health } from '../model/health.js';
import { conditionOf, conditionsIn, explain, outdated, outdatedStatus } from './status.js';
import { phrase, progressing, ready, suspended } from './verdict.js';

// What a row of the table cannot say. Each function gives nothing where the row should decide.

/** An OCI repository is only an address, and Flux writes no status for it. */
export function helmRepository(object: JsonObject): Health | undefined {
  return textAt(object, 'spec', 'type') === 'oci' ? ready('exists') : undefined;
}

export function application(object: JsonObject): Health | undefined {
  const health = textAt(object, 'status', 'health', 'status');
  const sync = textAt(object, 'status', 'sync', 'status');
  if (health === undefined) return undefined;
  const error = conditionsIn(object.status).find(({ type }) => type.endsWith('Error'));
  const message = phrase([sync, health].filter(Boolean).join(', '), error?.message);
  if (object.operation !== undefined) return progressing(phrase('syncing', message));
  if (sync === 'Synced' && health === 'Healthy') return ready(message);
  const automated = valueAt(object, 'spec', 'syncPolicy', 'automated');
  const manual = !automated || valueAt(automated, 'enabled') === false;
  if (sync === 'OutOfSync' && manual) return suspended('waits for a manual sync');
  return health === 'Suspended' ? suspended(message) : progressing(message);
}

export function rollout(object: JsonObject): Health | undefined {
  const workload = textAt(object, 'metadata', 'annotations', 'rollout.argoproj.io/workload-generation');
  const seen = textAt(object, 'status', 'workloadObservedGeneration');
  if (workload && seen && workload !== seen) {
    return progressing(`status is for generation ${seen} of its workload, not ${workload}`);
  }
  // A pause with a duration ends by itself.
  const step = numberAt(object, 'status', 'currentStepIndex') ?? -1;
  const timed = valueAt(object, 'spec', 'strategy', 'canary', 'steps', step, 'pause', 'duration') !== undefined;
  if (listAt(object, 'status', 'pauseConditions').length === 0) return undefined;
  return (
    outdatedStatus(object) ?? (timed ? progressing(`pausing at step ${step + 1}`) : suspended('waits to be promoted'))
  );
}

/** A listener that is refused leaves the Gateway itself Accepted. */
export function gateway(object: JsonObject): Health | undefined {
  for (const listener of objectsAt(object, 'status', 'listeners')) {
    const refusal = conditionsIn(listener).find(
      ({ type, status, observedGeneration }) =>
        ['Accepted', 'ResolvedRefs'].includes(type) && status === 'False' && !outdated(object, observedGeneration),
    );
    if (refusal) return progressing(phrase(`listener ${textAt(listener, 'name')}`, explain(refusal)));
  }
  return undefined;
}

/** Whether a Gateway is accepted and unprogrammed only for want of an address. */
export function gatewayLacksAddress(object: JsonObject): boolean {
  const programmed = conditionOf(object, 'Programmed', 'False');
  return (
    programmed?.reason === 'AddressNotAssigned' &&
    conditionOf(object, 'Accepted', 'True') !== undefined &&
    !outdated(object, programmed.observedGeneration) &&
    !gateway(object)
  );
}

/** Only a parent writes to a route's status. */
export function route(object: JsonObject): Health | undefined {
  const orphan = listAt(object, 'spec', 'parentRefs').length + listAt(object, 'status', 'parents').length === 0;
  return orphan ? ready('has no parent') : undefined;
}

/** Once the operator is installed, its cleaned-up install plan and an upgrade that awaits approval are no faults. */
export function subscription(object: JsonObject): Health | undefined {
  const active = conditionsIn(object.status).filter(({ status }) => status === 'True');
  const installed = textAt(object, 'status', 'installedCSV');
  const fault = active.find(({ type }) => type.endsWith('Failed'));
  if (fault) return progressing(explain(fault));
  const manual = active.some(({ reason }) => reason === 'RequiresApproval');
  if (installed && (manual || installed === textAt(object, 'status', 'currentCSV')))
    return ready(`${installed} installed`);
  return active[0] && progressing(explain(active[0]));
}

/** A single node has nowhere to put replica shards, so it may stay yellow for good. */
export function elasticsearch(object: JsonObject): Health | undefined {
  const want = objectsAt(object, 'spec', 'nodeSets').reduce((sum, set) => sum + (numberAt(set, 'count') ?? 0), 0);
  const have = numberAt(object, 'status', 'availableNodes') ?? 0;
  if (textAt(object, 'status', 'phase') !== 'Ready') return undefined;
  if (have < want) return progressing(`${have}/${want} nodes`);
  return have > 1 && textAt(object, 'status', 'health') === 'yellow' ? progressing('yellow') : undefined;
}
