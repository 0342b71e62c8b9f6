# docs/history.md, "Rollback".
a rollback restores what was pruned or changed, and removes what was added:
  applied:
    - input: { ConfigMap/a: { data: { level: info } }, ConfigMap/pruned }
    - input: { ConfigMap/a: { data: { level: debug } }, ConfigMap/added }
  rollback: &first { to: 1 }
  plan: [update ConfigMap/a data.level, create ConfigMap/pruned, delete ConfigMap/added (no longer in the input)]

a Job that finished under a revision that succeeded is not run again:
  applied: [{ input: { ConfigMap/a, Job/seed } }, { input: { ConfigMap/a } }]
  rollback: *first
  plan: keep Job/seed (already ran under an earlier revision)
  recorded: [ConfigMap/a, Job/seed]

a Job that is in no revision that succeeded is run:
  applied: [{ input: { ConfigMap/a, Job/seed }, jobs: fail }, { input: { ConfigMap/a } }]
  rollback: *first
  plan: create Job/seed

the Job of a later revision is deleted: &laterJob
  applied: [{ input: { Job/seed } }, { input: { Job/seed: { container: { image: 'app:2' } } } }]
  rollback: *first
  plan: delete Job/seed (of a later revision; the earlier one is not run again)

the Job of a later revision stays if it is kept:
  <<: *laterJob
  live: { Job/seed: { annotations: { kplan.dev/keep: 'true' } } }
  plan: keep Job/seed (already ran under an earlier revision)

a Job that runs always does not run for a rollback:
  applied:
    - input: { Job/seed: &always { annotations: { kplan.dev/run: always } } }
    - input: { Job/seed: *always, ConfigMap/a }
  rollback: *first
  plan: [keep Job/seed (already ran under an earlier revision), delete ConfigMap/a (no longer in the input)]

only Helm's rollback hooks run:
  applied:
    - input: &hooks
        Job/before: { annotations: { helm.sh/hook: pre-rollback } }
        Job/after: { annotations: { helm.sh/hook: post-rollback } }
        Job/upgrade: { annotations: { helm.sh/hook: pre-upgrade } }
        Job/migrate: { annotations: { kplan.dev/hook: pre-apply } }
        Job/sync: { annotations: { argocd.argoproj.io/hook: PostSync } }
    - input: { <<: *hooks, ConfigMap/a }
  rollback: *first
  plan: [run pre-apply Job/before, delete ConfigMap/a (no longer in the input), run post-apply Job/after]

delete guards hold: &addedClaim
  applied: [{ input: { ConfigMap/a } }, { input: { ConfigMap/a, PersistentVolumeClaim/data } }]
  rollback: *first
  plan: >
    delete PersistentVolumeClaim/data (no longer in the input);
    takes the data of PersistentVolumeClaim/data; needs --allow-data-loss

a Namespace from --create-namespace stays:
  applied: &implicit [{ input: { ConfigMap/a } }, { input: { ConfigMap/a, ConfigMap/team/b }, createNamespace: true }]
  rollback: *first
  plan: [delete ConfigMap/team/b (no longer in the input), keep Namespace/team (made by --create-namespace)]
  recorded: [ConfigMap/a, ConfigMap/team/b, Namespace/team]

a Namespace from --create-namespace that holds a kept object stays:
  applied:
    - input: { ConfigMap/a }
    - input: { ConfigMap/a, ConfigMap/team/b: { metadata: { annotations: { kplan.dev/keep: "true" } } } }
      createNamespace: true
  rollback: *first
  plan: |
    forget ConfigMap/team/b (kept by kplan.dev/keep)
    keep Namespace/team (made by --create-namespace)

an apply prunes an unused Namespace from --create-namespace:
  applied: *implicit
  input: { ConfigMap/a }
  plan: [delete ConfigMap/team/b (no longer in the input), delete Namespace/team (no longer in the input)]

after a failure, only what the failed apply created is deleted:
  applied: [{ input: { ConfigMap/a } }, { input: { ConfigMap/a, ConfigMap/new, ConfigMap/adopted } }]
  rollback: { to: 1, deletable: [ConfigMap/new] }
  plan: |
    delete ConfigMap/new (no longer in the input)
    keep ConfigMap/adopted (left in place)
    warning left-in-place ConfigMap/adopted
  recorded: [ConfigMap/a, ConfigMap/adopted, ConfigMap/new]

after a failure, nothing that needs consent is deleted:
  <<: *addedClaim
  rollback: { to: 1, deletable: [PersistentVolumeClaim/data] }
  plan: [keep PersistentVolumeClaim/data (left in place), warning data-loss PersistentVolumeClaim/data]

after a failure, no owner, CRD or Namespace takes along what stays:
  applied:
    - input: { ConfigMap/a }
    - input: { ConfigMap/a, Namespace/team, CustomResourceDefinition/kettles.a.test, Kettle/team/k, Secret/team/child }
  live: { Secret/team/child: { owner: Kettle/team/k } }
  rollback: { to: 1, deletable: [Namespace/team, CustomResourceDefinition/kettles.a.test, Kettle/team/k] }
  plan: |
    keep Secret/team/child (left in place)
    keep Kettle/team/k (left in place)
    keep CustomResourceDefinition/kettles.a.test (left in place)
    keep Namespace/team (left in place)
    warning left-in-place Secret/team/child
    warning left-in-place Kettle/team/k
    warning left-in-place CustomResourceDefinition/kettles.a.test
    warning left-in-place Namespace/team

after a failure, no ConstraintTemplate takes along a constraint that stays:
  applied: [{ input: { ConfigMap/a } }, { input: { ConfigMap/a, ConstraintTemplate/labels, Labels/owner } }]
  rollback: { to: 1, deletable: [ConstraintTemplate/labels] }
  plan: |
    keep Labels/owner (left in place)
    keep ConstraintTemplate/labels (left in place)
    warning left-in-place Labels/owner
    warning left-in-place ConstraintTemplate/labels

an object that came from another stack, or was adopted, is left in place:
  applied: [{ input: { ConfigMap/a } }, { input: { ConfigMap/a, ConfigMap/moved, ConfigMap/adopted, ConfigMap/new } }]
  entries: { ConfigMap/moved: { origin: moved }, ConfigMap/adopted: { origin: adopted } }
  rollback: { to: 1 }
  plan: |
    keep ConfigMap/moved (left in place: the stack did not create it)
    keep ConfigMap/adopted (left in place: the stack did not create it)
    delete ConfigMap/new (no longer in the input)

a restored object that a later revision created is deleted with --adopt:
  applied: [{ input: { ConfigMap/a } }, { input: { ConfigMap/a, ConfigMap/new } }]
  entries: { ConfigMap/new: { uid: before-the-backup } }
  rollback: { to: 1 }
  settings: { adopt: true }
  plan: |
    delete ConfigMap/new (no longer in the input, restored: it has the stack's marks and a new UID)
    warning restored ConfigMap/new
