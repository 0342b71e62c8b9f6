import { append, memoize } from '../../base/collections.js';
import { type JsonObject, objectAt, objectsAt, textAt, textsAt } from '../../base/json.js';
import { matchesSelector } from '../../kube/objects.js';
import type { Resource } from '../../model/resource.js';
import type { Catalog } from '../catalog.js';
import type { Workload } from './pods.js';

const RBAC = 'rbac.authorization.k8s.io';

/** One rule of a role, with the scope of the binding that grants it. */
export interface Grant {
  /** Absent when it holds in the whole cluster. */
  readonly namespace?: string;
  readonly groups: readonly string[];
  readonly resources: readonly string[];
  readonly verbs: readonly string[];
  /** Empty for any name. */
  readonly names: readonly string[];
}

export interface Rights {
  readonly bindings: readonly Resource[];
  readonly grants: readonly Grant[];
}

export interface AccessRequest {
  /** Any one of these is enough. */
  readonly verbs: readonly string[];
  readonly group: string;
  readonly resource: string;
  readonly namespace?: string;
  readonly name?: string;
}

export const UPDATE = ['update', 'patch'];

const EDITOR = [{ apiGroups: ['', 'apps', 'batch'], resources: ['*'], verbs: ['*'] }];

/** Roughly what the roles that every cluster has allow. */
const STANDARD_ROLES: ReadonlyMap<string, readonly JsonObject[]> = new Map([
  ['cluster-admin', [{ apiGroups: ['*'], resources: ['*'], verbs: ['*'] }]],
  ['admin', EDITOR],
  ['edit', EDITOR],
]);

export function covers(listed: readonly string[], ...wanted: readonly string[]): boolean {
  return listed.some((item) => item === '*' || wanted.includes(item));
}

export function allows(grant: Grant, { verbs, group, resource, namespace, name }: AccessRequest): boolean {
  return (
    (grant.namespace === undefined || grant.namespace === namespace) &&
    covers(grant.verbs, ...verbs) &&
    covers(grant.groups, group) &&
    covers(grant.resources, resource) &&
    (grant.names.length === 0 || (name !== undefined && grant.names.includes(name)))
  );
}

export function accessTo(catalog: Catalog, { ref }: Resource, verbs: readonly string[]): AccessRequest {
  return { verbs, group: ref.group, resource: catalog.plural(ref), namespace: ref.namespace, name: ref.name };
}

/** The ClusterRoles of the input whose rules the cluster copies into `role`. */
export function aggregatedInto(catalog: Catalog, role: Resource): Resource[] {
  const selectors = objectsAt(role.manifest, 'aggregationRule', 'clusterRoleSelectors');
  if (selectors.length === 0) return [];
  const isSelected = ({ manifest }: Resource): boolean =>
    selectors.some((selector) => matchesSelector(selector, objectAt(manifest, 'metadata', 'labels')));
  return catalog.ofKind(`ClusterRole.${RBAC}`).filter(isSelected);
}

/** Finds what the input's bindings give to a ServiceAccount. Workloads that share one get the same object. */
export function rightsFinder(catalog: Catalog): (user: Pick<Workload, 'resource' | 'account'>) => Rights {
  const bySubject = new Map<string, Resource[]>();
  for (const binding of catalog.ofKind(`ClusterRoleBinding.${RBAC}`, `RoleBinding.${RBAC}`)) {
    for (const subject of objectsAt(binding.manifest, 'subjects')) {
      const name = textAt(subject, 'name') ?? '';
      const namespace = textAt(subject, 'namespace') || binding.ref.namespace;
      const user = subject.kind === 'ServiceAccount' ? `system:serviceaccount:${namespace}:${name}` : name;
      append(bySubject, user, binding);
    }
  }

  const rulesOf = memoize((role: Resource) => {
    const parts = new Set([role]);
    for (const part of parts) for (const other of aggregatedInto(catalog, part)) parts.add(other);
    return [...parts].flatMap(({ manifest }) => objectsAt(manifest, 'rules'));
  });
  const grantsOf = memoize(({ manifest, ref }: Resource): Grant[] => {
    const name = textAt(manifest, 'roleRef', 'name') ?? '';
    const local = textAt(manifest, 'roleRef', 'kind') === 'Role';
    const role = local
      ? catalog.find(`Role.${RBAC}`, ref.namespace, name)
      : catalog.find(`ClusterRole.${RBAC}`, undefined, name);
    const rules = role ? rulesOf(role) : (!local && STANDARD_ROLES.get(name)) || [];
    return rules.map((rule) => ({
      namespace: ref.namespace,
      groups: textsAt(rule, 'apiGroups'),
      resources: textsAt(rule, 'resources'),
      verbs: textsAt(rule, 'verbs'),
      names: textsAt(rule, 'resourceNames'),
    }));
  });

  return memoize(
    ({ resource: { ref }, account }) => {
      const subjects = [
        `system:serviceaccount:${ref.namespace}:${account}`,
        `system:serviceaccounts:${ref.namespace}`,
        'system:serviceaccounts',
      ];
      const bindings = [...new Set(subjects.flatMap((subject) => bySubject.get(subject) ?? []))];
      return { bindings, grants: bindings.flatMap((binding) => grantsOf(binding)) };
    },
    ({ resource, account }) => `${resource.ref.namespace}/${account}`,
  );
}
