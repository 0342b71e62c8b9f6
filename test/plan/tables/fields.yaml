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
