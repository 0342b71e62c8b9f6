# docs/safety.md, "Ownership", and docs/annotations.md, "Marks of another owner".
an object with no owner is adopted:
  live: { ConfigMap/a }
  input: { ConfigMap/a }
  plan: update ConfigMap/a (adopted)

the label that helm template writes proves no owner:
  live: { ConfigMap/a: { labels: { app.kubernetes.io/managed-by: Helm }, by: script } }
  input: { ConfigMap/a }
  plan: update ConfigMap/a (adopted)

each tool's object stops the plan: &tools
  live:
    ConfigMap/a: &helm { annotations: { meta.helm.sh/release-name: web } }
    ConfigMap/b: { annotations: { argocd.argoproj.io/tracking-id: 'web:/ConfigMap:shop/b' } }
    ConfigMap/c: { labels: { kustomize.toolkit.fluxcd.io/name: web } }
    ConfigMap/d: { labels: { kapp.k14s.io/app: '17' } }
    ConfigMap/e: { annotations: { config.k8s.io/owning-inventory: web } }
    ConfigMap/f: { labels: { applyset.kubernetes.io/part-of: applyset-x-v1 } }
  input: { ConfigMap/a, ConfigMap/b, ConfigMap/c, ConfigMap/d, ConfigMap/e, ConfigMap/f }
  plan: |
    error owned-elsewhere ConfigMap/a
    error owned-elsewhere ConfigMap/b
    error owned-elsewhere ConfigMap/c
    error owned-elsewhere ConfigMap/d
    error owned-elsewhere ConfigMap/e
    error owned-elsewhere ConfigMap/f

--adopt takes each tool's object, names the owner and removes its mark:
  <<: *tools
  settings: { adopt: true }
  plan: |
    update ConfigMap/a (adopted from Helm release web) metadata.annotations["meta.helm.sh/release-name"]
    update ConfigMap/b (adopted from Argo CD application web) metadata.annotations["argocd.argoproj.io/tracking-id"]
    update ConfigMap/c (adopted from Flux Kustomization web) metadata.labels["kustomize.toolkit.fluxcd.io/name"]
    update ConfigMap/d (adopted from kapp app 17) metadata.labels["kapp.k14s.io/app"]
    update ConfigMap/e (adopted from kpt inventory web) metadata.annotations["config.k8s.io/owning-inventory"]
    update ConfigMap/f (adopted from ApplySet applyset-x-v1)

the objects of one owner make one error:
  live: { ConfigMap/a: *helm, ConfigMap/b: *helm }
  input: { ConfigMap/a, ConfigMap/b }
  plan: error owned-elsewhere
  details: [ConfigMap/a, ConfigMap/b]
  says: 2 objects already belong to Helm release web if it is to be kplan's, stop managing it with that tool

another stack's object stops the plan, with the flags that name that stack:
  applied: &inDb [{ stack: db, input: { ConfigMap/a, ConfigMap/b } }]
  input: { ConfigMap/a }
  plan: error owned-elsewhere ConfigMap/a
  says: --stack db --state-namespace shop

--adopt takes another stack's object:
  applied: *inDb
  input: { ConfigMap/a }
  settings: { adopt: true }
  plan: update ConfigMap/a (adopted from stack db (recorded in namespace shop))

an object that a tool has marked since is no longer the stack's to write:
  applied: { ConfigMap/a }
  live: { ConfigMap/a: *helm }
  plan: error owned-elsewhere ConfigMap/a

nor is one that has the stack's marks and is no longer in its record:
  applied: { ConfigMap/a }
  live: { ConfigMap/a: *helm }
  entries: { ConfigMap/a: { id: ConfigMap/shop/another } }
  plan: error owned-elsewhere ConfigMap/a

marks that were there at adoption need no second --adopt:
  applied: { ConfigMap/a }
  live: { ConfigMap/a: { <<: *helm, by: nobody } }
  entries: { ConfigMap/a: { adoptedFrom: Helm release web } }
  plan: []

a tool that writes again under the marks that it had at adoption has taken the object back: &takenBack
  applied: { ConfigMap/a }
  live: { ConfigMap/a: { <<: *helm, by: helm } }
  entries: { ConfigMap/a: { adoptedFrom: Helm release web } }
  plan: error owned-elsewhere ConfigMap/a

an object that a tool has taken back is not destroyed:
  <<: *takenBack
  settings: { operation: destroy }
  plan: forget ConfigMap/a (now belongs to Helm release web)

