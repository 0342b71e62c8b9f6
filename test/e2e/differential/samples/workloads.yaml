# Each item is the start of many pairs. NAME becomes the pair's name, and LANE that of the copy's namespace.
# The pods fit no node, and the workloads ask for none.
- apiVersion: apps/v1
  kind: Deployment
  metadata: &metadata
    labels: {app: NAME, app.kubernetes.io/part-of: shop}
    annotations: {example.com/owner: checkout, note: reviewed}
  spec:
    replicas: 0
    revisionHistoryLimit: 3
    minReadySeconds: 5
    progressDeadlineSeconds: 900
    strategy: {type: RollingUpdate, rollingUpdate: {maxSurge: 2, maxUnavailable: 10%}}
    selector: &selector {matchLabels: {app: NAME}}
    template: &rich
      metadata: &podMetadata
        labels: {app: NAME, tier: web}
        annotations: {prometheus.io/port: "9090"}
      spec:
        serviceAccountName: app
        automountServiceAccountToken: false
        nodeSelector: &nowhere {example.com/pool: none}
        terminationGracePeriodSeconds: 20
        dnsPolicy: ClusterFirst
        dnsConfig: {options: [{name: ndots, value: "2"}, {name: edns0}]}
        imagePullSecrets: [{name: registry}, {name: mirror}]
        hostAliases: [{ip: 127.0.0.2, hostnames: [db.local, cache.local]}, {ip: 127.0.0.3, hostnames: [queue.local]}]
        securityContext: {runAsUser: 1000, fsGroup: 2000, supplementalGroups: [3, 4], seccompProfile: {type: RuntimeDefault}}
        tolerations:
          - {key: dedicated, operator: Equal, value: web, effect: NoSchedule}
          - {key: example.com/draining, operator: Exists, effect: NoExecute, tolerationSeconds: 30}
        topologySpreadConstraints:
          - {maxSkew: 1, topologyKey: zone, whenUnsatisfiable: ScheduleAnyway, labelSelector: *selector}
          - {maxSkew: 2, topologyKey: rack, whenUnsatisfiable: DoNotSchedule, labelSelector: *selector}
        affinity:
          podAntiAffinity:
            preferredDuringSchedulingIgnoredDuringExecution:
              - {weight: 50, podAffinityTerm: {topologyKey: kubernetes.io/hostname, labelSelector: *selector}}
        initContainers:
          - {name: migrate, image: "shop/migrate:1", args: [up, --all]}
          - {name: proxy, image: "shop/proxy:1", restartPolicy: Always}
        containers:
          - name: web
            image: shop/web:1
            imagePullPolicy: Always
            command: [web, serve]
            workingDir: /srv
            ports: [{name: http, containerPort: 8080}, {name: dns, containerPort: 5353, protocol: UDP}]
            env:
              - {name: MODE, value: live}
              - {name: POD, valueFrom: {fieldRef: {fieldPath: metadata.name}}}
              - {name: TOKEN, valueFrom: {secretKeyRef: {name: keys, key: token, optional: true}}}
              - {name: URL, value: "$(MODE).local"}
            envFrom: [{configMapRef: {name: settings}}, {prefix: DB_, secretRef: {name: db}}]
            resources: {requests: {cpu: 0.1, memory: 64Mi}, limits: {cpu: "1", memory: 1024Mi}}
            readinessProbe: {httpGet: {path: /ready, port: http, httpHeaders: [{name: Accept, value: text}]}, periodSeconds: 5}
            livenessProbe: {tcpSocket: {port: 8080}, failureThreshold: 6}
            lifecycle: {preStop: {exec: {command: [drain]}}}
            securityContext: {readOnlyRootFilesystem: true, capabilities: {drop: [NET_RAW, CHOWN]}}
            volumeMounts: [{name: settings, mountPath: /etc/web, readOnly: true}, {name: scratch, mountPath: /tmp}]
          - {name: logs, image: "shop/logs:1", env: [{name: LEVEL, value: info}]}
        volumes:
          - {name: settings, configMap: {name: settings, defaultMode: 288, items: [{key: a, path: a}, {key: b, path: b}]}}
          - {name: scratch, emptyDir: {}}
          - {name: identity, projected: {sources: [{serviceAccountToken: {path: token}}, {secret: {name: keys}}]}}
