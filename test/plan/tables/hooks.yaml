# docs/plans.md, "Hooks", and docs/annotations.md, "Hooks".
a first apply runs the hooks for an install, and has those for a failure ready:
  input: &hooks
    ConfigMap/a: { data: { level: info } }
    Job/install: { annotations: { helm.sh/hook: pre-install } }
    Job/upgrade: { annotations: { helm.sh/hook: pre-upgrade } }
    Job/smoke: &postApply { annotations: { kplan.dev/hook: post-apply } }
    Job/page: { annotations: { kplan.dev/hook: on-failure } }
    Job/backup: { annotations: { kplan.dev/hook: pre-destroy } }
    Job/sweep: { annotations: { helm.sh/hook: post-delete } }
  plan: [run pre-apply Job/install, create ConfigMap/a, run post-apply Job/smoke, run on-failure Job/page]

a changed input runs the hooks for an upgrade:
  applied: *hooks
  edited: { ConfigMap/a: { data: { level: debug } } }
  plan: [run pre-apply Job/upgrade, update ConfigMap/a data.level, run post-apply Job/smoke, run on-failure Job/page]

the same input runs no hook:
  applied: *hooks
  plan: []

repairing drift runs no hook:
  applied: *hooks
  deleted: [ConfigMap/a, Job/smoke]
  plan: create ConfigMap/a (deleted outside kplan)

install hooks run until the stack's first success:
  applied: [{ input: *hooks, jobs: fail }]
  plan: [run pre-apply Job/install, create ConfigMap/a, run post-apply Job/smoke, run on-failure Job/page]

a hook that has succeeded for this input does not run again with the one that failed:
  applied:
    - jobs: fail
      input: { ConfigMap/flag: &preApply { annotations: { kplan.dev/hook: pre-apply } }, Job/smoke: *postApply }
  plan: run post-apply Job/smoke

a hook that was cleaned up is made again for a Job that is still to run:
  applied: [{ jobs: fail, input: { ServiceAccount/smoke: *preApply, Job/smoke: *postApply } }]
  deleted: [ServiceAccount/smoke]
  plan: [run pre-apply ServiceAccount/smoke, run post-apply Job/smoke]

taking over from Helm is an upgrade:
  live: { ConfigMap/a: { annotations: { meta.helm.sh/release-name: web } } }
  input: &chart
    ConfigMap/a:
    Job/install: { annotations: { helm.sh/hook: post-install } }
    Job/upgrade: { annotations: { helm.sh/hook: post-upgrade } }
  settings: { adopt: true }
  plan: ['update ConfigMap/a (adopted from Helm release web) metadata.annotations["meta.helm.sh/release-name"]', run post-apply Job/upgrade]

taking over from another stack is an upgrade:
  applied: [{ stack: db, input: { ConfigMap/a } }]
  input: *chart
  settings: { adopt: true }
  plan: [update ConfigMap/a (adopted from stack db (recorded in namespace shop)), run post-apply Job/upgrade]

adopting an object with no owner is an install:
  live: { ConfigMap/a }
  input: *chart
  plan: [update ConfigMap/a (adopted), run post-apply Job/install]

a hook that runs always needs no change:
  applied: &counted
    Job/always: { annotations: { kplan.dev/hook: pre-apply, kplan.dev/run: always } }
    Job/once: { annotations: { kplan.dev/hook: pre-apply, kplan.dev/run: once } }
  plan: run pre-apply Job/always

a hook that runs once stays idle for a new input:
  applied: *counted
  edited: { ConfigMap/a }
  plan: [run pre-apply Job/always, create ConfigMap/a]

a hook runs in each of its phases:
  input: { Job/notify: { annotations: { argocd.argoproj.io/hook: 'PreSync,Sync,PostSync' } } }
  plan: [run pre-apply Job/notify, run apply Job/notify, run post-apply Job/notify]

a hook's object is made anew for each run, but a volume is applied in place and never cleaned up:
  applied:
    Job/migrate: &cleaned { annotations: { helm.sh/hook: pre-install, helm.sh/hook-delete-policy: hook-failed } }
    PersistentVolumeClaim/data: *cleaned
  input:
    Job/migrate: &anew
      annotations: { helm.sh/hook: pre-upgrade, helm.sh/hook-delete-policy: 'before-hook-creation,hook-succeeded' }
    PersistentVolumeClaim/data: *anew
  plan: [run pre-apply Job/migrate; deleted once succeeded, run pre-apply PersistentVolumeClaim/data]
  replaces: Job/migrate

a hook Job that outlasted its run is waited for, and not made anew:
  applied: &outlasted [{ input: { Job/migrate: *preApply }, jobs: keep running, timeoutMs: 50 }]
  plan: run pre-apply Job/migrate
  replaces: []

a hook Job that outlasted its run is made anew for another input:
  applied: *outlasted
  edited: { ConfigMap/a }
  plan: [run pre-apply Job/migrate, create ConfigMap/a]
  replaces: Job/migrate

a hook does not replace an object that is not the stack's:
  live: { Job/migrate }
  input: { Job/migrate: *preApply }
  plan: error owned-elsewhere Job/migrate

a hook replaces the one that Helm left behind:
  live: { Job/migrate: { annotations: { helm.sh/hook: pre-install } } }
  input: { Job/migrate: *preApply }
  plan: run pre-apply Job/migrate (adopted)

a destroy runs its own hooks, and leaves none of them behind:
  applied: *hooks
  settings: { operation: destroy }
  plan: |
    run pre-destroy Job/backup; deleted once succeeded
    delete ConfigMap/a
    delete Job/install
    delete Job/smoke
    run post-destroy Job/sweep; deleted once succeeded

--no-hooks leaves out a destroy's hooks:
  applied: *hooks
  settings: { operation: destroy, hooks: false }
  plan: [delete ConfigMap/a, delete Job/install, delete Job/smoke]

no destroy hook runs once another tool has taken over an object:
  applied: &backedUp { ConfigMap/a, Job/backup: { annotations: { kplan.dev/hook: pre-destroy } } }
  live: { ConfigMap/a: { annotations: { meta.helm.sh/release-name: web } } }
  settings: { operation: destroy }
  plan: [forget ConfigMap/a (now belongs to Helm release web), warning hooks-skipped]

no destroy hook runs once another stack has taken over an object:
  applied: [{ input: *backedUp }, { stack: db, input: { ConfigMap/a }, adopt: true }]
  settings: { operation: destroy }
  plan: [forget ConfigMap/a (now belongs to stack db (recorded in namespace shop)), warning hooks-skipped]

an object that was merely recreated stops no destroy hook:
  applied: *backedUp
  deleted: [ConfigMap/a]
  live: { ConfigMap/a }
  settings: { operation: destroy }
  plan: [run pre-destroy Job/backup; deleted once succeeded, forget ConfigMap/a (recreated by someone else)]

a hook that is cleaned up may not take over someone else's object:
  live: { Secret/login }
  input: { Secret/login: { annotations: { helm.sh/hook: pre-install, helm.sh/hook-delete-policy: hook-succeeded } } }
  plan: error owned-elsewhere Secret/login
