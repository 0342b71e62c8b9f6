apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: kettles.kitchen.example.com
spec:
  group: kitchen.example.com
  scope: Namespaced
  names: { kind: Kettle, plural: kettles }
  versions:
    - name: v1
      served: true
      storage: true
      schema:
        openAPIV3Schema:
          type: object
          properties:
            spec:
              type: object
              properties:
                litres: { type: integer }
