import { groupBy } from '../../base/collections.js';
import { isObject, type JsonObject, objectAt, textAt } from '../../base/json.js';
import { factsOf } from '../../ecosystems/index.js';
import { parseId } from '../../model/id.js';
import type { Resource } from '../../model/resource.js';
import type { Catalog } from '../catalog.js';
import { type Locate, locator, valuesAt } from '../fields.js';
import type { Workload } from '../workloads/pods.js';
import { aggregatedInto } from '../workloads/rbac.js';
import type { Reference, TargetReader } from './reference.js';

/** A larger pool of volumes says nothing about which one a claim will get. */
const MAX_POOL = 32;

/** The spec of a volume claim that exists because of `referrer`. */
type Claim = { referrer: Resource; spec: JsonObject };

export function claimsOf(catalog: Catalog, workloads: readonly Workload[]): Claim[] {
  const at = (referrer: Resource, path: string, root = referrer.manifest): Claim[] =>
    valuesAt(root, path).flatMap((spec) => (isObject(spec) ? { referrer, spec } : []));
  const templated = [...catalog.ofKind('StatefulSet.apps'), ...catalog.custom];
  return [
    ...catalog.ofKind('PersistentVolumeClaim').flatMap((claim) => at(claim, 'spec')),
    ...templated.flatMap((referrer) => at(referrer, 'spec.volumeClaimTemplates.spec')),
    ...workloads.flatMap(({ resource, spec }) => at(resource, 'volumes.ephemeral.volumeClaimTemplate.spec', spec)),
  ];
}

function optional(referrer: Resource, target: string, reason: string, locate: Locate | undefined): Reference {
  return { referrer, target, reason, locate, optional: true };
}

/** A claim follows the volumes that it could bind to: the one reserved for it, or the free ones of its class. */
export function volumeReferences(catalog: Catalog, workloads: readonly Workload[]): Reference[] {
  const pools = groupBy(catalog.ofKind('PersistentVolume'), ({ manifest }) => {
    const claim = objectAt(manifest, 'spec', 'claimRef');
    if (claim.name) return `PersistentVolumeClaim/${textAt(claim, 'namespace')}/${textAt(claim, 'name')}`;
    return textAt(manifest, 'spec', 'storageClassName') ?? '';
  });
  return claimsOf(catalog, workloads).flatMap(({ referrer, spec }) => {
    const className = textAt(spec, 'storageClassName');
    const pool = pools.get(referrer.id) ?? (className === undefined ? [] : (pools.get(className) ?? []));
    if (spec.volumeName || pool.length > MAX_POOL) return [];
    return pool.map((volume) =>
      optional(referrer, volume.id, 'volume to bind', locator(referrer, spec, 'storageClassName')),
    );
  });
}

export function aggregationReferences(catalog: Catalog): Reference[] {
  return catalog.ofKind('ClusterRole.rbac.authorization.k8s.io').flatMap((role) => {
    const locate = locator(role, role.manifest, 'aggregationRule');
    return aggregatedInto(catalog, role).map((part) => optional(role, part.id, 'aggregated rules', locate));
  });
}

/** The binding names the parameter, and its policy the kind. */
export function parameterReferences(catalog: Catalog, readTarget: TargetReader): Reference[] {
  return ['Validating', 'Mutating'].flatMap((type) =>
    catalog.ofKind(`${type}AdmissionPolicyBinding.admissionregistration.k8s.io`).flatMap((binding) => {
      const spec = objectAt(binding.manifest, 'spec');
      const name = textAt(spec, 'policyName') ?? '';
      const policy = catalog.find(`${type}AdmissionPolicy.admissionregistration.k8s.io`, undefined, name);
      const target = readTarget(binding, {
        ...objectAt(policy?.manifest, 'spec', 'paramKind'),
        ...objectAt(spec, 'paramRef'),
      });
      return target ? optional(binding, target, 'parameters', locator(binding, spec, 'paramRef')) : [];
    }),
  );
}

/** A reference into another namespace follows the object there that permits it, such as a ReferenceGrant. */
export function grantReferences(catalog: Catalog, references: readonly Reference[]): Reference[] {
  const grants = groupBy(
    catalog.custom.flatMap((grant) => factsOf(grant.ref, 'permitsReference').map((permits) => ({ grant, permits }))),
    ({ grant }) => grant.ref.namespace,
  );
  if (grants.size === 0) return [];
  return references.flatMap(({ referrer, target, locate }) => {
    const ref = parseId(target);
    if (ref.namespace === referrer.ref.namespace) return [];
    return (grants.get(ref.namespace) ?? [])
      .filter(({ grant, permits }) => permits(grant.manifest, referrer.ref, ref))
      .map(({ grant }) => optional(referrer, grant.id, `lets it use ${ref.kind}/${ref.name}`, locate));
  });
}
