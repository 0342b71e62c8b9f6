import { textAt, valueAt } from '../../base/json.js';
import type { Resource } from '../../model/resource.js';
import type { Context, RuleResult } from '../context.js';
import { edgeOf, type ProposedEdge } from '../edge.js';
import { callFinder } from '../workloads/calls.js';
import { servicesNamed } from '../workloads/hosts.js';
import { settingsOf, type Workload } from '../workloads/pods.js';

const FORMS_CLUSTER = /\b(init|initiate|bootstrap|unseal|join)\b|--cluster create/;

export function serviceRule(context: Context): RuleResult {
  const { catalog, workloads, products, backendsOf, isExcluded } = context;
  if (workloads.length === 0) return { edges: [] };
  const callsOf = callFinder(context);

  const aliased = (service: Resource): Resource | undefined => {
    const host = textAt(service.manifest, 'spec', 'externalName');
    const ids = host ? servicesNamed(host, undefined) : [];
    return ids.map(({ id }) => catalog.byId.get(id)).find(Boolean);
  };

  const edges = workloads.flatMap((workload) => {
    const caller = workload.resource;
    const seen = new Set<string>();
    return callsOf(workload).flatMap(({ service: id, reason, locate }): ProposedEdge[] => {
      if (seen.has(id) || isExcluded(caller.id, id)) return [];
      seen.add(id);
      const named = catalog.byId.get(id);
      if (!named) {
        const product = products.get(id);
        return product ? [edgeOf('service', caller, product.producer, reason, product.gate, locate)] : [];
      }
      const service = aliased(named) ?? named;
      const backends = backendsOf(service);
      const gate = formsCluster(workload, service) ? 'exists' : 'ready';
      return [
        // A LoadBalancer's address is of no use to a caller inside the cluster.
        ...[...new Set([named, service])].map((target) => edgeOf('service', caller, target, reason, 'exists', locate)),
        ...(backends.includes(caller) ? [] : backends).map((backend) =>
          edgeOf('service', caller, backend, reason, gate, locate),
        ),
      ];
    });
  });
  return { edges };
}

/** Some databases turn ready only once a Job has joined their pods, which it reaches while they are not ready. */
function formsCluster(workload: Workload, { manifest }: Resource): boolean {
  return (
    workload.role === 'task' &&
    valueAt(manifest, 'spec', 'publishNotReadyAddresses') === true &&
    FORMS_CLUSTER.test(settingsOf(workload))
  );
}
