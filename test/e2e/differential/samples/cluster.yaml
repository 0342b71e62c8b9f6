# Nothing here reaches another object: no class is a default, and the rules name a group that no one serves.
- apiVersion: v1
  kind: Namespace
  metadata: &metadata
    name: NAME-LANE
    labels: &labels {team: shop, pod-security.kubernetes.io/warn: baseline}
    annotations: {example.com/owner: checkout, note: reviewed}
- apiVersion: rbac.authorization.k8s.io/v1
  kind: ClusterRole
  metadata: *metadata
  rules:
    - {apiGroups: [unserved.example.com], resources: [things, things/status], verbs: [get, watch]}
    - {nonResourceURLs: [/unserved], verbs: [get]}
- apiVersion: rbac.authorization.k8s.io/v1
  kind: ClusterRoleBinding
  metadata: *metadata
  roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: LANE-absent}
  subjects: [{kind: ServiceAccount, name: app, namespace: LANE}, {kind: User, name: LANE}]
- apiVersion: storage.k8s.io/v1
  kind: StorageClass
  metadata: *metadata
  provisioner: example.com/none
  parameters: {type: ssd}
  reclaimPolicy: Retain
  allowVolumeExpansion: true
  mountOptions: [noatime, discard]
  allowedTopologies: [{matchLabelExpressions: [{key: zone, values: [east, west]}]}]
- apiVersion: scheduling.k8s.io/v1
  kind: PriorityClass
  metadata: *metadata
  value: 1000
  description: batch work
  preemptionPolicy: Never
- apiVersion: networking.k8s.io/v1
  kind: IngressClass
  metadata: *metadata
  spec: {controller: example.com/none, parameters: {apiGroup: unserved.example.com, kind: Thing, name: edge}}
- apiVersion: node.k8s.io/v1
  kind: RuntimeClass
  metadata: *metadata
  handler: none
  overhead: {podFixed: {cpu: 100m, memory: 16Mi}}
  scheduling: {nodeSelector: {runtime: none}, tolerations: [{key: runtime, operator: Exists}]}
- apiVersion: admissionregistration.k8s.io/v1
  kind: ValidatingWebhookConfiguration
  metadata: *metadata
  webhooks:
    - &webhook
      name: first.example.com
      admissionReviewVersions: [v1, v1beta1]
      sideEffects: None
      failurePolicy: Ignore
      timeoutSeconds: 3
      clientConfig: {service: {name: absent, namespace: LANE, path: /check, port: 8443}}
      namespaceSelector: {matchLabels: {checked: LANE}}
      matchConditions: [{name: never, expression: "false"}]
      rules: [{apiGroups: [unserved.example.com], apiVersions: [v1], operations: [CREATE, UPDATE], resources: [things]}]
    - {<<: *webhook, name: second.example.com, matchPolicy: Exact}
- apiVersion: admissionregistration.k8s.io/v1
  kind: MutatingWebhookConfiguration
  metadata: *metadata
  webhooks: [{<<: *webhook, reinvocationPolicy: IfNeeded}]
- apiVersion: apiextensions.k8s.io/v1
  kind: CustomResourceDefinition
  metadata: {name: things.NAME.LANE.example.com, labels: *labels}
  spec:
    group: NAME.LANE.example.com
    scope: Namespaced
    names: {kind: Thing, plural: things, singular: thing, categories: [LANE]}
    versions:
      - name: v1
        served: true
        storage: true
        subresources: {status: {}}
        additionalPrinterColumns: [{name: Size, type: integer, jsonPath: .spec.size}]
        schema:
          openAPIV3Schema:
            type: object
            properties:
              spec:
                type: object
                required: [size]
                properties: {size: {type: integer, minimum: 1, default: 1}, mode: {type: string, enum: [fast, slow]}}
      - {name: v2, served: true, storage: false, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}
