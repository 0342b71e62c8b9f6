- apiVersion: v1
  kind: Service
  metadata: &metadata
    labels: {app: NAME, app.kubernetes.io/part-of: shop}
    annotations: {example.com/owner: checkout, note: reviewed}
  spec:
    selector: &pods {app: NAME, tier: web}
    ports: &ports
      - {name: http, port: 80, targetPort: http, appProtocol: http}
      - {name: metrics, port: 9090}
      - {name: dns, port: 53, protocol: UDP, targetPort: 5353}
    sessionAffinity: ClientIP
    sessionAffinityConfig: {clientIP: {timeoutSeconds: 600}}
    internalTrafficPolicy: Local
    ipFamilyPolicy: PreferDualStack
- {apiVersion: v1, kind: Service, spec: {selector: *pods, ports: [{port: 80}]}}
- {apiVersion: v1, kind: Service, spec: {clusterIP: None, publishNotReadyAddresses: true, selector: *pods, ports: *ports}}
- {apiVersion: v1, kind: Service, spec: {type: NodePort, externalTrafficPolicy: Local, selector: *pods, ports: *ports}}
- apiVersion: v1
  kind: Service
  metadata: *metadata
  spec:
    type: LoadBalancer
    externalTrafficPolicy: Local
    allocateLoadBalancerNodePorts: true
    loadBalancerSourceRanges: [127.0.0.0/24, 127.0.1.0/24]
    selector: *pods
    ports: *ports
- {apiVersion: v1, kind: Service, metadata: *metadata, spec: {type: ExternalName, externalName: db.invalid, ports: [{port: 5432}]}}
- apiVersion: networking.k8s.io/v1
  kind: Ingress
  metadata: *metadata
  spec:
    ingressClassName: edge
    defaultBackend: {service: {name: fallback, port: {number: 80}}}
    tls: [{hosts: [NAME.invalid, www.NAME.invalid], secretName: tls}]
    rules:
      - host: NAME.invalid
        http:
          paths:
            - {path: /, pathType: Prefix, backend: {service: {name: web, port: {name: http}}}}
            - {path: /api, pathType: Exact, backend: {service: {name: api, port: {number: 8080}}}}
      - {host: www.NAME.invalid}
- apiVersion: networking.k8s.io/v1
  kind: NetworkPolicy
  metadata: *metadata
  spec:
    podSelector: {matchLabels: *pods}
    policyTypes: [Ingress, Egress]
    ingress:
      - from: [{podSelector: {matchLabels: {tier: edge}}}, {namespaceSelector: {}}]
        ports: [{port: 80}, {port: 8000, endPort: 8100, protocol: TCP}]
    egress: [{to: [{ipBlock: {cidr: 127.0.0.0/8, except: [127.1.0.0/16]}}]}, {ports: [{port: 53, protocol: UDP}]}]
- {apiVersion: networking.k8s.io/v1, kind: NetworkPolicy, spec: {podSelector: {}, ingress: [{}], egress: [{ports: [{port: 443}]}]}}
- apiVersion: v1
  kind: ConfigMap
  metadata: *metadata
  data: {LEVEL: info, empty: "", app.properties: "a=1\nb=2\n"}
  binaryData: {logo: AAEC}
- apiVersion: v1
  kind: Secret
  metadata: *metadata
  type: Opaque
  data: {user: c2hvcHBlcg==, token: bm90LWEtdG9rZW4=}
  stringData: {password: not-a-password, token: overrides-data}
- {apiVersion: v1, kind: Secret, type: kubernetes.io/basic-auth, stringData: {username: shopper, password: not-a-password}}
- apiVersion: v1
  kind: PersistentVolumeClaim
  metadata: *metadata
  spec: {accessModes: [ReadWriteOnce], storageClassName: standard, volumeMode: Filesystem, resources: {requests: {storage: 1Gi}}}
- apiVersion: v1
  kind: ServiceAccount
  metadata: *metadata
  automountServiceAccountToken: false
  imagePullSecrets: [{name: registry}, {name: mirror}]
  secrets: [{name: keys}, {name: db}]
- apiVersion: rbac.authorization.k8s.io/v1
  kind: Role
  metadata: *metadata
  rules:
    - {apiGroups: [""], resources: [configmaps, pods], verbs: [get, list]}
    - {apiGroups: [apps], resources: [deployments], resourceNames: [web], verbs: [patch]}
- apiVersion: rbac.authorization.k8s.io/v1
  kind: RoleBinding
  metadata: *metadata
  roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: absent}
  subjects: [{kind: ServiceAccount, name: app, namespace: LANE}, {kind: Group, name: LANE}]
# These two govern their whole namespace, so they have another.
- apiVersion: v1
  kind: ResourceQuota
  metadata: {<<: *metadata, namespace: LANE-limits}
  spec: {hard: {pods: 10, requests.cpu: 2000m, limits.memory: 4Gi}, scopes: [NotTerminating]}
- apiVersion: v1
  kind: LimitRange
  metadata: {<<: *metadata, namespace: LANE-limits}
  spec:
    limits:
      - {type: Container, default: {cpu: 500m}, defaultRequest: {cpu: 100m}, max: {cpu: "2", memory: 1Gi}}
      - {type: PersistentVolumeClaim, min: {storage: 1Mi}, max: {storage: 10Gi}}
# Of the kind in widgets.yaml.
- apiVersion: GROUP/v1
  kind: Widget
  metadata: *metadata
  spec:
    size: 3
    mode: fast
    note: spare
    source: {git: {repository: shop, branch: stable}}
    members: [{name: a, weight: 2, tags: [x, z]}, {name: b}]
    listeners: [{port: 80}, {port: 53, protocol: UDP, label: dns}]
    steps: [{run: build}, {run: test, retries: 2}]
    zones: [east, west]
    selector: {app: shop, tier: web}
    limits: {soft: 1, hard: 2}
- apiVersion: GROUP/v2
  kind: Widget
  spec:
    note: spare
    tuning: {level: 2}
    members: [{name: a}]
    values: {replicas: 2, image: {tag: one, pull: true}, hosts: [{name: a}, {name: b}], empty: {}}
