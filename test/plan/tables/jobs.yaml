# docs/plans.md, "Jobs".
a new Job is created, and waited for:
  input: { Job/seed }
  plan: create Job/seed
  waits: Job/seed

a Job that succeeded is left alone:
  applied: { Job/seed }
  plan: []
  waits: []

a Job that its TTL has removed already ran:
  applied: { Job/seed }
  deleted: [Job/seed]
  plan: &alreadyRan keep Job/seed (already ran; it runs again when its manifest changes)
  recorded: Job/seed

a Job that is still running is only waited for:
  applied: &unfinished [{ input: { Job/seed }, jobs: keep running, timeoutMs: 50 }]
  plan: []
  waits: Job/seed

a Job that went before its success was recorded runs again:
  applied: *unfinished
  deleted: [Job/seed]
  plan: create Job/seed

a changed Job is replaced with no consent:
  applied: { Job/seed }
  edited: &changed { Job/seed: { container: { image: 'app:2' } } }
  plan: replace Job/seed (changed since it last ran) spec.template.spec.containers[main].image forces it

a changed Job that is still running is replaced with no consent:
  applied: *unfinished
  edited: *changed
  refuses: { Job/seed: immutable spec.template }
  plan: replace Job/seed spec.template.spec.containers[main].image forces it

a changed Job that is kept is still replaced:
  applied: { Job/seed: { annotations: { kplan.dev/keep: 'true' } } }
  edited: *changed
  plan: replace Job/seed (changed since it last ran) spec.template.spec.containers[main].image forces it

a changed Job that has expired is created:
  applied: { Job/seed }
  deleted: [Job/seed]
  edited: *changed
  plan: create Job/seed (changed since it last ran)

kplan's own annotations are no change:
  applied: { Job/seed }
  deleted: [Job/seed]
  edited: { Job/seed: { annotations: { kplan.dev/keep: 'true' } } }
  plan: *alreadyRan

a failed Job runs again:
  applied: [{ input: { Job/seed }, jobs: fail }]
  plan: replace Job/seed (failed last time)

a Job that runs once does not run for a change:
  applied: &once { Job/seed: { annotations: { kplan.dev/run: once } } }
  edited: *changed
  plan: keep Job/seed (already ran, and runs only once)

a Job that runs once runs again until it has succeeded:
  applied: [{ input: *once, jobs: fail }]
  plan: replace Job/seed (failed last time)

a Job that runs always is simply created the first time:
  input: &always { Job/seed: { annotations: { kplan.dev/run: always } } }
  plan: create Job/seed

a Job that runs always is replaced on every apply:
  applied: *always
  plan: replace Job/seed (runs on every apply)

a Job that runs always is created if it has expired:
  applied: *always
  deleted: [Job/seed]
  plan: create Job/seed (runs on every apply)

a Job that writes into an object runs again when that is recreated:
  applied: &filling
    Secret/cert:
    ServiceAccount/filler:
    Role/filler: { rules: [{ apiGroups: [''], resources: [secrets], verbs: [patch] }] }
    RoleBinding/filler:
      roleRef: { kind: Role, name: filler }
      subjects: [{ kind: ServiceAccount, name: filler, namespace: shop }]
    Job/fill: &fill { pod: { serviceAccountName: filler }, container: { args: [patch, secret, cert] } }
  deleted: [Secret/cert]
  plan: [create Secret/cert (deleted outside kplan), replace Job/fill (runs again for the new Secret/cert)]
  drift: [settled, Secret/cert restorable, Job/fill restorable]

a Job does not run again when what it writes into is only updated:
  applied: *filling
  edited: { Secret/cert: { type: Opaque } }
  plan: update Secret/cert type

a Job that runs once does not run again for a recreated object:
  applied: { <<: *filling, Job/fill: { <<: *fill, annotations: { kplan.dev/run: once } } }
  deleted: [Secret/cert]
  plan: [create Secret/cert (deleted outside kplan), 'keep Job/fill (already ran, and runs only once)']

a Job runs again when a rollback recreates what it writes into:
  applied: [{ input: *filling }, { input: { ConfigMap/a } }, { input: *filling }]
  deleted: [Secret/cert]
  rollback: { to: 1 }
  plan: [create Secret/cert (deleted outside kplan), replace Job/fill (runs again for the new Secret/cert)]
