resources:
  - website.yaml
