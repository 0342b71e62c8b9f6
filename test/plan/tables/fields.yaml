# docs/plans.md, "Fields left to others" and "Config changes".
replicas that someone has scaled are drift:
  applied: &web { Deployment/web: { spec: { replicas: 2 } } }
  live: { Deployment/web: &scaled { by: kube-controller-manager, spec: { replicas: 5 } } }
  plan: &scalesBack update Deployment/web (drift) spec.replicas by kube-controller-manager

replicas are left to an autoscaler of the input:
  applied: &autoscaled
    <<: *web
    HorizontalPodAutoscaler/web: &target { spec: { scaleTargetRef: { kind: Deployment, name: web } } }
  live: { Deployment/web: *scaled }
  plan: []

replicas are left to an autoscaler in the cluster:
  applied: *web
  live: { Deployment/web: *scaled, HorizontalPodAutoscaler/web: *target }
  plan: []

replicas are not left to an autoscaler that the plan prunes:
  applied: *autoscaled
  live: { Deployment/web: *scaled }
  removed: [HorizontalPodAutoscaler/web]
  plan: [*scalesBack, delete HorizontalPodAutoscaler/web (no longer in the input)]

replicas are not left to an autoscaler when the manifest says 0:
  applied: *autoscaled
  edited: { Deployment/web: { spec: { replicas: 0 } } }
  plan: update Deployment/web spec.replicas

replicas are not left to an autoscaler when the live object says 0:
  applied: *autoscaled
  live: { Deployment/web: { spec: { replicas: 0 } } }
  plan: update Deployment/web (drift) spec.replicas by kubectl-edit

KEDA may scale to 0:
  applied: *web
  edited: { ScaledObject/web: *target }
  live: { Deployment/web: { by: keda, spec: { replicas: 0 } } }
  plan: create ScaledObject/web

a caBundle is left to the controller that wrote it:
  applied: &apiService { APIService/v1.b.test: { spec: { caBundle: Cg== } } }
  live: { APIService/v1.b.test: { by: cainjector, spec: { caBundle: YQ== } } }
  plan: []

a placeholder does not wipe a certificate, whoever put it there:
  applied: *apiService
  live: { APIService/v1.b.test: { spec: { caBundle: LS0tLS1CRUdJTiBDRVJUSUZJQ0FURS0tLS0t } } }
  plan: []

any other caBundle that a person wrote is drift:
  applied: *apiService
  live: { APIService/v1.b.test: { spec: { caBundle: YQ== } } }
  plan: update APIService/v1.b.test (drift) spec.caBundle by kubectl-edit

a failurePolicy is left to the webhook's backend:
  applied: { ValidatingWebhookConfiguration/mesh: { webhooks: [{ name: mesh, failurePolicy: Ignore }] } }
  live: { ValidatingWebhookConfiguration/mesh: { by: pilot-discovery, webhooks: [{ name: mesh, failurePolicy: Fail }] } }
  plan: []

the rules of an aggregated ClusterRole are left alone:
  applied: { ClusterRole/all: { aggregationRule: { clusterRoleSelectors: [] }, rules: [] } }
  live: { ClusterRole/all: { rules: [{ verbs: [get] }] } }
  plan: []

aggregated rules go when the aggregation does:
  applied: { ClusterRole/all: { aggregationRule: { clusterRoleSelectors: [] }, rules: [] } }
  live: { ClusterRole/all: { by: aggregator, rules: [{ verbs: [get] }] } }
  input: { ClusterRole/all: { rules: [] } }
  plan: update ClusterRole/all rules[0] by aggregator

ignore-fields leaves those fields, and no others:
  applied: { ConfigMap/a: { annotations: { kplan.dev/ignore-fields: data.theirs }, data: { theirs: a, ours: a } } }
  live: { ConfigMap/a: { data: { theirs: b, ours: b } } }
  plan: update ConfigMap/a (drift) data.ours by kubectl-edit

a changed value that pods read only at start is warned of:
  applied: &readers
    ConfigMap/a: { data: { level: info, other: a } }
    Deployment/env: &readsLevel
      container: { env: [{ name: LEVEL, valueFrom: { configMapKeyRef: { name: a, key: level } } }] }
    Deployment/volume:
      container: { volumeMounts: [{ name: a, mountPath: /a }] }
      pod: { volumes: [{ name: a, configMap: { name: a } }] }
  edited: &newLevel { ConfigMap/a: { data: { level: debug } } }
  plan: [update ConfigMap/a data.level, warning stale-config ConfigMap/a]
  says: 'old values: Deployment.apps/shop/env roll them'

