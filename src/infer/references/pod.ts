import { type Json, objectsAt, textAt, valueAt } from '../../base/json.js';
import { parseKind } from '../../model/id.js';
import type { Catalog } from '../catalog.js';
import { valuesAt } from '../fields.js';
import { type Locate, placeOf } from '../places.js';
import type { Workload } from '../workloads.js';
import { type Reference, targetId } from './reference.js';

/** The path of the object that holds the name, the name's key, and the kind that it names. */
type Field = readonly [path: string, key: string, kind: string, optional?: 'optional'];

const ENV: readonly Field[] = [
  ['valueFrom.configMapKeyRef', 'name', 'ConfigMap'],
  ['valueFrom.secretKeyRef', 'name', 'Secret'],
];

const ENV_FROM: readonly Field[] = [
  ['configMapRef', 'name', 'ConfigMap'],
  ['secretRef', 'name', 'Secret'],
];

const VOLUME: readonly Field[] = [
  ['configMap', 'name', 'ConfigMap'],
  ['secret', 'secretName', 'Secret'],
  ['projected.sources.configMap', 'name', 'ConfigMap'],
  ['projected.sources.secret', 'name', 'Secret'],
  ['projected.sources.clusterTrustBundle', 'name', 'ClusterTrustBundle.certificates.k8s.io'],
  ['persistentVolumeClaim', 'claimName', 'PersistentVolumeClaim'],
  ['ephemeral.volumeClaimTemplate.spec', 'storageClassName', 'StorageClass.storage.k8s.io'],
  ['csi', 'driver', 'CSIDriver.storage.k8s.io', 'optional'],
  ['csi.nodePublishSecretRef', 'name', 'Secret'],
  ['csi.volumeAttributes', 'secretProviderClass', 'SecretProviderClass.secrets-store.csi.x-k8s.io'],
  ['azureFile', 'secretName', 'Secret'],
  ['cephfs.secretRef', 'name', 'Secret'],
  ['cinder.secretRef', 'name', 'Secret'],
  ['flexVolume.secretRef', 'name', 'Secret'],
  ['iscsi.secretRef', 'name', 'Secret'],
  ['rbd.secretRef', 'name', 'Secret'],
  ['scaleIO.secretRef', 'name', 'Secret'],
  ['storageos.secretRef', 'name', 'Secret'],
  ['glusterfs', 'endpoints', 'Endpoints'],
];

const SPEC: Readonly<Record<string, Field>> = {
  'pull Secret': ['imagePullSecrets', 'name', 'Secret'],
  'priority class': ['', 'priorityClassName', 'PriorityClass.scheduling.k8s.io'],
  'runtime class': ['', 'runtimeClassName', 'RuntimeClass.node.k8s.io'],
  'resource claim': ['resourceClaims', 'resourceClaimName', 'ResourceClaim.resource.k8s.io'],
  'resource claim template': ['resourceClaims', 'resourceClaimTemplateName', 'ResourceClaimTemplate.resource.k8s.io'],
};

export function podReferences(
  catalog: Catalog,
  { resource: holder, spec, containers, account }: Workload,
): Reference[] {
  const references: Reference[] = [];
  const add = (kind: string, name: string, reason: string, optional: boolean, locate: Locate): void => {
    const target = targetId(catalog, holder, { ...parseKind(kind), name });
    // A cluster-scoped holder does not say in which namespace its pods will run.
    references.push({ holder, target, reason, locate, optional: optional || !holder.ref.namespace, byPod: true });
  };
  const read = (root: Json, fields: readonly Field[], reason: string): void => {
    for (const [path, key, kind, optional] of fields) {
      for (const parent of path ? valuesAt(root, path) : [root]) {
        const name = textAt(parent, key);
        if (name)
          add(
            kind,
            name,
            reason,
            optional !== undefined || valueAt(parent, 'optional') === true,
            placeOf(holder, parent, key),
          );
      }
    }
  };

  add('ServiceAccount', account, 'service account', false, placeOf(holder, spec, 'serviceAccountName'));
  for (const container of containers) {
    for (const variable of objectsAt(container, 'env')) read(variable, ENV, `env ${textAt(variable, 'name') ?? ''}`);
    for (const source of objectsAt(container, 'envFrom')) read(source, ENV_FROM, 'envFrom');
  }
  for (const volume of objectsAt(spec, 'volumes')) read(volume, VOLUME, `volume ${textAt(volume, 'name') ?? ''}`);
  for (const [reason, field] of Object.entries(SPEC)) read(spec, [field], reason);
  return references;
}
