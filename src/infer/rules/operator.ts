import { append, groupBy, memoize } from '../../base/collections.js';
import { formatKind } from '../../model/id.js';
import type { Resource } from '../../model/resource.js';
import type { Context, RuleResult } from '../context.js';
import { edgeOf } from '../edge.js';
import { locator } from '../fields.js';
import { settingsOf, type Workload } from '../workloads/pods.js';
import { covers, type Grant, UPDATE } from '../workloads/rbac.js';

/** When more workloads than this may write a kind, they are its users. */
const MAX_OPERATORS = 25;

interface Writer {
  readonly grant: Grant;
  readonly servers: readonly Workload[];
}

export function operatorRule({ catalog, workloads, rightsOf }: Context): RuleResult {
  // Without update or patch, a workload can neither report on an object nor clear its finalizer.
  // The key is `group/namespace/name`, with an empty part for any namespace or name.
  const writers = new Map<string, Writer[]>();
  const allServers = workloads.filter(({ role }) => role === 'server');
  for (const [{ grants }, servers] of groupBy(allServers, (server) => rightsOf(server))) {
    for (const grant of grants.filter(({ verbs }) => covers(verbs, ...UPDATE))) {
      for (const group of grant.groups) {
        for (const name of grant.names.length > 0 ? grant.names : ['']) {
          append(writers, `${group}/${grant.namespace ?? ''}/${name}`, { grant, servers });
        }
      }
    }
  }

  const writersAt = memoize(
    ({ scope, plural }: { scope: string; plural: string; kind: string }): Writer[] => {
      const found = (writers.get(scope) ?? []).filter(({ grant }) =>
        covers(grant.resources, plural, `${plural}/status`, '*/status'),
      );
      return new Set(found.flatMap(({ servers }) => servers)).size > MAX_OPERATORS ? [] : found;
    },
    ({ scope, kind }) => `${kind} ${scope}`,
  );
  const valuesOf = memoize((server: Workload) => new Set(settingsOf(server).split(/[\s=]/)));

  const edges = catalog.custom.flatMap((resource: Resource) => {
    const { ref } = resource;
    const plural = catalog.plural(ref);
    const found = [...new Set(['', ref.namespace ?? ''])]
      .flatMap((namespace) => [`${ref.group}/${namespace}/`, `${ref.group}/${namespace}/${ref.name}`])
      .filter((scope) => writers.has(scope))
      .flatMap((scope) => writersAt({ scope, plural, kind: formatKind(ref) }));
    // Where a role names the status subresource, writers without it are only clients, though they may hold a finalizer.
    const status = `${plural}/status`;
    const hasStatusWriter = found.some(({ grant }) => grant.resources.includes(status));
    const reconciling = found.filter(({ grant }) => !hasStatusWriter || covers(grant.resources, status, '*/status'));
    const reconcilers = new Set(reconciling.flatMap(({ servers }) => servers));
    return [...new Set(found.flatMap(({ servers }) => servers))].map((server) => {
      // A controller that has an object's name in its args or environment may need it in order to turn ready.
      const gate = valuesOf(server).has(ref.name) ? 'exists' : 'ready';
      const locate = locator(server.resource, server.spec, 'serviceAccountName');
      const edge = edgeOf('operator', resource, server.resource, `may write ${plural}`, gate, locate);
      return reconcilers.has(server) ? edge : { ...edge, teardownOnly: true, tentative: true };
    });
  });
  return { edges };
}
