apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  name: kitchen
webhooks:
  - name: kettles.kitchen.example.com
    admissionReviewVersions: [v1]
    sideEffects: None
    failurePolicy: Fail
    clientConfig:
      service: { name: operator, namespace: kitchen, port: 9443 }
    rules:
      - apiGroups: [kitchen.example.com]
        apiVersions: [v1]
        operations: [CREATE, UPDATE]
        resources: [kettles]
