import { groupBy, memoize } from '../../base/collections.js';
import { textAt } from '../../base/json.js';
import { isKind } from '../../kube/kinds.js';
import type { Resource } from '../../model/resource.js';
import type { Context, Findings } from '../context.js';
import { link } from '../edge.js';
import { placeOf } from '../locate.js';
import { covers, type Rights } from '../workloads/rbac.js';

export function permissionsRule({ catalog, workloads, rightsOf }: Context): Findings {
  // What only leads to a CRD, such as a ConstraintTemplate, needs the very controller whose role names the kind.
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
  });

  const delegates = catalog.custom.flatMap((resource) => {
    const account = textAt(resource.manifest, 'spec', 'serviceAccountName');
    return account ? { resource, account, spec: resource.manifest.spec } : [];
  });
  const links = [...workloads, ...delegates].flatMap((user) => {
    const rights = rightsOf(user);
    const locate = placeOf(user.resource, user.spec, 'serviceAccountName');
    return [
      ...rights.bindings.map((binding) =>
        link('permissions', user.resource, binding, `rights of ${user.account}`, 'ready', locate),
      ),
      ...crdsNamedBy(rights).map((crd) =>
        link('permissions', user.resource, crd, `named in the roles of ${user.account}`, 'ready', locate),
      ),
    ];
  });
  return { links };
}
