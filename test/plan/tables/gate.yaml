# docs/safety.md, "The delete gate" and "Restores".
a kept object of anyone's spares the top of its chain of owners:
  applied: { Database/db }
  live:
    StatefulSet/db: { owner: Database/db }
    PersistentVolumeClaim/data: { owner: StatefulSet/db, annotations: &keep { kplan.dev/keep: 'true' } }
  settings: &destroy { operation: destroy }
  plan: 'forget Database/db (not deleted: it holds PersistentVolumeClaim/data, which is kept)'

a kept object spares its Namespace although it has an owner there:
  applied: { Namespace/team }
  live: { ConfigMap/team/owner, Secret/team/key: { owner: ConfigMap/team/owner, annotations: *keep } }
  settings: *destroy
  plan: 'forget Namespace/team (not deleted: it holds Secret/team/key, which is kept)'

a kept object in any namespace spares a cluster-scoped owner:
  applied: { ClusterRole/owner }
  live: { Secret/default/key: { owner: ClusterRole/owner, annotations: *keep } }
  settings: *destroy
  plan: 'forget ClusterRole/owner (not deleted: it holds Secret/default/key, which is kept)'

a kept object in a Namespace or of a CRD that is a dependent spares the owner:
  applied: { ClusterRole/tenant, ClusterRole/package }
  live:
    Namespace/team: { owner: ClusterRole/tenant }
    Secret/team/key: { annotations: *keep }
    CustomResourceDefinition/kettles.a.test: { owner: ClusterRole/package }
    Kettle/k: { annotations: *keep }
  settings: *destroy
  plan: |
    forget ClusterRole/tenant (not deleted: it holds Secret/team/key, which is kept)
    forget ClusterRole/package (not deleted: it holds Kettle/k, which is kept)

someone else's object in a Namespace that is a dependent is a loss:
  applied: { ClusterRole/tenant }
  live: { Namespace/team: { owner: ClusterRole/tenant }, Secret/team/key }
  settings: *destroy
  plan: delete ClusterRole/tenant; takes Secret/team/key; needs --allow-data-loss

a kept volume spares the claim that would take it along: &volume
  applied: { PersistentVolumeClaim/data: { spec: { volumeName: disk } } }
  live: { PersistentVolume/disk: { annotations: *keep, spec: { persistentVolumeReclaimPolicy: Delete } } }
  settings: *destroy
  plan: 'forget PersistentVolumeClaim/data (not deleted: it holds PersistentVolume/disk, which is kept)'

a kept volume that is retained spares no claim:
  <<: *volume
  live: { PersistentVolume/disk: { annotations: *keep, spec: { persistentVolumeReclaimPolicy: Retain } } }
  plan: delete PersistentVolumeClaim/data; takes the data of PersistentVolumeClaim/data

a keep mark that a controller copied spares nothing:
  applied: { Deployment/web }
  live: { ReplicaSet/web-1: { owner: Deployment/web, by: controller, annotations: *keep } }
  settings: *destroy
  plan: delete Deployment/web

what someone else's pod uses is not pruned, and stays recorded: &used
  applied: { ConfigMap/a, ConfigMap/conf, Secret/key, ServiceAccount/runner, PersistentVolumeClaim/data }
  live:
    Pod/theirs:
      spec: &uses
        serviceAccountName: runner
        imagePullSecrets: [{ name: key }]
        containers: [{ name: main, envFrom: [{ configMapRef: { name: conf } }] }]
        volumes: [{ name: data, persistentVolumeClaim: { claimName: data } }]
  input: { ConfigMap/a }
  plan: |
    keep ConfigMap/conf (not pruned yet: Pod/theirs still uses it)
    keep Secret/key (not pruned yet: Pod/theirs still uses it)
    keep ServiceAccount/runner (not pruned yet: Pod/theirs still uses it)
    keep PersistentVolumeClaim/data (not pruned yet: Pod/theirs still uses it)
  recorded: [ConfigMap/a, ConfigMap/conf, Secret/key, ServiceAccount/runner, PersistentVolumeClaim/data]

