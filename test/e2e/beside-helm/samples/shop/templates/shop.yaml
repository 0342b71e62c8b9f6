{{- $password := dig "data" "password" (randAlphaNum 16 | b64enc) (lookup "v1" "Secret" .Release.Namespace "shop") }}
apiVersion: v1
kind: Secret
metadata: {name: shop}
data:
  password: {{ $password | quote }}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: shop}
data:
  namespace: {{ .Release.Namespace }}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: shop}
spec:
  selector:
    matchLabels: {app: shop}
  template:
    metadata:
      labels: {app: shop}
      annotations: {{ merge (dict "checksum/password" (sha256sum $password)) .Values.podAnnotations | toJson }}
    spec:
      containers:
        - name: shop
          image: shop:1
          envFrom: [{secretRef: {name: shop}}, {configMapRef: {name: shop}}]
