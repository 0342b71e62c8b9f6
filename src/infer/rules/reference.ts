import { builtinKind } from '../../kube/kinds.js';
import type { Gate } from '../../model/dependency.js';
import { formatKind } from '../../model/id.js';
import type { Resource } from '../../model/resource.js';
import type { Context, Findings } from '../context.js';
import { link } from '../edge.js';

/** Built-in kinds, besides workloads, whose health can depend on what refers to them. */
const LIVELY = [
  'PersistentVolumeClaim',
  'PersistentVolume',
  'Service',
  'Ingress.networking.k8s.io',
  'ResourceClaim.resource.k8s.io',
];

export function referenceRule({ catalog, references, workloads }: Context): Findings {
  const podMakers = new Set(workloads.map(({ resource }) => resource));
  // A custom resource may be reconciled only once its referrer exists, as in Cluster API.
  const gateOf = (target: Resource): Gate =>
    podMakers.has(target) || !builtinKind(target.ref) || LIVELY.includes(formatKind(target.ref)) ? 'exists' : 'ready';

  const links = references.flatMap(({ holder, target: id, reason, optional, locate }) => {
    const target = catalog.byId.get(id);
    if (!target) return [];
    const edge = link('reference', holder, target, reason, gateOf(target), locate);
    // What names a workload may well be something that the workload needs, such as a Secret's restart list.
    return optional && podMakers.has(target) ? { ...edge, tentative: true } : edge;
  });
  return { links };
}
