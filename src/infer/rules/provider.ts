import { reachable } from '../../../graph/reach.js';
import { memoize } from '../../base/collections.js';
import { textAt } from '../../base/json.js';
import type { Directives } from '../../model/directives.js';
import type { Resource } from '../../model/resource.js';
import type { Context, Findings } from '../context.js';
import { type Link, link, needsOf } from '../edge.js';
import { namesAt } from '../fields.js';
import { placeOf } from '../locate.js';
import { claimsOf } from '../references/indirect.js';
import { settingsOf } from '../workloads/pods.js';
import { allows } from '../workloads/rbac.js';
import { defaultStorageClasses } from './policy.js';

/** Parts of a provisioner's name that do not tell one from another. */
const GENERIC =
  /^(csi|io|com|org|net|dev|k8s|k8s-sigs|x-k8s|kubernetes|storage|driver|provisioner|cluster|local|aws|azure|gke)$/;

export function providerRule(context: Context, earlier: readonly Link[]): Findings {
  const { catalog, workloads, backendsOf } = context;
  const marked = (facility: Directives['provides'][number], users: readonly Resource[]): Link[] => {
    const providers = catalog.resources.filter(({ directives }) => directives.provides.includes(facility));
    if (providers.length === 0) return [];
    const own = reachable(
      providers.map(({ id }) => id),
      earlier,
      'prerequisites',
    );
    return users
      .filter(({ id }) => !own.has(id))
      .flatMap((user) =>
        providers.map((provider) =>
          link(
            'provider',
            user,
            provider,
            `provides the ${facility}`,
            'ready',
            placeOf(provider, provider.manifest.metadata, 'annotations', 'kplan.dev/provides'),
          ),
        ),
      );
  };
  // Pods on the host's network need no pod network, and often are what sets it up.
  const networked = workloads.filter(({ spec }) => spec.hostNetwork !== true).map(({ resource }) => resource);
  const balanced = catalog
    .ofKind('Service')
    .filter(({ manifest }) => textAt(manifest, 'spec', 'type') === 'LoadBalancer')
    .filter((service) => !backendsOf(service).some(({ directives }) => directives.provides.includes('load-balancer')));
  return {
    links: [...marked('network', networked), ...marked('load-balancer', balanced), ...storageLinks(context, earlier)],
  };
}

function storageLinks(context: Context, earlier: readonly Link[]): Link[] {
  const { catalog, workloads } = context;
  const claims = claimsOf(catalog, workloads);
  if (claims.length === 0 || !catalog.byKind.has('StorageClass.storage.k8s.io')) return [];
  const defaults = defaultStorageClasses(catalog);
  const needs = needsOf(earlier);
  const providersOf = memoize((provisioner: string) => {
    const providers = provisionersOf(context, provisioner);
    return { providers, own: needs.of(providers.map(({ id }) => id)) };
  });

  return claims.flatMap(({ holder, spec }) => {
    const name = textAt(spec, 'storageClassName');
    const classes = name === undefined ? defaults : [catalog.find('StorageClass.storage.k8s.io', undefined, name)];
    return classes.flatMap((storageClass) => {
      const provisioner = textAt(storageClass?.manifest, 'provisioner');
      if (!provisioner || provisioner.startsWith('kubernetes.io/')) return [];
      const { providers, own } = providersOf(provisioner);
      return own.has(holder.id)
        ? []
        : providers.map((provider) =>
            link(
              'provider',
              holder,
              provider,
              `runs ${provisioner}`,
              'ready',
              placeOf(holder, spec, 'storageClassName'),
            ),
          );
    });
  });
}

/** The servers that are told a provisioner's name, and those that may create volumes and are called after it. */
function provisionersOf({ workloads, rightsOf }: Context, provisioner: string): Resource[] {
  const marks = provisioner.split(/[./]/).filter((part) => part.length > 2 && !GENERIC.test(part));
  const access = { verbs: ['create'], group: '', resource: 'persistentvolumes' };
  return workloads
    .filter((workload) => {
      if (workload.role !== 'server') return false;
      const told = [settingsOf(workload), ...namesAt(workload.spec, 'volumes.hostPath.path')]
        .join('\n')
        .includes(provisioner);
      if (told && /[./]/.test(provisioner)) return true;
      if (!rightsOf(workload).grants.some((grant) => allows(grant, access))) return false;
      const names = [workload.resource.ref.name, ...namesAt(workload.spec, 'containers.image')].join('\n');
      return told || marks.some((mark) => names.includes(mark));
    })
    .map(({ resource }) => resource);
}
