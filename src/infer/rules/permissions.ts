import { groupBy, memoize } from '../../base/collections.js';
import { textAt } from '../../base/json.js';
import { isKind } from '../../kube/kinds.js';
import type { Resource } from '../../model/resource.js';
import type { Context, RuleResult } from '../context.js';
import { edgeOf } from '../edge.js';
import { locator } from '../locate.js';
import { covers, type Rights } from '../workloads/rbac.js';

export function permissionsRule({ catalog, workloads, rightsOf }: Context): RuleResult {
  // Only CRDs count: a ConstraintTemplate or the like needs the very controller whose role names its kind.
  const crds = groupBy(
    [...catalog.definitions.values()]
      .flat()
      .filter(({ definer }) => isKind(definer.ref, 'CustomResourceDefinition.apiextensions.k8s.io')),
    ({ group }) => group,
  );
  const crdsNamedBy = memoize(({ grants }: Rights): Resource[] => {
    const named = grants.flatMap(({ groups, resources }) => {
      const plurals = resources.map((resource) => resource.split('/')[0] ?? '');
      return groups.flatMap((group) => crds.get(group) ?? []).filter(({ plural }) => covers(plurals, plural));
    });
    return [...new Set(named.map(({ definer }) => definer))];
  }); // A controller may act for a custom resource as the ServiceAccount that it names.
  const accountUsers = catalog.custom.flatMap((resource) => {
    const account = textAt(resource.manifest, 'spec', 'serviceAccountName');
    return account ? { resource, account, spec: resource.manifest.spec } : [];
  });
  const edges = [...workloads, ...accountUsers].flatMap((user) => {
    const rights = rightsOf(user);
    const locate = locator(user.resource, user.spec, 'serviceAccountName');
    return [
      ...rights.bindings.map((binding) =>
        edgeOf('permissions', user.resource, binding, `rights of ${user.account}`, 'ready', locate),
      ),
      ...crdsNamedBy(rights).map((crd) =>
        edgeOf('permissions', user.resource, crd, `named in the roles of ${user.account}`, 'ready', locate),
      ),
    ];
  });
  return { edges };
}