Argo CD's tracking label is a mark only if Argo CD wrote it:
  live:
    ConfigMap/a: { labels: &instance { app.kubernetes.io/instance: web }, by: argocd-application-controller }
    ConfigMap/b: { labels: *instance, by: script }
  input: { ConfigMap/a, ConfigMap/b }
  plan: error owned-elsewhere ConfigMap/a
  says: Argo CD application web

adoption removes what each former tool set and the manifest lacks, and nothing of anyone else's:
  live:
    ConfigMap/a: { data: &old { old: x }, by: helm-controller }
    ConfigMap/b: { data: *old, by: kustomize-controller }
    ConfigMap/c: { data: *old, by: argocd-controller }
    ConfigMap/d: { data: *old, by: kapp }
    ConfigMap/e: { data: *old, by: kubectl-create }
    ConfigMap/f: { data: *old, by: operator }
    ConfigMap/g: { finalizers: [finalizers.fluxcd.io], by: kustomize-controller }
  input: { ConfigMap/a, ConfigMap/b, ConfigMap/c, ConfigMap/d, ConfigMap/e, ConfigMap/f, ConfigMap/g }
  plan: |
    update ConfigMap/a (adopted) data.old
    update ConfigMap/b (adopted) data.old
    update ConfigMap/c (adopted) data.old
    update ConfigMap/d (adopted) data.old
    update ConfigMap/e (adopted) data.old
    update ConfigMap/f (adopted)
    update ConfigMap/g (adopted)

adoption leaves the values of a Secret that was made by hand, and says so:
  live: { Secret/login: { data: { password: c2VjcmV0 }, by: kubectl-create } }
  input: { Secret/login }
  plan: [update Secret/login (adopted), warning field-stays Secret/login]
  details: data.password

adoption leaves the labels of a Pod, since a Service may select by them:
  live: { Pod/web: { labels: { kapp.k14s.io/app: '17' }, by: kapp, spec: {} } }
  input: { Pod/web: { spec: {} } }
  settings: { adopt: true }
  plan: [update Pod/web (adopted from kapp app 17), warning field-stays Pod/web]

Helm's own label on a Pod goes, unless a Service selects by it:
  live: { Pod/web: { labels: { app.kubernetes.io/managed-by: Helm }, annotations: { meta.helm.sh/release-name: x }, by: helm, spec: {} } }
  input: { Pod/web: { spec: {} } }
  settings: { adopt: true }
  plan: >
    update Pod/web (adopted from Helm release x)
    metadata.labels["app.kubernetes.io/managed-by"], metadata.annotations["meta.helm.sh/release-name"]

marks that the manifest itself carries need no --adopt:
  live: { ConfigMap/a: *helm }
  input: { ConfigMap/a: *helm }
  plan: update ConfigMap/a (adopted)

an object that moves between the stacks of a run is handed over, and not deleted:
  applied: *inDb
  stacks: { app: { ConfigMap/a }, db: { ConfigMap/b } }
  plan: |
    update ConfigMap/a (handed over by stack db)
    [db] forget ConfigMap/a (moves to stack app)
  unmarks: []

a moved object is handed over when only its new stack is run:
  applied: *inDb
  input: { ConfigMap/a }
  others: { db: { ConfigMap/b } }
  plan: update ConfigMap/a (handed over by stack db)

an object that its old stack still wants is not handed over:
  applied: *inDb
  input: { ConfigMap/a }
  others: { db: { ConfigMap/a, ConfigMap/b } }
  plan: error owned-elsewhere ConfigMap/a

a moved object stays recorded when only its old stack is run:
  applied: { ConfigMap/a, ConfigMap/b }
  removed: [ConfigMap/a]
  others: { db: { ConfigMap/a } }
  plan: keep ConfigMap/a (waits for stack db to take it over)
  recorded: [ConfigMap/a, ConfigMap/b]

a moved object stays with its old stack if the new one will not write it:
  applied: *inDb
  stacks: { app: { ConfigMap/a: { annotations: { kapp.k14s.io/update-strategy: skip } } }, db: { ConfigMap/b } }
  plan: []
  recorded: ['[db] ConfigMap/a', '[db] ConfigMap/b']

a Job that has run and expired does not run again for moving:
  applied: [{ stack: db, input: { Job/seed, ConfigMap/b } }]
  deleted: [Job/seed]
  stacks: { app: { Job/seed }, db: { ConfigMap/b } }
  plan: keep Job/seed (already ran; it runs again when its manifest changes)

a Job that moves and changes runs again:
  applied: [{ stack: db, input: { Job/seed, ConfigMap/b } }]
  deleted: [Job/seed]
  stacks: { app: { Job/seed: { container: { image: 'app:2' } } }, db: { ConfigMap/b } }
  plan: create Job/seed (changed since it last ran)
