import { type Json, objectsAt, textAt, valueAt } from '../../base/json.js';
import type { PodField } from '../../ecosystems/format.js';
import { fromEcosystems } from '../../ecosystems/index.js';
import { parseKind } from '../../model/id.js';
import type { Catalog } from '../catalog.js';
import { fieldsAt, type Locate, locator } from '../fields.js';
import type { Workload } from '../workloads/pods.js';
import { type Reference, targetId } from './reference.js';

const ENV: readonly PodField[] = [
  { path: 'valueFrom.configMapKeyRef.name', kind: 'ConfigMap' },
  { path: 'valueFrom.secretKeyRef.name', kind: 'Secret' },
];

const ENV_FROM: readonly PodField[] = [
  { path: 'configMapRef.name', kind: 'ConfigMap' },
  { path: 'secretRef.name', kind: 'Secret' },
];

const SECRET_REF_VOLUMES = ['cephfs', 'cinder', 'flexVolume', 'iscsi', 'rbd', 'scaleIO', 'storageos'];
const VOLUME: readonly PodField[] = [
  { path: 'configMap.name', kind: 'ConfigMap' },
  { path: 'secret.secretName', kind: 'Secret' },
  { path: 'projected.sources.configMap.name', kind: 'ConfigMap' },
  { path: 'projected.sources.secret.name', kind: 'Secret' },
  { path: 'projected.sources.clusterTrustBundle.name', kind: 'ClusterTrustBundle.certificates.k8s.io' },
  { path: 'persistentVolumeClaim.claimName', kind: 'PersistentVolumeClaim' },
  { path: 'ephemeral.volumeClaimTemplate.spec.storageClassName', kind: 'StorageClass.storage.k8s.io' },
  { path: 'csi.driver', kind: 'CSIDriver.storage.k8s.io', optional: true },
  { path: 'csi.nodePublishSecretRef.name', kind: 'Secret' },
  { path: 'azureFile.secretName', kind: 'Secret' },
  ...SECRET_REF_VOLUMES.map((type) => ({ path: `${type}.secretRef.name`, kind: 'Secret' })),
  { path: 'glusterfs.endpoints', kind: 'Endpoints' },
];

const SPEC: Readonly<Record<string, PodField>> = {
  'pull Secret': { path: 'imagePullSecrets.name', kind: 'Secret' },
  'priority class': { path: 'priorityClassName', kind: 'PriorityClass.scheduling.k8s.io' },
  'runtime class': { path: 'runtimeClassName', kind: 'RuntimeClass.node.k8s.io' },
  'resource claim': { path: 'resourceClaims.resourceClaimName', kind: 'ResourceClaim.resource.k8s.io' },
  'resource claim template': {
    path: 'resourceClaims.resourceClaimTemplateName',
    kind: 'ResourceClaimTemplate.resource.k8s.io',
  },
};

export function podReferences(
  catalog: Catalog,
  { resource: referrer, spec, containers, account }: Workload,
): Reference[] {
  const volumeFields = [...VOLUME, ...fromEcosystems(({ volumeReferences }) => volumeReferences)];
  const references: Reference[] = [];
  const add = (kind: string, name: string, reason: string, optional: boolean, locate: Locate): void => {
    const target = targetId(catalog, referrer, { ...parseKind(kind), name });
    // A cluster-scoped referrer does not say in which namespace its pods will run.
    references.push({ referrer, target, reason, locate, optional: optional || !referrer.ref.namespace, byPod: true });
  };
  const read = (root: Json, fields: readonly PodField[], reason: string): void => {
    for (const { path, kind, optional = false } of fields) {
      for (const { parent, key } of fieldsAt(root, path)) {
        const name = textAt(parent, key);
        const isOptional = optional || valueAt(parent, 'optional') === true;
        if (name) add(kind, name, reason, isOptional, locator(referrer, parent, key));
      }
    }
  };

  add('ServiceAccount', account, 'service account', false, locator(referrer, spec, 'serviceAccountName'));
  for (const container of containers) {
    for (const variable of objectsAt(container, 'env')) read(variable, ENV, `env ${textAt(variable, 'name') ?? ''}`);
    for (const source of objectsAt(container, 'envFrom')) read(source, ENV_FROM, 'envFrom');
  }
  for (const volume of objectsAt(spec, 'volumes')) read(volume, volumeFields, `volume ${textAt(volume, 'name') ?? ''}`);
  for (const [reason, field] of Object.entries(SPEC)) read(spec, [field], reason);
  return references;
}
