# docs/safety.md, "Replacement".
an immutable field forces a replacement, which needs consent: &immutable
  applied: { ConfigMap/a: { data: { level: info } } }
  edited: { ConfigMap/a: { data: { level: debug } } }
  refuses: { ConfigMap/a: immutable data }
  plan: replace ConfigMap/a data.level forces it; needs --allow-replace

kplan.dev/replace gives the consent:
  <<: *immutable
  applied: { ConfigMap/a: { annotations: { kplan.dev/replace: 'true' }, data: { level: info } } }
  plan: replace ConfigMap/a data.level forces it

what would be refused under another name too is invalid, and is not replaced:
  <<: *immutable
  refuses: { ConfigMap: invalid data }
  plan: error invalid-object ConfigMap/a

a policy that forbids the update is not got round by a delete:
  <<: *immutable
  refuses: { ConfigMap/a: policy }
  plan: error denied ConfigMap/a

an object that is kept by its manifest is not replaced:
  <<: *immutable
  edited: { ConfigMap/a: { annotations: { kplan.dev/keep: 'true' }, data: { level: debug } } }
  plan: error kept-object ConfigMap/a

an object that is kept in the cluster is not replaced:
  <<: *immutable
  live: { ConfigMap/a: { annotations: { kplan.dev/keep: 'true' } } }
  plan: error kept-object ConfigMap/a

the owner of a kept object is not replaced:
  <<: *immutable
  applied: { ConfigMap/a: { data: { level: info } }, Secret/child: { annotations: { kplan.dev/keep: 'true' } } }
  live: { Secret/child: { owner: ConfigMap/a } }
  removed: [Secret/child]
  plan: error kept-object ConfigMap/a

a StatefulSet whose selector still matches is recreated around its pods, and their claims: &statefulSet
  applied: { StatefulSet/db: { spec: { serviceName: old } } }
  live: { PersistentVolumeClaim/data-db-0: { owner: StatefulSet/db } }
  edited: { StatefulSet/db: { spec: { serviceName: new } } }
  refuses: { StatefulSet/db: immutable spec }
  plan: replace StatefulSet/db (its pods keep running) spec.serviceName forces it; needs --allow-replace

a StatefulSet with another selector takes its claims along:
  <<: *statefulSet
  edited: { StatefulSet/db: { spec: { selector: { matchLabels: { app: other } } } } }
  plan: >
    replace StatefulSet/db spec.selector.matchLabels.app forces it;
    takes the data of PersistentVolumeClaim/data-db-0; needs --allow-replace; needs --allow-data-loss

an account that leaves a Pod forces a replacement, since the server would keep it:
  applied:
    Pod/web: { annotations: &unwaited { kplan.dev/wait: 'false' }, spec: { serviceAccountName: app } }
    ServiceAccount/app:
    ServiceAccount/default:
  edited: { Pod/web: { spec: { serviceAccountName: null } } }
  plan: replace Pod/web spec.serviceAccountName forces it; needs --allow-replace

an account that admission gave a Pod does not:
  applied: { Pod/web: { annotations: *unwaited, spec: {} }, ServiceAccount/default }
  live: { Pod/web: { spec: { serviceAccountName: app }, by: webhook } }
  plan: []

a Namespace is never replaced:
  applied: { Namespace/team }
  edited: { Namespace/team: { labels: { tier: a } } }
  refuses: { Namespace/team: immutable metadata.labels }
  plan: error invalid-object Namespace/team

a CRD is never replaced:
  applied: { CustomResourceDefinition/kettles.a.test }
  edited: { CustomResourceDefinition/kettles.a.test: { spec: { scope: Cluster } } }
  refuses: { CustomResourceDefinition/kettles.a.test: immutable spec.scope }
  plan: error invalid-object CustomResourceDefinition/kettles.a.test

a claim that running pods mount is never replaced: &mounted
  applied:
    PersistentVolumeClaim/data: { spec: { volumeMode: Filesystem } }
    Deployment/web: { pod: { volumes: [{ name: data, persistentVolumeClaim: { claimName: data } }] } }
  edited: { PersistentVolumeClaim/data: { spec: { volumeMode: Block } } }
  refuses: { PersistentVolumeClaim/data: immutable spec }
  plan: error claim-in-use PersistentVolumeClaim/data

a claim whose pods have stopped needs both consents:
  <<: *mounted
  live: { Deployment/web: { status: { replicas: 0 } } }
  plan: >
    replace PersistentVolumeClaim/data spec.volumeMode forces it;
    takes the data of PersistentVolumeClaim/data; needs --allow-replace; needs --allow-data-loss

a claim that a pod from outside the stack mounts is never replaced:
  <<: *mounted
  live:
    Deployment/web: { status: { replicas: 0 } }
    Pod/theirs: { spec: { nodeName: node, volumes: [{ name: data, persistentVolumeClaim: { claimName: data } }] } }
  says: Pod/shop/theirs mounts it

a CRD update that drops a stored version is an error:
  applied: { CustomResourceDefinition/kettles.a.test }
  edited: { CustomResourceDefinition/kettles.a.test: { spec: { versions: [{ name: v2, served: true, storage: true }] } } }
  refuses: { CustomResourceDefinition/kettles.a.test: invalid status.storedVersions }
  plan: error stored-version CustomResourceDefinition/kettles.a.test

a CRD update that drops a field that objects use is a warning: &dropsField
  applied:
    CustomResourceDefinition/kettles.a.test:
      spec: { versions: [{ name: v1, schema: { openAPIV3Schema: { properties: { litres: { type: integer } } } } }] }
  live: { Kettle/big: { litres: 3 }, Kettle/plain }
  edited:
    CustomResourceDefinition/kettles.a.test:
      spec: { versions: [{ name: v1, schema: { openAPIV3Schema: { properties: {} } } }] }
  plan: |
    update CustomResourceDefinition/kettles.a.test spec.versions[v1].schema.openAPIV3Schema.properties.litres.type
    warning field-in-use CustomResourceDefinition/kettles.a.test
  details: Kettle/big

a CRD update may drop a field that no object uses:
  <<: *dropsField
  live: { Kettle/plain }
  plan: update CustomResourceDefinition/kettles.a.test spec.versions[v1].schema.openAPIV3Schema.properties.litres.type
  details: []
