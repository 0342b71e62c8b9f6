import { groupBy, memoize } from '../../base/collections.js';
import { textAt } from '../../base/json.js';
import type { Resource } from '../../model/resource.js';
import type { Context, RuleResult } from '../context.js';
import { edgeOf, type ProposedEdge } from '../edge.js';
import { locator } from '../fields.js';
import { covers, type Rights } from '../workloads/rbac.js';

export function permissionsRule({ catalog, workloads, rightsOf }: Context): RuleResult {
  // Only CRDs count: a ConstraintTemplate or the like needs the very controller whose role names its kind.
  const crds = groupBy(catalog.crds, ({ group }) => group);
  const crdsNamedBy = memoize(({ grants }: Rights): Resource[] => {
    const named = grants.flatMap(({ groups, resources }) => {
      const plurals = resources.map((resource) => resource.split('/')[0] ?? '');
      return groups.flatMap((group) => crds.get(group) ?? []).filter(({ plural }) => covers(plurals, plural));
    });
    return [...new Set(named.map(({ definer }) => definer))];
  });
  // A controller may act for a custom resource as the ServiceAccount that it names.
  const accountUsers = catalog.custom.flatMap((resource) => {
    const account = textAt(resource.manifest, 'spec', 'serviceAccountName');
    return account ? { resource, account, spec: resource.manifest.spec } : [];
  });
  const edges = [...workloads, ...accountUsers].flatMap((user) => {
    const rights = rightsOf(user);
    const locate = locator(user.resource, user.spec, 'serviceAccountName');
    const after = (needed: readonly Resource[], reason: string): ProposedEdge[] =>
      needed.map((object) =>
        edgeOf('permissions', user.resource, object, `${reason} ${user.account}`, 'ready', locate),
      );
    return [...after(rights.bindings, 'rights of'), ...after(crdsNamedBy(rights), 'named in the roles of')];
  });
  return { edges };
}
