/**
 * A field that names another object. Its value is a name, `namespace/name`, or an object with `name` whose own
 * `kind`, group and `namespace` win over the defaults. With no default `kind`, the value must give one.
 */
export interface ReferenceField {
  readonly path: string;
  readonly kind?: string;
  readonly reason: string;
  readonly optional?: true;
}

const GATEWAY = 'gateway.networking.k8s.io';
const ADMISSION = 'admissionregistration.k8s.io';
const STORAGE_CLASS = 'StorageClass.storage.k8s.io';

const BINDING: readonly ReferenceField[] = [
  { path: 'roleRef', reason: 'role' },
  { path: 'subjects', reason: 'subject' },
];

const ROUTE: readonly ReferenceField[] = [
  { path: 'spec.parentRefs', kind: `Gateway.${GATEWAY}`, reason: 'parent' },
  { path: 'spec.rules.backendRefs', kind: 'Service', reason: 'backend' },
  { path: 'spec.rules.filters.requestMirror.backendRef', kind: 'Service', reason: 'mirror' },
  { path: 'spec.rules.backendRefs.filters.requestMirror.backendRef', kind: 'Service', reason: 'mirror' },
];

const LISTENERS: ReferenceField = { path: 'spec.listeners.tls.certificateRefs', kind: 'Secret', reason: 'TLS' };

const INJECTED_CA: ReferenceField = {
  path: 'cert-manager.io/inject-ca-from',
  kind: 'Certificate.cert-manager.io',
  reason: 'CA bundle',
  optional: true,
};

/** By the kind that has the fields. Pod specs are in `pod.ts`, and custom kinds also follow `conventions.ts`. */
export const REFERENCE_FIELDS: Readonly<Record<string, readonly ReferenceField[]>> = {
  'RoleBinding.rbac.authorization.k8s.io': BINDING,
  'ClusterRoleBinding.rbac.authorization.k8s.io': BINDING,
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
  [`Gateway.${GATEWAY}`]: [
    { path: 'spec.gatewayClassName', kind: `GatewayClass.${GATEWAY}`, reason: 'gateway class' },
    LISTENERS,
  ],
  [`ListenerSet.${GATEWAY}`]: [{ path: 'spec.parentRef', kind: `Gateway.${GATEWAY}`, reason: 'parent' }, LISTENERS],
  [`GRPCRoute.${GATEWAY}`]: ROUTE,
  [`HTTPRoute.${GATEWAY}`]: ROUTE,
  [`TCPRoute.${GATEWAY}`]: ROUTE,
  [`TLSRoute.${GATEWAY}`]: ROUTE,
  [`UDPRoute.${GATEWAY}`]: ROUTE,
  'ScaledObject.keda.sh': [{ path: 'spec.scaleTargetRef', kind: 'Deployment.apps', reason: 'scale target' }],
  'Gateway.networking.istio.io': [
    { path: 'spec.servers.tls.credentialName', kind: 'Secret', reason: 'TLS', optional: true },
  ],
  'VirtualService.networking.istio.io': [
    { path: 'spec.gateways', kind: 'Gateway.networking.istio.io', reason: 'gateway', optional: true },
  ],
};

/** References that stand in annotations, by the kind that has them. */
export const REFERENCE_ANNOTATIONS: Readonly<Record<string, readonly ReferenceField[]>> = {
  // The token controller deletes a token Secret whose account does not exist.
  Secret: [{ path: 'kubernetes.io/service-account.name', kind: 'ServiceAccount', reason: 'token' }],
  'Ingress.networking.k8s.io': [
    {
      path: 'kubernetes.io/ingress.class',
      kind: 'IngressClass.networking.k8s.io',
      reason: 'ingress class',
      optional: true,
    },
    { path: 'cert-manager.io/issuer', kind: 'Issuer.cert-manager.io', reason: 'issuer', optional: true },
    { path: 'cert-manager.io/cluster-issuer', kind: 'ClusterIssuer.cert-manager.io', reason: 'issuer', optional: true },
  ],
  [`MutatingWebhookConfiguration.${ADMISSION}`]: [INJECTED_CA],
  [`ValidatingWebhookConfiguration.${ADMISSION}`]: [INJECTED_CA],
  'APIService.apiregistration.k8s.io': [INJECTED_CA],
};