- apiVersion: apps/v1
  kind: Deployment
  spec:
    replicas: 0
    strategy: {type: Recreate}
    selector: *selector
    template: &plain
      metadata: *podMetadata
      spec: &plainPod
        serviceAccountName: app
        nodeSelector: *nowhere
        imagePullSecrets: [{name: registry}]
        containers:
          - name: app
            image: shop/app:1
            ports: [{containerPort: 80}, {containerPort: 443}]
            env: [{name: A, value: one}, {name: B, value: two}]
            readinessProbe: {exec: {command: [check]}}
        volumes: [{name: keys, secret: {secretName: keys}}]
- apiVersion: apps/v1
  kind: Deployment
  spec:
    replicas: 0
    selector: *selector
    template:
      metadata: *podMetadata
      spec:
        serviceAccount: app
        hostNetwork: true
        nodeSelector: *nowhere
        containers: [{name: app, image: "shop/app:latest", ports: [{containerPort: 9100}], resources: {limits: {memory: 1Gi}}}]
- apiVersion: apps/v1
  kind: StatefulSet
  metadata: *metadata
  spec:
    replicas: 0
    serviceName: peers
    podManagementPolicy: Parallel
    updateStrategy: {type: RollingUpdate, rollingUpdate: {partition: 1}}
    persistentVolumeClaimRetentionPolicy: {whenDeleted: Retain, whenScaled: Retain}
    ordinals: {start: 1}
    selector: *selector
    template: *plain
    volumeClaimTemplates:
      - {metadata: {name: data}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}
- apiVersion: apps/v1
  kind: DaemonSet
  metadata: *metadata
  spec: {updateStrategy: {type: RollingUpdate, rollingUpdate: {maxUnavailable: 2}}, selector: *selector, template: *rich}
- apiVersion: apps/v1
  kind: ReplicaSet
  metadata: *metadata
  spec: {replicas: 0, minReadySeconds: 3, selector: *selector, template: *plain}
- apiVersion: v1
  kind: Pod
  metadata: *metadata
  spec: {<<: *plainPod, activeDeadlineSeconds: 9000, tolerations: [{key: dedicated, operator: Exists}]}
- apiVersion: batch/v1
  kind: Job
  metadata: *metadata
  spec: &job
    suspend: true
    backoffLimit: 2
    parallelism: 1
    activeDeadlineSeconds: 9000
    ttlSecondsAfterFinished: 9000
    template: {spec: {<<: *plainPod, restartPolicy: Never}}
- apiVersion: batch/v1
  kind: CronJob
  metadata: *metadata
  spec:
    schedule: 0 3 29 2 *
    timeZone: Etc/UTC
    suspend: true
    concurrencyPolicy: Forbid
    startingDeadlineSeconds: 60
    successfulJobsHistoryLimit: 1
    jobTemplate: {metadata: {labels: {run: nightly}}, spec: *job}
- apiVersion: autoscaling/v2
  kind: HorizontalPodAutoscaler
  metadata: *metadata
  spec:
    scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: absent}
    minReplicas: 2
    maxReplicas: 8
    metrics:
      - {type: Resource, resource: {name: cpu, target: {type: Utilization, averageUtilization: 70}}}
      - {type: Pods, pods: {metric: {name: requests}, target: {type: AverageValue, averageValue: 1k}}}
    behavior:
      scaleDown: {stabilizationWindowSeconds: 120, policies: [{type: Pods, value: 1, periodSeconds: 60}]}
      scaleUp: {selectPolicy: Min}
- apiVersion: policy/v1
  kind: PodDisruptionBudget
  metadata: *metadata
  spec:
    minAvailable: 1
    unhealthyPodEvictionPolicy: AlwaysAllow
    selector: {matchLabels: {app: NAME}, matchExpressions: [{key: tier, operator: In, values: [web, api]}]}