--restart-on-change rolls every reader, through plain volumes too:
  applied: *readers
  edited: *newLevel
  settings: { restartOnChange: true }
  plan: |
    update ConfigMap/a data.level
    update Deployment/env (restarts for its changed config) spec.template.metadata.annotations["kplan.dev/config-hash"]
    update Deployment/volume (restarts for its changed config) spec.template.metadata.annotations["kplan.dev/config-hash"]

--restart-on-change does not roll the reader of another key:
  applied: *readers
  edited: { ConfigMap/a: { data: { other: b } } }
  settings: { restartOnChange: true }
  plan: |
    update ConfigMap/a data.other
    update Deployment/volume (restarts for its changed config) spec.template.metadata.annotations["kplan.dev/config-hash"]

turning --restart-on-change on restarts nothing:
  applied: *readers
  settings: { restartOnChange: true }
  plan: []

kplan.dev/restart-on-change runs a Job again:
  applied:
    ConfigMap/a: { data: { level: info } }
    Job/seed: { <<: *readsLevel, annotations: { kplan.dev/restart-on-change: 'true' } }
  edited: *newLevel
  plan: [update ConfigMap/a data.level, replace Job/seed (its config changed)]

a placeholder is left to the controller that filled it:
  applied: &placeholders { ConfigMap/a: { annotations: { id: '' }, data: { ca: '', level: info } } }
  live: &filled { ConfigMap/a: { by: rotator, annotations: { id: a }, data: { ca: a } } }
  edited: { ConfigMap/a: { data: { level: debug } } }
  plan: update ConfigMap/a data.level

a value that the manifest empties is emptied, though a controller wrote it last:
  applied: { ConfigMap/a: { data: { ca: b } } }
  live: *filled
  edited: { ConfigMap/a: { data: { ca: '' } } }
  plan: update ConfigMap/a data.ca by rotator

a placeholder that a person filled is drift, except in a Secret:
  applied: { ConfigMap/a: { data: { key: '' } }, Secret/a: { data: { key: '' } } }
  live: { ConfigMap/a: { by: k9s, data: { key: a } }, Secret/a: { data: { key: YQ== } } }
  plan: update ConfigMap/a (drift) data.key by k9s

keys that a controller adds inside an atomic list are left to it:
  applied: &pools { Database/a: { spec: { pools: [{ cidr: a, nat: true }] } } }
  live: &defaulted { Database/a: { by: operator, spec: { pools: [{ cidr: a, nat: true, size: 26 }] } } }
  plan: []

a key that leaves an item of that list goes:
  applied: *pools
  live: *defaulted
  edited: { Database/a: { spec: { pools: [{ cidr: a }] } } }
  plan: update Database/a spec.pools[0].nat by operator

a value of the manifest that a controller changes in that list is drift:
  applied: *pools
  live: { Database/a: { by: operator, spec: { pools: [{ cidr: a, nat: false, size: 26 }] } } }
  plan: update Database/a (drift) spec.pools[0].nat by operator

a key that a person adds inside an atomic list is drift:
  applied: *pools
  live: { Database/a: { spec: { pools: [{ cidr: a, nat: true, size: 26 }] } } }
  plan: update Database/a (drift) spec.pools[0].size by kubectl-edit

a suspend is left to the queue that lifted it, and not to a person or in a CronJob:
  applied: { Database/a: &held { spec: { suspend: true } }, Database/b: *held, CronJob/c: *held }
  live:
    Database/a: &lifted { by: kueue, spec: { suspend: false } }
    Database/b: { spec: { suspend: false } }
    CronJob/c: *lifted
  plan: [update Database/b (drift) spec.suspend by kubectl-edit, update CronJob/c (drift) spec.suspend by kueue]

a suspend that the manifest newly sets is applied:
  applied: { Database/a: { spec: { suspend: false } } }
  live: { Database/a: *lifted }
  edited: { Database/a: *held }
  plan: update Database/a spec.suspend by kueue

a claim that has grown keeps its size:
  applied: &small { PersistentVolumeClaim/data: { spec: { resources: { requests: { storage: 900Mi } } } } }
  live: &grown { PersistentVolumeClaim/data: { spec: { resources: { requests: { storage: 5Gi } } } } }
  plan: warning claim-grown PersistentVolumeClaim/data
  says: raise the manifest to 5Gi

a claim that has grown grows with a manifest that passes it:
  applied: *small
  live: *grown
  edited: { PersistentVolumeClaim/data: { spec: { resources: { requests: { storage: 10Gi } } } } }
  plan: update PersistentVolumeClaim/data spec.resources.requests.storage by kubectl-edit

a rollback past a claim's growth keeps its size:
  applied: [{ input: *small }, { input: *grown }]
  rollback: { to: 1 }
  plan: warning claim-grown PersistentVolumeClaim/data
