apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: widgets.GROUP}
spec:
  group: GROUP
  scope: Namespaced
  names: {kind: Widget, plural: widgets}
  versions:
    - name: v1
      served: true
      storage: true
      schema: &schema
        openAPIV3Schema:
          type: object
          properties:
            spec:
              type: object
              properties:
                size: {type: integer, default: 1}
                mode: {type: string}
                note: {type: string, nullable: true}
                tuning: {type: object, default: {}, properties: {level: {type: integer, default: 5}}}
                source:
                  type: object
                  oneOf: [{required: [git]}, {required: [bucket]}]
                  properties:
                    git: {type: object, properties: {repository: {type: string}, branch: {type: string, default: main}}}
                    bucket: {type: object, properties: {name: {type: string}}}
                members:
                  type: array
                  x-kubernetes-list-type: map
                  x-kubernetes-list-map-keys: [name]
                  items:
                    type: object
                    required: [name]
                    properties:
                      name: {type: string}
                      weight: {type: integer, default: 1}
                      tags: {type: array, items: {type: string}}
                listeners:
                  type: array
                  x-kubernetes-list-type: map
                  x-kubernetes-list-map-keys: [port, protocol]
                  items:
                    type: object
                    required: [port]
                    properties: {port: {type: integer}, protocol: {type: string, default: TCP}, label: {type: string}}
                steps:
                  type: array
                  items: {type: object, properties: {run: {type: string}, retries: {type: integer, default: 0}}}
                zones: {type: array, x-kubernetes-list-type: set, items: {type: string}}
                selector: {type: object, x-kubernetes-map-type: atomic, additionalProperties: {type: string}}
                limits: {type: object, additionalProperties: {type: integer}}
                values: {type: object, x-kubernetes-preserve-unknown-fields: true}
    - {name: v2, served: true, storage: false, schema: *schema}
