apiVersion: kitchen.example.com/v1
kind: Kettle
metadata:
  name: blue
  namespace: kitchen
spec:
  litres: 2
---
# No file defines this kind: the operator makes its CRD at run time.
apiVersion: kitchen.example.com/v1
kind: Teapot
metadata:
  name: brown
  namespace: kitchen
