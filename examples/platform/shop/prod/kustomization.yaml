resources:
  - ../base
patches:
  - target: {kind: Backup}
    patch: |
      - {op: replace, path: /spec/schedule, value: "@hourly"}
