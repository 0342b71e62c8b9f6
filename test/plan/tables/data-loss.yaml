# docs/safety.md, the table of "Delete guards".
a Namespace with only the stack's objects, and what is made for them, needs no consent:
  applied: { Namespace/team, Service/team/web, Deployment/team/web, ConfigMap/a }
  live:
    ServiceAccount/team/default:
    ConfigMap/team/kube-root-ca.crt:
    Endpoints/team/web:
    Event/team/started:
    ReplicaSet/team/web-1: { owner: Deployment/team/web }
    Pod/team/web-1-a: { owner: ReplicaSet/team/web-1 }
  input: { ConfigMap/a }
  plan: |
    delete Namespace/team (no longer in the input)
    delete Service/team/web (no longer in the input)
    delete Deployment/team/web (no longer in the input)

a Namespace or CRD that holds someone else's objects is guarded in a prune: &foreign
  applied: { Namespace/team, CustomResourceDefinition/kettles.a.test, ConfigMap/a }
  live: { ConfigMap/team/theirs, Kettle/theirs }
  input: { ConfigMap/a }
  plan: |
    delete Namespace/team (no longer in the input); takes ConfigMap/team/theirs; needs --allow-data-loss
    delete CustomResourceDefinition/kettles.a.test (no longer in the input); takes Kettle/theirs; needs --allow-data-loss

a Namespace or CRD that holds someone else's objects is guarded in a destroy:
  <<: *foreign
  settings: &destroy { operation: destroy }
  plan: |
    delete Namespace/team; takes ConfigMap/team/theirs; needs --allow-data-loss
    delete CustomResourceDefinition/kettles.a.test; takes Kettle/theirs; needs --allow-data-loss
    delete ConfigMap/a

a ConstraintTemplate with someone else's constraint is guarded:
  applied: { ConstraintTemplate/labels }
  live: { Labels/theirs }
  settings: *destroy
  plan: delete ConstraintTemplate/labels; takes Labels/theirs; needs --allow-data-loss

a Namespace or CRD with a kind that may not be listed is guarded:
  applied: { Namespace/team, CustomResourceDefinition/kettles.a.test }
  forbidden: [list kettles]
  settings: *destroy
  plan: |
    delete Namespace/team; takes any Kettle.a.test in it, which could not be listed; needs --allow-data-loss
    delete CustomResourceDefinition/kettles.a.test; takes any Kettle.a.test in it, which could not be listed; needs --allow-data-loss

an unowned Secret that the stack's objects name is shown, and needs no consent:
  applied: &namesSecret
    Namespace/team:
    Deployment/team/web: { pod: { volumes: [{ name: tls, secret: { secretName: tls } }] } }
  live: { Secret/team/tls }
  settings: *destroy
  plan: [delete Deployment/team/web, delete Namespace/team; takes Secret/team/tls]

a Secret that the stack's objects name needs consent if a tool owns it:
  applied: *namesSecret
  live: { Secret/team/tls: { annotations: { meta.helm.sh/release-name: certs } } }
  settings: *destroy
  plan: [delete Deployment/team/web, delete Namespace/team; takes Secret/team/tls; needs --allow-data-loss]

another stack's objects are a loss:
  applied: &twoStacks [{ input: { Namespace/team } }, { stack: db, input: { ConfigMap/team/b } }]
  settings: *destroy
  plan: delete Namespace/team; takes ConfigMap/team/b; needs --allow-data-loss

another stack's objects are no loss if the same run deletes them:
  applied: *twoStacks
  stacks: { app: {}, db: {} }
  settings: *destroy
  plan: [delete Namespace/team, '[db] delete ConfigMap/team/b']

a bound claim is guarded in a prune: &claim
  applied: { PersistentVolumeClaim/data, ConfigMap/a }
  input: { ConfigMap/a }
  plan: >
    delete PersistentVolumeClaim/data (no longer in the input);
    takes the data of PersistentVolumeClaim/data; needs --allow-data-loss

a bound claim is only shown in a destroy:
  <<: *claim
  settings: *destroy
  plan: [delete PersistentVolumeClaim/data; takes the data of PersistentVolumeClaim/data, delete ConfigMap/a]

a claim that is not bound holds no data:
  <<: *claim
  live: { PersistentVolumeClaim/data: { status: { phase: Pending } } }
  plan: delete PersistentVolumeClaim/data (no longer in the input)

a bound claim goes with the top of its chain of owners: &chain
  applied: { Database/db, ConfigMap/a }
  live: { StatefulSet/db: { owner: Database/db }, PersistentVolumeClaim/data: { owner: StatefulSet/db } }
  input: { ConfigMap/a }
  plan: delete Database/db (no longer in the input); takes the data of PersistentVolumeClaim/data; needs --allow-data-loss

a claim that a pod owns is scratch space:
  <<: *chain
  live: { Pod/db: { owner: Database/db }, PersistentVolumeClaim/data: { owner: Pod/db } }
  plan: delete Database/db (no longer in the input)

