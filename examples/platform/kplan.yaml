# yaml-language-server: $schema=../../docs/kplan.schema.json
version: 1
name: platform

variables:
  env: dev
  website_image: sandbox/website:1.4
  website_replicas: 2
  database_password: change-me

# Listed backwards, and with no dependsOn: the order comes from the objects.
stacks:
  shop:
    namespace: storefront
    sources:
      - kustomize: shop/${env}

  database:
    namespace: storefront
    sources:
      - helm:
          chart: charts/postgres
          set:
            password: ${database_password}

  backups:
    namespace: platform-system
    sources: [backups]

  namespaces:
    sources: [namespaces.yaml]
