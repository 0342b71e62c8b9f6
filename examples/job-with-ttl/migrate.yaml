apiVersion: batch/v1
kind: Job
metadata:
  name: migrate
spec:
  ttlSecondsAfterFinished: 0
  backoffLimit: 0
  template:
    metadata:
      annotations:
        sandbox.kplan.dev/exit: "0"
        sandbox.kplan.dev/log: applying migration 0042
    spec:
      restartPolicy: Never
      containers:
        - name: migrate
          image: shop/migrate:1.4
