import { groupBy } from '../../base/collections.js';
import { textAt } from '../../base/json.js';
import type { Resource } from '../../model/resource.js';
import type { Catalog } from '../catalog.js';
import type { Context, Findings } from '../context.js';
import { type Link, link } from '../edge.js';
import { placeOf } from '../locate.js';
import { claimsOf } from '../references/indirect.js';

function marked(catalog: Catalog, kind: string, ...keys: string[]): Resource[] {
  return catalog
    .ofKind(kind)
    .filter(({ manifest }) => keys.some((key) => textAt(manifest, 'metadata', 'annotations', key) === 'true'));
}

export function defaultStorageClasses(catalog: Catalog): Resource[] {
  const keys = ['storageclass.kubernetes.io/is-default-class', 'storageclass.beta.kubernetes.io/is-default-class'];
  return marked(catalog, 'StorageClass.storage.k8s.io', ...keys);
}

/** Admission applies limits and defaults when an object is created, and never afterwards. */
export function policyRule({ catalog, workloads }: Context): Findings {
  const limits = groupBy(catalog.ofKind('LimitRange', 'ResourceQuota'), ({ ref }) => ref.namespace);
  const priorities = catalog
    .ofKind('PriorityClass.scheduling.k8s.io')
    .filter(({ manifest }) => manifest.globalDefault === true);
  const storage = defaultStorageClasses(catalog);
  const ingress = marked(catalog, 'IngressClass.networking.k8s.io', 'ingressclass.kubernetes.io/is-default-class');
  const after = (resource: Resource, policies: readonly Resource[] | undefined, reason: string): Link[] =>
    (policies ?? []).map((policy) =>
      link('policy', resource, policy, reason, 'ready', placeOf(policy, policy.manifest, 'kind')),
    );

  const links = [
    ...workloads.flatMap(({ resource, spec }) => [
      ...after(resource, limits.get(resource.ref.namespace), 'limits its pods'),
      ...after(resource, spec.priorityClassName ? [] : priorities, 'default priority class'),
    ]),
    ...claimsOf(catalog, workloads).flatMap(({ holder, spec }) => [
      ...after(holder, limits.get(holder.ref.namespace), 'limits its storage'),
      ...after(holder, typeof spec.storageClassName === 'string' ? [] : storage, 'default storage class'),
    ]),
    ...catalog
      .ofKind('Ingress.networking.k8s.io')
      .filter(({ manifest }) => textAt(manifest, 'spec', 'ingressClassName') === undefined)
      .flatMap((resource) => after(resource, ingress, 'default ingress class')),
  ];
  return { links };
}