where claims may not be listed, a custom resource may own some:
  <<: *chain
  forbidden: [list persistentvolumeclaims]
  plan: >
    delete Database/db (no longer in the input);
    takes any volume claims that it owns, which could not be listed; needs --allow-data-loss

the claims that a StatefulSet leaves behind go with their Namespace: &leftBehind
  applied:
    Namespace/team:
    StatefulSet/team/db: { spec: { volumeClaimTemplates: [{ metadata: { name: data } }] } }
    ConfigMap/a:
  live: { PersistentVolumeClaim/team/data-db-0 }
  input: { ConfigMap/a }
  plan: |
    delete StatefulSet/team/db (no longer in the input)
    delete Namespace/team (no longer in the input); takes the data of PersistentVolumeClaim/team/data-db-0; needs --allow-data-loss

a destroy only shows the claims that a StatefulSet leaves behind:
  <<: *leftBehind
  settings: *destroy
  plan: |
    delete StatefulSet/team/db
    delete Namespace/team; takes the data of PersistentVolumeClaim/team/data-db-0
    delete ConfigMap/a

an owner of an object that is still in the input is guarded:
  applied: { ConfigMap/parent, Secret/child }
  live: { Secret/child: { owner: ConfigMap/parent, by: operator } }
  removed: [ConfigMap/parent]
  plan: delete ConfigMap/parent (no longer in the input); takes Secret/child, which it owns; needs --allow-data-loss

an owner of an object that the input is yet to adopt, or may only create, is guarded:
  applied: { ConfigMap/parent, ConfigMap/a }
  live: { Secret/new: { owner: ConfigMap/parent, by: operator }, Secret/once: { owner: ConfigMap/parent, by: operator } }
  input: { ConfigMap/a, Secret/new, Secret/once: { annotations: { kustomize.toolkit.fluxcd.io/ssa: IfNotPresent } } }
  plan: |
    update Secret/new (adopted)
    delete ConfigMap/parent (no longer in the input); takes Secret/new, which it owns; takes Secret/once, which it owns; needs --allow-data-loss

another tool's mark on a dependent without a controller counts, whoever wrote it:
  applied: { ConfigMap/parent, ConfigMap/a }
  live:
    Secret/child: { owner: ConfigMap/parent, controller: false, by: velero, annotations: { meta.helm.sh/release-name: x } }
    Secret/copy: { owner: ConfigMap/parent, by: operator, annotations: { meta.helm.sh/release-name: x } }
  input: { ConfigMap/a }
  plan: delete ConfigMap/parent (no longer in the input); takes Secret/child, which it owns; needs --allow-data-loss

a dependent that Argo CD tracks by label counts, although it has a controller:
  applied: { ConfigMap/parent, ConfigMap/a }
  live:
    Secret/child: { owner: ConfigMap/parent, by: argocd-controller, labels: { app.kubernetes.io/instance: x } }
    Secret/copy: { owner: ConfigMap/parent, by: operator, labels: { app.kubernetes.io/instance: x } }
  input: { ConfigMap/a }
  plan: delete ConfigMap/parent (no longer in the input); takes Secret/child, which it owns; needs --allow-data-loss

a finalizer that tears down more is guarded in a prune:
  applied:
    Application/web: &cascading { finalizers: [resources-finalizer.argocd.argoproj.io] }
    Kustomization/web: { finalizers: [finalizers.fluxcd.io], spec: { prune: true } }
    Cluster/edge: { finalizers: [cluster.cluster.x-k8s.io] }
    Database/cloud: { finalizers: [finalizer.managedresource.crossplane.io] }
  input: { ConfigMap/a }
  plan: |
    create ConfigMap/a
    delete Application/web (no longer in the input); takes everything that this Argo CD Application deployed (finalizer resources-finalizer.argocd.argoproj.io); needs --allow-data-loss
    delete Kustomization/web (no longer in the input); takes everything that Flux deployed for it (finalizer finalizers.fluxcd.io); needs --allow-data-loss
    delete Cluster/edge (no longer in the input); takes the cluster that it describes (finalizer cluster.cluster.x-k8s.io); needs --allow-data-loss
    delete Database/cloud (no longer in the input); takes the external resource that it manages (finalizer finalizer.managedresource.crossplane.io); needs --allow-data-loss

a finalizer that tears down more is only shown in a destroy:
  applied: { Application/web: *cascading }
  settings: *destroy
  plan: >
    delete Application/web;
    takes everything that this Argo CD Application deployed (finalizer resources-finalizer.argocd.argoproj.io)

a finalizer that is told to leave things behind takes nothing:
  applied:
    Application/web:
    Kustomization/web: { finalizers: [finalizers.fluxcd.io], spec: { prune: false } }
    Database/cloud: { finalizers: [finalizer.managedresource.crossplane.io], spec: { deletionPolicy: Orphan } }
  settings: *destroy
  plan: [delete Application/web, delete Kustomization/web, delete Database/cloud]

a claim that was adopted is guarded in a destroy too:
  applied: { PersistentVolumeClaim/data }
  entries: { PersistentVolumeClaim/data: { origin: adopted } }
  settings: *destroy
  plan: delete PersistentVolumeClaim/data; takes the data of PersistentVolumeClaim/data; needs --allow-data-loss

