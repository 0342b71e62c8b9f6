import { groupBy } from '../../base/collections.js';
import { textAt } from '../../base/json.js';
import type { Resource } from '../../model/resource.js';
import type { Catalog } from '../catalog.js';
import type { Context, RuleResult } from '../context.js';
import { edgeOf, type ProposedEdge } from '../edge.js';
import { locator } from '../fields.js';
import { claimsOf } from '../references/indirect.js';

function defaultClasses(catalog: Catalog, kind: string, ...keys: string[]): Resource[] {
  return catalog
    .ofKind(kind)
    .filter(({ manifest }) => keys.some((key) => textAt(manifest, 'metadata', 'annotations', key) === 'true'));
}

export function defaultStorageClasses(catalog: Catalog): Resource[] {
  const keys = ['storageclass.kubernetes.io/is-default-class', 'storageclass.beta.kubernetes.io/is-default-class'];
  return defaultClasses(catalog, 'StorageClass.storage.k8s.io', ...keys);
}

/** Admission applies limits and defaults when an object is created, and never afterwards. */
export function policyRule({ catalog, workloads }: Context): RuleResult {
  const limits = groupBy(catalog.ofKind('LimitRange', 'ResourceQuota'), ({ ref }) => ref.namespace);
  const priorities = catalog
    .ofKind('PriorityClass.scheduling.k8s.io')
    .filter(({ manifest }) => manifest.globalDefault === true);
  const storage = defaultStorageClasses(catalog);
  const ingressMark = 'ingressclass.kubernetes.io/is-default-class';
  const ingress = defaultClasses(catalog, 'IngressClass.networking.k8s.io', ingressMark);
  const after = (resource: Resource, policies: readonly Resource[] | undefined, reason: string): ProposedEdge[] =>
    (policies ?? []).map((policy) =>
      edgeOf('policy', resource, policy, reason, 'ready', locator(policy, policy.manifest, 'kind')),
    );

  const edges = [
    ...workloads.flatMap(({ resource, spec }) => [
      ...after(resource, limits.get(resource.ref.namespace), 'limits its pods'),
      ...after(resource, spec.priorityClassName ? [] : priorities, 'default priority class'),
    ]),
    ...claimsOf(catalog, workloads).flatMap(({ referrer, spec }) => [
      ...after(referrer, limits.get(referrer.ref.namespace), 'limits its storage'),
      ...after(referrer, typeof spec.storageClassName === 'string' ? [] : storage, 'default storage class'),
    ]),
    ...catalog
      .ofKind('Ingress.networking.k8s.io')
      .filter(({ manifest }) => textAt(manifest, 'spec', 'ingressClassName') === undefined)
      .flatMap((resource) => after(resource, ingress, 'default ingress class')),
  ];
  return { edges };
}
