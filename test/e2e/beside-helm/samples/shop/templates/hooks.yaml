apiVersion: v1
kind: ServiceAccount
metadata:
  name: hooks
  annotations:
    helm.sh/hook: pre-install,pre-upgrade
    helm.sh/hook-weight: "-1"
{{- range $name, $event := dict "seed" "post-install" "migrate" "pre-upgrade" "backup" "pre-delete" }}
---
apiVersion: batch/v1
kind: Job
metadata:
  name: {{ $name }}
  annotations:
    helm.sh/hook: {{ $event }}
spec:
  template:
    spec:
      serviceAccountName: hooks
      restartPolicy: Never
      containers: [{name: main, image: "shop:1"}]
{{- end }}
