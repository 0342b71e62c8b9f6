import { textAt, valueAt } from '../../base/json.js';
import type { Resource } from '../../model/resource.js';
import type { Context, Findings } from '../context.js';
import { type Link, link } from '../edge.js';
import { callFinder } from '../workloads/calls.js';
import { servicesNamed } from '../workloads/hosts.js';
import { settingsOf, type Workload } from '../workloads/pods.js';

const FORMS_CLUSTER = /\b(init|initiate|bootstrap|unseal|join)\b|--cluster create/;

export function serviceRule(context: Context): Findings {
  const { catalog, workloads, products, backendsOf, isCut } = context;
  if (workloads.length === 0) return { links: [] };
  const callsOf = callFinder(context);

  const aliased = (service: Resource): Resource | undefined => {
    const host = textAt(service.manifest, 'spec', 'externalName');
    const ids = host ? servicesNamed(host, undefined) : [];
    return ids.map(({ id }) => catalog.byId.get(id)).find(Boolean);
  };

  const links = workloads.flatMap((workload) => {
    const caller = workload.resource;
    const seen = new Set<string>();
    return callsOf(workload).flatMap(({ service: id, reason, locate }): Link[] => {
      if (seen.has(id) || isCut(caller.id, id)) return [];
      seen.add(id);
      const named = catalog.byId.get(id);
      if (!named) {
        const product = products.get(id);
        return product ? [link('service', caller, product.producer, reason, product.gate, locate)] : [];
      }
      const service = aliased(named) ?? named;
      const backends = backendsOf(service);
      const gate = formsCluster(workload, service) ? 'exists' : 'ready';
      return [
        // A LoadBalancer's address is of no use to a caller inside the cluster.
        ...[...new Set([named, service])].map((one) => link('service', caller, one, reason, 'exists', locate)),
        ...(backends.includes(caller) ? [] : backends).map((backend) =>
          link('service', caller, backend, reason, gate, locate),
        ),
      ];
    });
  });
  return { links };
}

/** Some databases turn ready only once a Job has joined their pods, which it reaches while they are not ready. */
function formsCluster(workload: Workload, { manifest }: Resource): boolean {
  return (
    workload.role === 'task' &&
    valueAt(manifest, 'spec', 'publishNotReadyAddresses') === true &&
    FORMS_CLUSTER.test(settingsOf(workload))
  );
}
