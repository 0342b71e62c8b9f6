import type { ReferenceField } from '../../ecosystems/format.js';

const ADMISSION = 'admissionregistration.k8s.io';
const STORAGE_CLASS = 'StorageClass.storage.k8s.io';

const BINDING: readonly ReferenceField[] = [
  { path: 'roleRef', reason: 'role' },
  { path: 'subjects', reason: 'subject' },
];

/** By the built-in kind that has the fields. Pod specs are in `pod.ts`, custom kinds in `ecosystems/`. */
export const REFERENCE_FIELDS: Readonly<Record<string, readonly ReferenceField[]>> = {
  'RoleBinding.rbac.authorization.k8s.io': BINDING,
  'ClusterRoleBinding.rbac.authorization.k8s.io': BINDING,
  // The token controller deletes a token Secret whose account does not exist.
  Secret: [
    { path: 'metadata.annotations["kubernetes.io/service-account.name"]', kind: 'ServiceAccount', reason: 'token' },
  ],
  ServiceAccount: [{ path: 'imagePullSecrets', kind: 'Secret', reason: 'pull Secret' }],
  'StatefulSet.apps': [
    { path: 'spec.serviceName', kind: 'Service', reason: 'governing Service', optional: true },
    { path: 'spec.volumeClaimTemplates.spec.storageClassName', kind: STORAGE_CLASS, reason: 'storage class' },
  ],
  PersistentVolumeClaim: [
    { path: 'spec.storageClassName', kind: STORAGE_CLASS, reason: 'storage class' },
    { path: 'spec.volumeName', kind: 'PersistentVolume', reason: 'volume' },
    { path: 'spec.volumeAttributesClassName', kind: 'VolumeAttributesClass.storage.k8s.io', reason: 'attributes' },
    { path: 'spec.dataSource', reason: 'data source' },
    { path: 'spec.dataSourceRef', reason: 'data source' },
  ],
  PersistentVolume: [
    { path: 'spec.storageClassName', kind: STORAGE_CLASS, reason: 'storage class', optional: true },
    { path: 'spec.csi.driver', kind: 'CSIDriver.storage.k8s.io', reason: 'driver', optional: true },
    { path: 'spec.csi.nodePublishSecretRef', kind: 'Secret', reason: 'CSI Secret' },
    { path: 'spec.csi.nodeStageSecretRef', kind: 'Secret', reason: 'CSI Secret' },
    { path: 'spec.csi.controllerPublishSecretRef', kind: 'Secret', reason: 'CSI Secret' },
  ],
  [STORAGE_CLASS]: [{ path: 'provisioner', kind: 'CSIDriver.storage.k8s.io', reason: 'driver', optional: true }],
  'Ingress.networking.k8s.io': [
    { path: 'spec.ingressClassName', kind: 'IngressClass.networking.k8s.io', reason: 'ingress class' },
    { path: 'spec.defaultBackend.service', kind: 'Service', reason: 'backend' },
    { path: 'spec.defaultBackend.resource', reason: 'backend' },
    { path: 'spec.rules.http.paths.backend.service', kind: 'Service', reason: 'backend' },
    { path: 'spec.rules.http.paths.backend.resource', reason: 'backend' },
    { path: 'spec.tls.secretName', kind: 'Secret', reason: 'TLS' },
    {
      path: 'metadata.annotations["kubernetes.io/ingress.class"]',
      kind: 'IngressClass.networking.k8s.io',
      reason: 'ingress class',
      optional: true,
    },
  ],
  'IngressClass.networking.k8s.io': [{ path: 'spec.parameters', reason: 'parameters', optional: true }],
  'HorizontalPodAutoscaler.autoscaling': [{ path: 'spec.scaleTargetRef', reason: 'scale target' }],
  'FlowSchema.flowcontrol.apiserver.k8s.io': [
    {
      path: 'spec.priorityLevelConfiguration',
      kind: 'PriorityLevelConfiguration.flowcontrol.apiserver.k8s.io',
      reason: 'priority level',
    },
  ],
  [`ValidatingAdmissionPolicyBinding.${ADMISSION}`]: [
    { path: 'spec.policyName', kind: `ValidatingAdmissionPolicy.${ADMISSION}`, reason: 'policy' },
  ],
  [`MutatingAdmissionPolicyBinding.${ADMISSION}`]: [
    { path: 'spec.policyName', kind: `MutatingAdmissionPolicy.${ADMISSION}`, reason: 'policy' },
  ],
};
