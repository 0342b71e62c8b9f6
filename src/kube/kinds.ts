import { formatKind, type GroupKind } from '../model/id.js';

export interface BuiltinKind extends GroupKind {
  readonly plural: string;
  readonly shortNames: readonly string[];
  readonly namespaced: boolean;
}

/** `Kind plural [short names...]`. */
type Row = string;

/** Every kind that Kubernetes itself serves or has served, by group. Scope does not change between versions. */
const KINDS: Readonly<Record<string, { readonly namespaced?: readonly Row[]; readonly cluster?: readonly Row[] }>> = {
  '': {
    namespaced: [
      'Binding bindings',
      'ConfigMap configmaps cm',
      'Endpoints endpoints ep',
      'Event events ev',
      'LimitRange limitranges limits',
      'PersistentVolumeClaim persistentvolumeclaims pvc',
      'Pod pods po',
      'PodTemplate podtemplates',
      'ReplicationController replicationcontrollers rc',
      'ResourceQuota resourcequotas quota',
      'Secret secrets',
      'Service services svc',
      'ServiceAccount serviceaccounts sa',
    ],
    cluster: [
      'ComponentStatus componentstatuses cs',
      'Namespace namespaces ns',
      'Node nodes no',
      'PersistentVolume persistentvolumes pv',
    ],
  },
  'admissionregistration.k8s.io': {
    cluster: [
      'MutatingAdmissionPolicy mutatingadmissionpolicies',
      'MutatingAdmissionPolicyBinding mutatingadmissionpolicybindings',
      'MutatingWebhookConfiguration mutatingwebhookconfigurations',
      'ValidatingAdmissionPolicy validatingadmissionpolicies',
      'ValidatingAdmissionPolicyBinding validatingadmissionpolicybindings',
      'ValidatingWebhookConfiguration validatingwebhookconfigurations',
    ],
  },
  'apiextensions.k8s.io': { cluster: ['CustomResourceDefinition customresourcedefinitions crd crds'] },
  'apiregistration.k8s.io': { cluster: ['APIService apiservices'] },
  apps: {
    namespaced: [
      'ControllerRevision controllerrevisions',
      'DaemonSet daemonsets ds',
      'Deployment deployments deploy',
      'ReplicaSet replicasets rs',
      'StatefulSet statefulsets sts',
    ],
  },
  'authentication.k8s.io': { cluster: ['SelfSubjectReview selfsubjectreviews', 'TokenReview tokenreviews'] },
  'authorization.k8s.io': {
    namespaced: ['LocalSubjectAccessReview localsubjectaccessreviews'],
    cluster: [
      'SelfSubjectAccessReview selfsubjectaccessreviews',
      'SelfSubjectRulesReview selfsubjectrulesreviews',
      'SubjectAccessReview subjectaccessreviews',
    ],
  },
  autoscaling: { namespaced: ['HorizontalPodAutoscaler horizontalpodautoscalers hpa'] },
  batch: { namespaced: ['CronJob cronjobs cj', 'Job jobs'] },
  'certificates.k8s.io': {
    namespaced: ['PodCertificateRequest podcertificaterequests'],
    cluster: ['CertificateSigningRequest certificatesigningrequests csr', 'ClusterTrustBundle clustertrustbundles'],
  },
  'coordination.k8s.io': { namespaced: ['Lease leases', 'LeaseCandidate leasecandidates'] },
  'discovery.k8s.io': { namespaced: ['EndpointSlice endpointslices'] },
  'events.k8s.io': { namespaced: ['Event events ev'] },
  'flowcontrol.apiserver.k8s.io': {
    cluster: ['FlowSchema flowschemas', 'PriorityLevelConfiguration prioritylevelconfigurations'],
  },
  'internal.apiserver.k8s.io': { cluster: ['StorageVersion storageversions'] },
  'networking.k8s.io': {
    namespaced: ['Ingress ingresses ing', 'NetworkPolicy networkpolicies netpol'],
    cluster: ['IngressClass ingressclasses', 'IPAddress ipaddresses ip', 'ServiceCIDR servicecidrs'],
  },
  'node.k8s.io': { cluster: ['RuntimeClass runtimeclasses'] },
  policy: {
    namespaced: ['PodDisruptionBudget poddisruptionbudgets pdb'],
    cluster: ['PodSecurityPolicy podsecuritypolicies psp'],
  },
  'rbac.authorization.k8s.io': {
    namespaced: ['Role roles', 'RoleBinding rolebindings'],
    cluster: ['ClusterRole clusterroles', 'ClusterRoleBinding clusterrolebindings'],
  },
  'resource.k8s.io': {
    namespaced: ['ResourceClaim resourceclaims', 'ResourceClaimTemplate resourceclaimtemplates'],
    cluster: ['DeviceClass deviceclasses', 'DeviceTaintRule devicetaintrules', 'ResourceSlice resourceslices'],
  },
  'scheduling.k8s.io': { cluster: ['PriorityClass priorityclasses pc'] },
  'storage.k8s.io': {
    namespaced: ['CSIStorageCapacity csistoragecapacities'],
    cluster: [
      'CSIDriver csidrivers',
      'CSINode csinodes',
      'StorageClass storageclasses sc',
      'VolumeAttachment volumeattachments',
      'VolumeAttributesClass volumeattributesclasses vac',
    ],
  },
  'storagemigration.k8s.io': { cluster: ['StorageVersionMigration storageversionmigrations'] },
};

let index: Map<string, BuiltinKind> | undefined;

function buildIndex(): Map<string, BuiltinKind> {
  const kinds = new Map<string, BuiltinKind>();
  for (const [group, { namespaced = [], cluster = [] }] of Object.entries(KINDS)) {
    for (const row of [...namespaced, ...cluster]) {
      const [kind = '', plural = '', ...shortNames] = row.split(' ');
      kinds.set(formatKind({ group, kind }), { group, kind, plural, shortNames, namespaced: namespaced.includes(row) });
    }
  }
  return kinds;
}

export function builtinKind(groupKind: GroupKind): BuiltinKind | undefined {
  index ??= buildIndex();
  return index.get(formatKind(groupKind));
}

export function builtinKinds(): BuiltinKind[] {
  index ??= buildIndex();
  return [...index.values()];
}

/** The resource name of a kind. For a custom kind it is a guess: its CRD or discovery has the last word. */
export function pluralOf(groupKind: GroupKind): string {
  const known = builtinKind(groupKind);
  if (known) return known.plural;
  const singular = groupKind.kind.toLowerCase();
  if (singular.endsWith('endpoints')) return singular;
  if (/(s|x|ch|sh)$/.test(singular)) return `${singular}es`;
  return /[^aeiou]y$/.test(singular) ? `${singular.slice(0, -1)}ies` : `${singular}s`;
}

/** Whether `ref` is of the kind `name`, spelt `Kind[.group]`. A name with no group means the core group. */
export function isKind(ref: GroupKind, name: string): boolean {
  return name.startsWith(ref.kind) && name === formatKind(ref);
}
