// What the mutations know of Kubernetes. A pattern matches a field as `Kind:spec.ports[].name`.

/** For the maps that match: groups of fields, of which a map has one. */
export const ONE_OF: [RegExp, object[]][] = [
  [
    /^Deployment:spec$/,
    [
      { strategy: { type: 'Recreate' } },
      { strategy: { rollingUpdate: { maxSurge: 1 } } },
      { strategy: { type: 'RollingUpdate' } },
      {},
    ],
  ],
  [
    /^(StatefulSet|DaemonSet):spec$/,
    [{ updateStrategy: { type: 'OnDelete' } }, { updateStrategy: { type: 'RollingUpdate' } }, {}],
  ],
  [
    /Probe$/,
    [{ httpGet: { port: 80 } }, { tcpSocket: { port: 80 } }, { exec: { command: ['ok'] } }, { grpc: { port: 81 } }],
  ],
  [/\.preStop$/, [{ exec: { command: ['stop'] } }, { httpGet: { port: 80 } }, { sleep: { seconds: 1 } }]],
  [
    /\.env\[]$/,
    [
      { value: 'plain' },
      { valueFrom: { fieldRef: { fieldPath: 'status.podIP' } } },
      { valueFrom: { configMapKeyRef: { name: 'settings', key: 'a' } } },
      {},
    ],
  ],
  [/\.envFrom\[]$/, [{ configMapRef: { name: 'more' } }, { secretRef: { name: 'more' } }]],
  [
    /\.volumes\[]$/,
    [
      { emptyDir: { medium: 'Memory' } },
      { configMap: { name: 'more' } },
      { secret: { secretName: 'more' } },
      { projected: { sources: [{ configMap: { name: 'more' } }] } },
      { persistentVolumeClaim: { claimName: 'more' } },
      {},
    ],
  ],
  [/\.seccompProfile$/, [{ type: 'RuntimeDefault' }, { type: 'Localhost', localhostProfile: 'strict.json' }]],
  [/template\.spec$/, [{ serviceAccountName: 'other' }, { serviceAccount: 'older' }, {}]],
  [
    /^Service:spec$/,
    [
      {},
      { type: 'ClusterIP' },
      { clusterIP: 'None' },
      { type: 'NodePort' },
      { type: 'LoadBalancer', externalTrafficPolicy: 'Local' },
      { type: 'LoadBalancer', allocateLoadBalancerNodePorts: false, loadBalancerSourceRanges: ['127.0.0.0/8'] },
      { type: 'ExternalName', externalName: 'other.invalid' },
    ],
  ],
  [/^Service:spec$/, [{ sessionAffinity: 'ClientIP' }, { sessionAffinity: 'None', sessionAffinityConfig: undefined }]],
  [/^Ingress:.*service\.port$/, [{ name: 'web' }, { number: 81 }]],
  [
    /^Ingress:.*[bB]ackend$/,
    [{ service: { name: 'other', port: { number: 80 } } }, { resource: { kind: 'Bucket', name: 'assets' } }],
  ],
  [/\.(from|to)\[]$/, [{ podSelector: {} }, { namespaceSelector: {} }, { ipBlock: { cidr: '127.0.0.0/24' } }]],
  [/^PodDisruptionBudget:spec$/, [{ minAvailable: '50%' }, { maxUnavailable: 1 }]],
  [
    /\.resource\.target$/,
    [
      { type: 'Utilization', averageUtilization: 50 },
      { type: 'AverageValue', averageValue: '500m' },
    ],
  ],
  [/^Secret:$/, [{ data: { token: 'b3RoZXI=' } }, { stringData: { token: 'another', password: 'another' } }]],
  [/^ConfigMap:$/, [{ data: { logo: 'text' } }, { binaryData: { LEVEL: 'AAEC' } }]],
  [/\.clientConfig$/, [{ url: 'https://127.0.0.1/unserved' }, { service: { name: 'other', namespace: 'LANE' } }]],
  [/^Widget:spec\.source$/, [{ git: { repository: 'other' } }, { bucket: { name: 'assets' } }]],
];

/** A value of one of these sets changes to another of the same set. */
export const ENUMS = [
  ['Always', 'IfNotPresent'],
  ['Never', 'OnFailure'],
  ['TCP', 'UDP'],
  ['Local', 'Cluster'],
  ['ClusterIP', 'NodePort', 'LoadBalancer'],
  ['SingleStack', 'PreferDualStack'],
  ['ClusterFirst', 'Default'],
  ['NoSchedule', 'PreferNoSchedule'],
  ['ScheduleAnyway', 'DoNotSchedule'],
  ['Prefix', 'Exact', 'ImplementationSpecific'],
  ['Allow', 'Forbid', 'Replace'],
  ['Retain', 'Delete'],
  ['Ignore', 'Fail'],
  ['In', 'NotIn'],
  ['Min', 'Max'],
];

/** The fields that say which object it is. */
export const IDENTITY = /:(apiVersion|kind|metadata\.name|metadata\.namespace)$/;

/** Most pairs leave these alone, since kubectl would refuse the pair and little would be compared. */
export const IMMUTABLE = [
  /^(Deployment|StatefulSet|DaemonSet|ReplicaSet):spec\.selector/,
  /^StatefulSet:spec\.(serviceName|podManagementPolicy|volumeClaimTemplates|revisionHistoryLimit)/,
  /^Job:spec\.(template|completion)/,
  /^Pod:spec\.(?!containers\[]\.image$)/,
  /^PersistentVolumeClaim:spec/,
  /^Secret:type/,
  /^ResourceQuota:spec\.scopes/,
  /Binding:roleRef/,
  /^StorageClass:(provisioner|parameters|reclaimPolicy)/,
  /^PriorityClass:(value|preemptionPolicy)/,
  /^IngressClass:spec\.controller/,
  /^RuntimeClass:handler/,
];
