import { append, groupBy, memoize } from '../../base/collections.js';
import { formatKind } from '../../model/id.js';
import type { Resource } from '../../model/resource.js';
import type { Context, Findings } from '../context.js';
import { link } from '../edge.js';
import { placeOf } from '../locate.js';
import { settingsOf, type Workload } from '../workloads/pods.js';
import { covers, type Grant, UPDATE } from '../workloads/rbac.js';

/** When more workloads than this may write a kind, they are its users. */
const MAX_OPERATORS = 25;

interface Writer {
  readonly grant: Grant;
  readonly servers: readonly Workload[];
}

export function operatorRule({ catalog, workloads, rightsOf }: Context): Findings {
  // Without update or patch, a workload can neither report on an object nor clear its finalizer.
  const writers = new Map<string, Writer[]>();
  const running = workloads.filter(({ role }) => role === 'server');
  for (const [{ grants }, servers] of groupBy(running, (server) => rightsOf(server))) {
    for (const grant of grants.filter(({ verbs }) => covers(verbs, ...UPDATE))) {
      for (const group of grant.groups) {
        for (const name of grant.names.length > 0 ? grant.names : ['']) {
          append(writers, `${group}/${grant.namespace ?? ''}/${name}`, { grant, servers });
        }
      }
    }
  }

  const writersAt = memoize(
    ({ place, plural }: { place: string; plural: string; kind: string }): Writer[] => {
      const found = (writers.get(place) ?? []).filter(({ grant }) =>
        covers(grant.resources, plural, `${plural}/status`, '*/status'),
      );
      return new Set(found.flatMap(({ servers }) => servers)).size > MAX_OPERATORS ? [] : found;
    },
    ({ place, kind }) => `${kind} ${place}`,
  );
  const valuesOf = memoize((server: Workload) => new Set(settingsOf(server).split(/[\s=]/)));

  const links = catalog.custom.flatMap((resource: Resource) => {
    const { ref } = resource;
    const plural = catalog.plural(ref);
    const found = [...new Set(['', ref.namespace ?? ''])]
      .flatMap((namespace) => [`${ref.group}/${namespace}/`, `${ref.group}/${namespace}/${ref.name}`])
      .filter((place) => writers.has(place))
      .flatMap((place) => writersAt({ place, plural, kind: formatKind(ref) }));
    // Where a role singles out the status, those that cannot write it are clients. They may still hold a finalizer.
    const status = `${plural}/status`;
    const reported = found.some(({ grant }) => grant.resources.includes(status));
    const reconcilers = new Set(
      found
        .filter(({ grant }) => !reported || covers(grant.resources, status, '*/status'))
        .flatMap(({ servers }) => servers),
    );
    return [...new Set(found.flatMap(({ servers }) => servers))].map((server) => {
      // A controller that is told the name of an object may need it in order to turn ready.
      const gate = valuesOf(server).has(ref.name) ? 'exists' : 'ready';
      const edge = link(
        'operator',
        resource,
        server.resource,
        `may write ${plural}`,
        gate,
        placeOf(server.resource, server.spec, 'serviceAccountName'),
      );
      return reconcilers.has(server) ? edge : { ...edge, teardownOnly: true, tentative: true };
    });
  });
  return { links };
}