a template that has no pods is a user too:
  applied: &conf { ConfigMap/a, ConfigMap/conf }
  live: { CronJob/nightly: { spec: { jobTemplate: { spec: { template: { spec: *uses } } } } } }
  removed: [ConfigMap/conf]
  plan: 'keep ConfigMap/conf (not pruned yet: CronJob/nightly still uses it)'

a ServiceAccount uses its pull Secrets:
  applied: { ConfigMap/a, Secret/key }
  live: { ServiceAccount/runner: { imagePullSecrets: [{ name: key }] } }
  removed: [Secret/key]
  plan: 'keep Secret/key (not pruned yet: ServiceAccount/runner still uses it)'

what a pod can do without is pruned:
  applied: *conf
  live: { Pod/theirs: { spec: { volumes: [{ name: conf, configMap: { name: conf, optional: true } }] } } }
  removed: [ConfigMap/conf]
  plan: delete ConfigMap/conf (no longer in the input)

finished pods and Jobs, a Deployment's history and other namespaces are no users:
  applied: *conf
  live:
    Pod/done: { spec: *uses, status: { phase: Succeeded } }
    Job/done: { pod: *uses }
    Deployment/web:
    ReplicaSet/web-1: { owner: Deployment/web, spec: { replicas: 0, template: { spec: *uses } } }
    Pod/default/far: { spec: *uses }
  removed: [ConfigMap/conf]
  plan: delete ConfigMap/conf (no longer in the input)

pods that the plan rolls away are no users: &rolled
  applied:
    ConfigMap/conf:
    StatefulSet/db: { container: &reads { envFrom: [{ configMapRef: { name: conf } }] } }
  live: { Pod/db-0: { owner: StatefulSet/db, spec: *uses } }
  input: { StatefulSet/db: { container: { envFrom: [] } } }
  plan: |
    update StatefulSet/db spec.template.spec.containers[main].envFrom[0]
    delete ConfigMap/conf (no longer in the input)

pods that the plan does not wait for are users:
  <<: *rolled
  settings: { wait: false }
  plan: |
    update StatefulSet/db spec.template.spec.containers[main].envFrom[0]
    keep ConfigMap/conf (not pruned yet: Pod/db-0 still uses it)

pods that are only replaced when someone deletes them are users:
  <<: *rolled
  input: { StatefulSet/db: { container: { envFrom: [] }, spec: { updateStrategy: { type: OnDelete } } } }
  plan: |
    update StatefulSet/db spec.template.spec.containers[main].envFrom[0], spec.updateStrategy.type
    keep ConfigMap/conf (not pruned yet: Pod/db-0 still uses it)

a workload that is pruned with it is no user:
  <<: *rolled
  input: { ConfigMap/a }
  plan: [create ConfigMap/a, delete StatefulSet/db (no longer in the input), delete ConfigMap/conf (no longer in the input)]

a workload that leaves the input and is kept is a user:
  <<: *rolled
  live: { StatefulSet/db: { annotations: *keep } }
  input: { ConfigMap/a }
  plan: |
    create ConfigMap/a
    forget StatefulSet/db (kept by kplan.dev/keep)
    keep ConfigMap/conf (not pruned yet: StatefulSet/db still uses it)

a restored object of the input is taken back: &restored
  applied: { ConfigMap/a, ConfigMap/b }
  entries: { ConfigMap/b: { uid: before-the-backup } }
  plan: |
    keep ConfigMap/b (restored: it has the stack's marks and a new UID)
    warning restored ConfigMap/b

a restored object is not pruned, and stays recorded:
  <<: *restored
  removed: [ConfigMap/b]
  recorded: [ConfigMap/a, ConfigMap/b]
  says: --adopt

a restored object is pruned with --adopt:
  <<: *restored
  removed: [ConfigMap/b]
  settings: { adopt: true }
  plan: |
    delete ConfigMap/b (no longer in the input, restored: it has the stack's marks and a new UID)
    warning restored ConfigMap/b

a restored object stops a destroy:
  <<: *restored
  settings: *destroy
  plan: error restored ConfigMap/b

a restored object that is kept stops no destroy:
  <<: *restored
  live: { ConfigMap/b: { annotations: *keep } }
  settings: *destroy
  plan: [delete ConfigMap/a, forget ConfigMap/b (kept by kplan.dev/keep)]
