# docs/safety.md, "Ownership" and what "Delete guards" never deletes.
an object that has left the input is deleted, and recorded until it is gone: &pruned
  applied: { ConfigMap/a, ConfigMap/old }
  removed: [ConfigMap/old]
  plan: delete ConfigMap/old (no longer in the input)
  recorded: [ConfigMap/a, ConfigMap/old]
  unmarks: []

a removed object that is gone already only leaves the record:
  <<: *pruned
  deleted: [ConfigMap/old]
  plan: []
  recorded: ConfigMap/a

a removed object with another UID is forgotten:
  <<: *pruned
  deleted: [ConfigMap/old]
  live: { ConfigMap/old }
  plan: forget ConfigMap/old (recreated by someone else)

a removed object without the stack's label is forgotten:
  <<: *pruned
  live: { ConfigMap/old: { labels: { applyset.kubernetes.io/part-of: null } } }
  plan: forget ConfigMap/old (no longer has the stack's label)

a removed object that another stack has taken is forgotten:
  <<: *pruned
  applied: [{ input: { ConfigMap/a, ConfigMap/old } }, { stack: db, input: { ConfigMap/old }, adopt: true }]
  plan: forget ConfigMap/old (now belongs to stack db (recorded in namespace shop))

a removed object with a new mark of another tool is forgotten: &marked
  <<: *pruned
  live: { ConfigMap/old: { labels: { kustomize.toolkit.fluxcd.io/name: web } } }
  plan: forget ConfigMap/old (now belongs to Flux Kustomization web)

a removed object with the mark that it had at adoption is deleted:
  <<: *marked
  entries: { ConfigMap/old: { adoptedFrom: Flux Kustomization web } }
  plan: delete ConfigMap/old (no longer in the input)

a removed object that a killed run created is deleted: &killed
  <<: *pruned
  entries: { ConfigMap/old: { uid: null, pending: true } }
  recorded: [ConfigMap/a, ConfigMap/old pending]

a removed object that a killed run only meant to create is forgotten:
  <<: *killed
  deleted: [ConfigMap/old]
  live: { ConfigMap/old }
  plan: forget ConfigMap/old (created by someone else)

keep on the live object holds, and the object loses the stack's marks:
  <<: *pruned
  live: { ConfigMap/old: &keep { annotations: { kplan.dev/keep: 'true' } } }
  plan: forget ConfigMap/old (kept by kplan.dev/keep)
  unmarks: ConfigMap/old

keep in the record holds, though the live object has lost it:
  applied: { ConfigMap/old: *keep }
  live: { ConfigMap/old: { annotations: { kplan.dev/keep: null } } }
  settings: { operation: destroy }
  plan: forget ConfigMap/old (kept by kplan.dev/keep)

Argo CD's Prune=false guards pruning:
  applied: &argo
    ConfigMap/unpruned: { annotations: { argocd.argoproj.io/sync-options: Prune=false } }
    ConfigMap/undeleted: { annotations: { argocd.argoproj.io/sync-options: Delete=false } }
    ConfigMap/a:
  input: { ConfigMap/a }
  plan: |
    forget ConfigMap/unpruned (kept by argocd.argoproj.io/sync-options)
    delete ConfigMap/undeleted (no longer in the input)

Argo CD's Delete=false guards a destroy:
  applied: *argo
  settings: { operation: destroy }
  plan: |
    forget ConfigMap/undeleted (kept by argocd.argoproj.io/sync-options)
    delete ConfigMap/unpruned
    delete ConfigMap/a

a Namespace or CRD that the input still needs stays:
  applied: { Namespace/team, CustomResourceDefinition/kettles.a.test, Kettle/team/k }
  input: { Kettle/team/k }
  plan: |
    forget Namespace/team (not deleted: Kettle/team/k is still in the input and needs it)
    forget CustomResourceDefinition/kettles.a.test (not deleted: Kettle/team/k is still in the input and needs it)

the ConstraintTemplate of a constraint in the input stays:
  applied: { ConstraintTemplate/labels, Labels/owner }
  input: { Labels/owner }
  plan: |
    forget ConstraintTemplate/labels (not deleted: Labels/owner is still in the input and needs it)

an unused CRD of the same group is deleted:
  applied: { CustomResourceDefinition/kettles.a.test, CustomResourceDefinition/stoves.a.test, Kettle/k }
  removed: [CustomResourceDefinition/stoves.a.test]
  plan: delete CustomResourceDefinition/stoves.a.test (no longer in the input)

a Namespace that another stack of the run needs stays:
  applied: { Namespace/team, ConfigMap/a }
  stacks: { app: { ConfigMap/a }, db: { ConfigMap/team/b } }
  plan: |
    forget Namespace/team (not deleted: ConfigMap/team/b is still in the input and needs it)
    [db] create ConfigMap/team/b

a Namespace that a stack outside the run needs stays:
  applied: { Namespace/team, ConfigMap/a }
  input: { ConfigMap/a }
  others: { db: { ConfigMap/team/b } }
  plan: |
    forget Namespace/team (not deleted: ConfigMap/team/b is still in the input and needs it)

the Namespace of the record is never pruned:
  applied: { Namespace/shop, ClusterRole/a }
  input: { ClusterRole/a }
  plan: |
    forget Namespace/shop (not deleted: it holds the record of stack app)

a whole destroy deletes the Namespace of the record, which is no loss:
  applied: { Namespace/shop }
  settings: { operation: destroy }
  plan: delete Namespace/shop

a destroy of targets leaves the Namespace of the record:
  applied: { Namespace/shop }
  settings: { operation: destroy, targets: [Namespace/shop] }
  plan: |
    forget Namespace/shop (not deleted: it holds the record of stack app)

Kubernetes' own Namespaces are never deleted:
  applied: { Namespace/default, Namespace/kube-system, Namespace/kube-public, Namespace/kube-node-lease }
  settings: { operation: destroy }
  plan: |
    forget Namespace/default (Kubernetes needs it)
    forget Namespace/kube-system (Kubernetes needs it)
    forget Namespace/kube-public (Kubernetes needs it)
    forget Namespace/kube-node-lease (Kubernetes needs it)

the Namespace and the CRD of an object that only the record keeps stay:
  applied: { Namespace/team, CustomResourceDefinition/kettles.a.test, Kettle/team/k: *keep, ConfigMap/team/a }
  live: { Kettle/team/k: { annotations: { kplan.dev/keep: null } } }
  settings: { operation: destroy }
  plan: |
    forget Kettle/team/k (kept by kplan.dev/keep)
    forget Namespace/team (not deleted: it holds Kettle/team/k, which is kept)
    forget CustomResourceDefinition/kettles.a.test (not deleted: it holds Kettle/team/k, which is kept)
    delete ConfigMap/team/a

the Namespace of a kept object that is not the stack's stays:
  applied: { Namespace/team }
  live: { Secret/team/theirs: { annotations: { helm.sh/resource-policy: keep } } }
  settings: { operation: destroy }
  plan: |
    forget Namespace/team (not deleted: it holds Secret/team/theirs, which is kept)

the ConstraintTemplate of a kept constraint stays:
  applied: { ConstraintTemplate/labels, Labels/owner: *keep }
  settings: { operation: destroy }
  plan: |
    forget Labels/owner (kept by kplan.dev/keep)
    forget ConstraintTemplate/labels (not deleted: it holds Labels/owner, which is kept)

the owner of a kept object stays, and so does that owner's CRD:
  applied: { CustomResourceDefinition/kettles.a.test, Kettle/k, Secret/child: *keep }
  live: { Secret/child: { owner: Kettle/k } }
  settings: { operation: destroy }
  plan: |
    forget Secret/child (kept by kplan.dev/keep)
    forget Kettle/k (not deleted: it holds Secret/child, which is kept)
    forget CustomResourceDefinition/kettles.a.test (not deleted: it holds Secret/child, which is kept)

what one stack keeps holds the Namespace of another:
  applied: [{ input: { Namespace/team } }, { stack: db, input: { Secret/team/key: *keep } }]
  stacks: { app: {}, db: {} }
  settings: { operation: destroy }
  plan: |
    [db] forget Secret/team/key (kept by kplan.dev/keep)
    forget Namespace/team (not deleted: it holds Secret/team/key, which is kept)