the claims of an owner that was adopted are guarded in a destroy too:
  applied: { Database/db }
  live: { PersistentVolumeClaim/data: { owner: Database/db } }
  entries: { Database/db: { origin: adopted } }
  settings: *destroy
  plan: delete Database/db; takes the data of PersistentVolumeClaim/data; needs --allow-data-loss

a claim that another stack of the project made is only shown in a destroy:
  applied: { PersistentVolumeClaim/data }
  entries: { PersistentVolumeClaim/data: { origin: moved } }
  settings: *destroy
  plan: delete PersistentVolumeClaim/data; takes the data of PersistentVolumeClaim/data

a bound claim goes with an owner that is cluster-scoped:
  applied: { ClusterRole/owner, ConfigMap/a }
  live: { PersistentVolumeClaim/default/data: { owner: ClusterRole/owner } }
  input: { ConfigMap/a }
  plan: >
    delete ClusterRole/owner (no longer in the input);
    takes the data of PersistentVolumeClaim/default/data; needs --allow-data-loss

an owner of another stack's object is guarded:
  applied: [{ input: { ConfigMap/parent } }, { stack: db, input: { Secret/child } }]
  live: { Secret/child: { owner: ConfigMap/parent } }
  settings: *destroy
  plan: delete ConfigMap/parent; takes Secret/child, which it owns; needs --allow-data-loss

a dependent with marks that its controller copied is no loss:
  applied: { Database/db }
  live: { Secret/child: { owner: Database/db, by: operator, labels: { applyset.kubernetes.io/part-of: applyset-x-v1 } } }
  settings: *destroy
  plan: delete Database/db

scaling down with whenScaled Delete is guarded: &scaled
  applied:
    StatefulSet/db:
      spec:
        replicas: 3
        persistentVolumeClaimRetentionPolicy: { whenScaled: Delete }
        volumeClaimTemplates: [{ metadata: { name: data } }]
  live: &claims { PersistentVolumeClaim/data-db-0, PersistentVolumeClaim/data-db-1, PersistentVolumeClaim/data-db-2 }
  edited: { StatefulSet/db: { spec: { replicas: 2 } } }
  plan: update StatefulSet/db spec.replicas; takes the data of PersistentVolumeClaim/data-db-2; needs --allow-data-loss

moving the first ordinal up is guarded like scaling down:
  <<: *scaled
  edited: { StatefulSet/db: { spec: { ordinals: { start: 1 } } } }
  plan: update StatefulSet/db spec.ordinals.start; takes the data of PersistentVolumeClaim/data-db-0; needs --allow-data-loss

undoing a scale-up by hand is guarded:
  <<: *scaled
  live: { StatefulSet/db: { spec: { replicas: 4 } }, PersistentVolumeClaim/data-db-3 }
  edited: {}
  plan: >
    update StatefulSet/db (drift) spec.replicas by kubectl-edit;
    takes the data of PersistentVolumeClaim/data-db-3; needs --allow-data-loss

scaling down loses nothing if the same change retains the claims:
  <<: *scaled
  edited: { StatefulSet/db: { spec: { replicas: 2, persistentVolumeClaimRetentionPolicy: { whenScaled: Retain } } } }
  plan: update StatefulSet/db spec.replicas, spec.persistentVolumeClaimRetentionPolicy.whenScaled

scaling up loses nothing:
  <<: *scaled
  edited: { StatefulSet/db: { spec: { replicas: 4 } } }
  plan: update StatefulSet/db spec.replicas

scaling down is refused if a claim that would go is kept:
  <<: *scaled
  live: { PersistentVolumeClaim/data-db-2: { annotations: { kplan.dev/keep: 'true' } } }
  plan: error kept-object StatefulSet/db

setting a released volume's policy to Delete is guarded:
  applied: { PersistentVolume/disk: { spec: { persistentVolumeReclaimPolicy: Retain } } }
  live: { PersistentVolume/disk: { status: { phase: Released } } }
  edited: { PersistentVolume/disk: { spec: { persistentVolumeReclaimPolicy: Delete } } }
  plan: >
    update PersistentVolume/disk spec.persistentVolumeReclaimPolicy;
    takes the data of PersistentVolume/disk; needs --allow-data-loss

a new StatefulSet that scales down the pods that one of its name left is guarded:
  live: { Pod/db-0, Pod/db-1, PersistentVolumeClaim/data-db-0, PersistentVolumeClaim/data-db-1 }
  input:
    StatefulSet/db:
      spec: { persistentVolumeClaimRetentionPolicy: { whenScaled: Delete }, volumeClaimTemplates: [{ metadata: { name: data } }] }
  plan: create StatefulSet/db; takes the data of PersistentVolumeClaim/data-db-1; needs --allow-data-loss

an update that names only owners that do not exist is refused:
  applied: { ConfigMap/a }
  edited: { ConfigMap/a: { metadata: { ownerReferences: [{ apiVersion: v1, kind: Secret, name: gone, uid: old }] } } }
  plan: error absent-owner ConfigMap/a
