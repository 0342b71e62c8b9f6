# docs/plans.md, "The diff", and the flags that narrow a plan.
a new object is created, and recorded first:
  input: { ConfigMap/a }
  plan: create ConfigMap/a
  recorded: ConfigMap/a pending

an unchanged object needs no dry run, and is still health-checked:
  applied: { Deployment/web }
  plan: []
  dryRuns: []
  waits: Deployment/web

a changed manifest is an update:
  applied: &settings { ConfigMap/a: { data: { level: info } } }
  edited: { ConfigMap/a: { data: { level: debug } } }
  plan: update ConfigMap/a data.level

a changed object is drift, and names who changed it:
  applied: *settings
  live: { ConfigMap/a: { data: { level: debug } } }
  plan: update ConfigMap/a (drift) data.level by kubectl-edit

a field that a controller added is no drift:
  applied: *settings
  live: { ConfigMap/a: { data: { extra: x }, by: operator } }
  plan: []
  dryRuns: ConfigMap/a

a field that a person added is reported, and stays: &added
  applied: *settings
  live: { ConfigMap/a: { data: { extra: x }, annotations: { kplan.dev/keep: 'true' } } }
  plan: warning edited-by-hand ConfigMap/a
  details: data.extra
  says: added by kubectl-edit

a field that leaves the manifest goes, though a person or an addition to its list has taken it from kplan:
  applied: { Database/db: { spec: { size: 1, mode: a, pools: [{ cidr: a }], kept: 1 } } }
  live: { Database/db: { spec: { mode: b, pools: [{ cidr: a, block: 26 }] } } }
  input: { Database/db: { spec: { kept: 1 } } }
  plan: update Database/db spec.size, spec.mode by kubectl-edit, spec.pools by kubectl-edit

a Secret's value that a person has set stays when its key leaves the manifest:
  applied: { Secret/login: { data: { password: Y2hhbmdlbWU= } } }
  live: { Secret/login: { data: { password: cmVhbA== } } }
  input: { Secret/login }
  plan: warning edited-by-hand Secret/login

a value that leaves the manifest stays if a controller has taken it:
  applied: { Database/db: { spec: { image: a, pools: [{ cidr: a }], kept: 1 } } }
  live: { Database/db: { spec: { image: b, pools: [{ cidr: a, block: 26 }] }, by: operator } }
  input: { Database/db: { spec: { kept: 1 } } }
  plan: update Database/db spec.pools by operator

--revert-edits removes a field that a person added, and no mark:
  <<: *added
  settings: { revertEdits: true }
  plan: update ConfigMap/a (drift) data.extra by kubectl-edit
  details: []
  says: ''

an object that someone deleted is created again:
  applied: *settings
  deleted: [ConfigMap/a]
  plan: create ConfigMap/a (deleted outside kplan)

a terminating object is made again, with no consent:
  applied: { PersistentVolumeClaim/data }
  live: { PersistentVolumeClaim/data: &terminating { metadata: { deletionTimestamp: '2026-01-01T00:00:00Z' } } }
  plan: create PersistentVolumeClaim/data (is being deleted; made again once it is gone)

all that is in a terminating Namespace is made again:
  applied: { Namespace/team, ConfigMap/team/a }
  live: { Namespace/team: *terminating }
  plan: |
    create Namespace/team (is being deleted; made again once it is gone, checked at apply)
    create ConfigMap/team/a (is being deleted; made again once it is gone, checked at apply)

a create-only object is created:
  input: &createOnly
    Secret/seed: { annotations: { kustomize.toolkit.fluxcd.io/ssa: IfNotPresent }, data: { key: YQ== } }
  plan: create Secret/seed

a create-only object is never updated:
  applied: *createOnly
  edited: { Secret/seed: { data: { key: Yg== } } }
  plan: []
  recorded: Secret/seed

a create-only object that someone else made never becomes the stack's:
  live: { Secret/seed }
  input: *createOnly
  plan: []
  recorded: []

an awaited object is never owned:
  input: { Secret/token: { annotations: { kapp.k14s.io/exists: '' } } }
  plan: await Secret/token
  recorded: []

a dependency outside the input is awaited:
  live: { Secret/token }
  input: &needsToken { ConfigMap/a: { annotations: { kplan.dev/depends-on: Secret/token } } }
  plan: [await Secret/token, create ConfigMap/a]
  recorded: ConfigMap/a pending

a dependency that is nowhere is an error:
  input: *needsToken
  plan: error missing-dependency

an object whose Namespace or CRD comes in the plan is checked at apply:
  input: { Namespace/team, ConfigMap/team/a, CustomResourceDefinition/kettles.a.test, Kettle/k }
  plan: |
    create Namespace/team
    create ConfigMap/team/a (checked at apply)
    create CustomResourceDefinition/kettles.a.test
    create Kettle/k (checked at apply)

a missing Namespace and an unknown kind are reported together:
  input: { ConfigMap/team/a, Kettle/k }
  plan: [error missing-namespace ConfigMap/team/a, error unknown-kind Kettle/k]
  says: --create-namespace

--target takes prerequisites along, and leaves the rest of the input and the record alone:
  applied: { ConfigMap/old }
  input: { ConfigMap/a, ConfigMap/b: { annotations: { kplan.dev/depends-on: ConfigMap/a } }, ConfigMap/c }
  settings: { targets: [ConfigMap/b] }
  plan: [create ConfigMap/a, create ConfigMap/b]
  recorded: [ConfigMap/a pending, ConfigMap/b pending, ConfigMap/old]
  runs: app partial

--target prunes an object that it names:
  applied: { ConfigMap/a, ConfigMap/b, ConfigMap/c }
  removed: [ConfigMap/a, ConfigMap/b]
  settings: { targets: [ConfigMap/a] }
  plan: delete ConfigMap/a (no longer in the input)

in a destroy, --target takes dependents and contents along:
  applied:
    Namespace/team:
    ConfigMap/team/a:
    ConfigMap/b: { annotations: { kplan.dev/depends-on: ConfigMap/team/a } }
    ConfigMap/c:
  settings: { operation: destroy, targets: [Namespace/team] }
  plan: [delete Namespace/team, delete ConfigMap/team/a, delete ConfigMap/b]

--no-prune deletes nothing, and forgets nothing:
  applied: { ConfigMap/a, ConfigMap/b }
  removed: [ConfigMap/b]
  settings: { prune: false }
  plan: []
  recorded: [ConfigMap/a, ConfigMap/b]

--no-wait still waits for a CRD that is used, and for a hook:
  input:
    CustomResourceDefinition/kettles.a.test:
    Kettle/k:
    Job/migrate: { annotations: { kplan.dev/hook: pre-apply } }
  settings: { wait: false }
  plan: |
    run pre-apply Job/migrate
    create CustomResourceDefinition/kettles.a.test
    create Kettle/k (checked at apply)
  waits: [CustomResourceDefinition/kettles.a.test, Job/migrate]
