import { formatKind, type GroupKind } from '../model/id.js';

export interface BuiltinKind extends GroupKind {
  readonly plural: string;
  readonly shortNames: readonly string[];
  readonly namespaced: boolean;
}

/** `Kind [short names...]`. */
type Row = string;

/** Every kind that Kubernetes itself serves or has served, by group. Scope does not change between versions. */
const KINDS: Readonly<Record<string, { readonly namespaced?: readonly Row[]; readonly cluster?: readonly Row[] }>> = {
  '': {
    namespaced: [
      'Binding',
      'ConfigMap cm',
      'Endpoints ep',
      'Event ev',
      'LimitRange limits',
      'PersistentVolumeClaim pvc',
      'Pod po',
      'PodTemplate',
      'ReplicationController rc',
      'ResourceQuota quota',
      'Secret',
      'Service svc',
      'ServiceAccount sa',
    ],
    cluster: ['ComponentStatus cs', 'Namespace ns', 'Node no', 'PersistentVolume pv'],
  },
  'admissionregistration.k8s.io': {
    cluster: [
      'MutatingAdmissionPolicy',
      'MutatingAdmissionPolicyBinding',
      'MutatingWebhookConfiguration',
      'ValidatingAdmissionPolicy',
      'ValidatingAdmissionPolicyBinding',
      'ValidatingWebhookConfiguration',
    ],
  },
  'apiextensions.k8s.io': { cluster: ['CustomResourceDefinition crd crds'] },
  'apiregistration.k8s.io': { cluster: ['APIService'] },
  apps: { namespaced: ['ControllerRevision', 'DaemonSet ds', 'Deployment deploy', 'ReplicaSet rs', 'StatefulSet sts'] },
  'authentication.k8s.io': { cluster: ['SelfSubjectReview', 'TokenReview'] },
  'authorization.k8s.io': {
    namespaced: ['LocalSubjectAccessReview'],
    cluster: ['SelfSubjectAccessReview', 'SelfSubjectRulesReview', 'SubjectAccessReview'],
  },
  autoscaling: { namespaced: ['HorizontalPodAutoscaler hpa'] },
  batch: { namespaced: ['CronJob cj', 'Job'] },
  'certificates.k8s.io': {
    namespaced: ['PodCertificateRequest'],
    cluster: ['CertificateSigningRequest csr', 'ClusterTrustBundle'],
  },
  'coordination.k8s.io': { namespaced: ['Lease', 'LeaseCandidate'] },
  'discovery.k8s.io': { namespaced: ['EndpointSlice'] },
  'events.k8s.io': { namespaced: ['Event ev'] },
  'flowcontrol.apiserver.k8s.io': { cluster: ['FlowSchema', 'PriorityLevelConfiguration'] },
  'internal.apiserver.k8s.io': { cluster: ['StorageVersion'] },
  'networking.k8s.io': {
    namespaced: ['Ingress ing', 'NetworkPolicy netpol'],
    cluster: ['IngressClass', 'IPAddress ip', 'ServiceCIDR'],
  },
  'node.k8s.io': { cluster: ['RuntimeClass'] },
  policy: {
    namespaced: ['PodDisruptionBudget pdb'],
    cluster: ['PodSecurityPolicy psp'],
  },
  'rbac.authorization.k8s.io': {
    namespaced: ['Role', 'RoleBinding'],
    cluster: ['ClusterRole', 'ClusterRoleBinding'],
  },
  'resource.k8s.io': {
    namespaced: ['ResourceClaim', 'ResourceClaimTemplate'],
    cluster: ['DeviceClass', 'DeviceTaintRule', 'ResourceSlice'],
  },
  'scheduling.k8s.io': { cluster: ['PriorityClass pc'] },
  'storage.k8s.io': {
    namespaced: ['CSIStorageCapacity'],
    cluster: ['CSIDriver', 'CSINode', 'StorageClass sc', 'VolumeAttachment', 'VolumeAttributesClass vac'],
  },
  'storagemigration.k8s.io': { cluster: ['StorageVersionMigration'] },
};

let index: Map<string, BuiltinKind> | undefined;

export function builtinKinds(): BuiltinKind[] {
  return Object.entries(KINDS).flatMap(([group, { namespaced = [], cluster = [] }]) =>
    [...namespaced, ...cluster].map((row) => {
      const [kind = '', ...shortNames] = row.split(' ');
      return { group, kind, plural: pluralOf({ group, kind }), shortNames, namespaced: namespaced.includes(row) };
    }),
  );
}

export function builtinKind(groupKind: GroupKind): BuiltinKind | undefined {
  index ??= new Map(builtinKinds().map((kind) => [formatKind(kind), kind]));
  return index.get(formatKind(groupKind));
}

/** The resource name of a kind. It is exact for a built-in kind. For others, a CRD or discovery has the last word. */
export function pluralOf(groupKind: GroupKind): string {
  const singular = groupKind.kind.toLowerCase();
  if (singular.endsWith('endpoints')) return singular;
  if (/(s|x|ch|sh)$/.test(singular)) return `${singular}es`;
  return /[^aeiou]y$/.test(singular) ? `${singular.slice(0, -1)}ies` : `${singular}s`;
}

/** Whether `ref` is of the kind `name`, spelt `Kind[.group]`. A name with no group means the core group. */
export function isKind(ref: GroupKind, name: string): boolean {
  return name.startsWith(ref.kind) && name === formatKind(ref);
}
