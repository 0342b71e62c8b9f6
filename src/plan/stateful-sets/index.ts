import pMap from 'p-map';
import { memoize } from '../../base/collections.js';
import { unlessForbidden } from '../../kube/api-error.js';
import { isKind } from '../../kube/kinds.js';
import { refAt } from '../../kube/objects.js';
import type { Collection } from '../../model/cluster.js';
import type { Link } from '../../model/plan.js';
import type { Decision } from '../decision.js';
import type { Planning } from '../planning.js';
import { growClaims } from './claims.js';
import { deleteStuckPods } from './stuck-pods.js';

/** Adds the steps that a StatefulSet's controller leaves undone. Their claims and pods never enter the record. */
export async function withStatefulSetSteps(decisions: readonly Decision[], planning: Planning): Promise<Decision[]> {
  const list = memoize(
    (collection: Collection) => unlessForbidden(planning.cluster.list(collection), undefined),
    ({ kind, namespace }) => `${kind} ${namespace}`,
  );
  const expand = async (set: Decision): Promise<Decision[]> => {
    const { resource, address, phase, task } = set;
    const isApplied = task && phase === 'apply' && planning.byId.get(resource)?.directives.mode === 'apply';
    if (!isApplied || !isKind(refAt(address), 'StatefulSet.apps')) return [set];
    const [claims, pods] = await Promise.all([
      growClaims(set, decisions, list, planning),
      deleteStuckPods(set, list, planning),
    ]);
    const after = claims.map(
      ({ resource: step }): Link => ({
        step,
        rule: 'stateful-set',
        reason: 'its claim',
        strength: 'required',
        gate: 'ready',
      }),
    );
    return [...claims, { ...set, after }, ...pods];
  };
  if (!decisions.some(({ address }) => address.kind === 'StatefulSet')) return [...decisions];
  return (await pMap(decisions, expand, { concurrency: 8 })).flat();
}
