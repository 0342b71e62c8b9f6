# docs/plans.md, "Exclusive values".
the pruned holder of a node port goes first, and other prunes still go last: &renamed
  applied: { Service/old: &port { spec: { ports: [{ port: 80, nodePort: 30080 }] } }, ConfigMap/spare }
  input: { Service/new: *port }
  plan: |
    delete Service/old (no longer in the input, goes first, to free node port 30080 for Service/new)
    create Service/new
    delete ConfigMap/spare (no longer in the input)
  after: |
    Service/new after delete:Service/old
    delete:ConfigMap/spare after apply done

the holder goes only once all else that the taker waits for is ready:
  applied: { Service/old: *port }
  input:
    Job/migrate:
    Service/new: { <<: *port, annotations: { kplan.dev/depends-on: Job/migrate } }
  plan: |
    create Job/migrate
    delete Service/old (no longer in the input, goes first, to free node port 30080 for Service/new)
    create Service/new
  after: |
    delete:Service/old after Job/migrate
    Service/new after Job/migrate
    Service/new after delete:Service/old

the holder does not wait for the pruned objects that need it:
  applied: { Service/old: *port, Deployment/client: { annotations: { kplan.dev/depends-on: Service/old } } }
  input: { Service/new: *port }
  plan: |
    delete Service/old (no longer in the input, goes first, to free node port 30080 for Service/new)
    create Service/new
    delete Deployment/client (no longer in the input)
  after: |
    Service/new after delete:Service/old
    delete:Deployment/client after apply done

the holder may be in another stack of the run:
  applied: [{ stack: edge, input: { Service/old: *port, ConfigMap/a } }]
  stacks: { app: { Service/new: *port }, edge: { ConfigMap/a } }
  plan: |
    [edge] delete Service/old (no longer in the input, goes first, to free node port 30080 for Service/new)
    create Service/new
  after: |
    Service/new after delete:Service/old
    delete:Service/old after apply done

a cluster IP, a health check port, default classes and a host port are exclusive too:
  applied:
    Service/old: &addresses { spec: { clusterIP: 10.0.0.9, healthCheckNodePort: 30081 } }
    PriorityClass/old: { globalDefault: true }
    IngressClass/old: &ingressClass { annotations: { ingressclass.kubernetes.io/is-default-class: 'true' } }
    StorageClass/old: &storageClass { annotations: { storageclass.kubernetes.io/is-default-class: 'true' } }
    DaemonSet/old: &agent
      annotations: { kplan.dev/wait: 'false' }
      spec: { template: { spec: { containers: [{ name: main, ports: [{ containerPort: 80, hostPort: 80 }] }] } } }
  input:
    Service/new: *addresses
    PriorityClass/new: { globalDefault: true }
    IngressClass/new: *ingressClass
    StorageClass/new: *storageClass
    DaemonSet/new: *agent
  plan: |
    delete Service/old (no longer in the input, goes first, to free node port 30081, cluster IP 10.0.0.9 for Service/new)
    delete PriorityClass/old (no longer in the input, goes first, to free the place of default PriorityClass for PriorityClass/new)
    delete IngressClass/old (no longer in the input, goes first, to free the place of default IngressClass for IngressClass/new)
    delete StorageClass/old (no longer in the input, goes first, to free the place of default StorageClass for StorageClass/new)
    delete DaemonSet/old (no longer in the input, goes first, to free host port 80/TCP for DaemonSet/new)
    create Service/new
    create PriorityClass/new
    create IngressClass/new
    create StorageClass/new
    create DaemonSet/new

a second default that the server accepts is no error:
  live: { StorageClass/theirs: *storageClass }
  input: { StorageClass/new: *storageClass }
  plan: create StorageClass/new

an Ingress that no webhook refuses is made before the old one goes:
  applied:
    Ingress/old: &host
      annotations: { kplan.dev/wait: 'false' }
      spec: { rules: [{ host: shop.test, http: { paths: [{ path: / }] } }] }
  input: { Ingress/new: *host }
  plan: |
    create Ingress/new
    delete Ingress/old (no longer in the input)
  after: delete:Ingress/old after apply done

a port moves between two Services that both stay:
  applied: { Service/a: *port, Service/b: &other { spec: { ports: [{ port: 80, nodePort: 30090 }] } } }
  input: { Service/a: { spec: { ports: [{ port: 80, nodePort: 30070 }] } }, Service/b: *port }
  plan: |
    update Service/a (goes first, to free node port 30080 for Service/b) spec.ports[80].nodePort
    update Service/b spec.ports[80].nodePort

no order lets two Services swap their ports:
  applied: { Service/a: *port, Service/b: *other }
  input: { Service/a: *other, Service/b: *port }
  plan: |
    error already-held Service/a
    error already-held Service/b
  says: an apply of its own

two new Services cannot have one port:
  input: { Service/a: *port, Service/b: *port }
  plan: error already-held Service/b

a holder that stays in the input is named: &held
  applied: { Service/old: *port }
  input: { Service/old: *port, Service/new: *port }
  plan: error already-held Service/new
  says: node port 30080, which Service/shop/old holds

with --no-prune the holder stays:
  <<: *held
  input: { Service/new: *port }
  settings: { prune: false }
  says: apply without --no-prune

with --target the holder stays:
  <<: *held
  input: { Service/new: *port }
  settings: { targets: [Service/new] }
  says: apply without --target

a kept holder stays:
  <<: *held
  live: { Service/old: { annotations: { kplan.dev/keep: 'true' } } }
  input: { Service/new: *port }

a holder that takes data along does not go first:
  <<: *held
  live: { PersistentVolumeClaim/data: { owner: Service/old } }
  input: { Service/new: *port }
  says: takes more along

someone else's holder is found in any namespace:
  live: { Service/default/theirs: *port }
  input: { Service/new: *port }
  plan: error already-held Service/new
  says: Service/default/theirs holds
