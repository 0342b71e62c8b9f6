# The watcher and the stack's record live apart from what they manage.
apiVersion: v1
kind: Namespace
metadata:
  name: kplan
  labels:
    pod-security.kubernetes.io/enforce: restricted
---
apiVersion: v1
kind: Namespace
metadata:
  name: storefront
  annotations:
    # Removing the watcher must not remove the app.
    kplan.dev/keep: "true"
