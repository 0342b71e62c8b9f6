apiVersion: batch/v1
kind: Job
metadata:
  name: seed
  namespace: shop
spec:
  template:
    metadata:
      annotations:
        sandbox.kplan.dev/needs: postgres
        sandbox.kplan.dev/start-ms: "1500"
    spec:
      restartPolicy: OnFailure
      imagePullSecrets:
        - name: registry
      initContainers:
        - name: check
          image: busybox:1.37
          command: [sh, -c, nc -vz postgres 5432]
      containers:
        - name: seed
          image: shop/seed:1.4
          env:
            - name: PGPASSWORD
              valueFrom:
                secretKeyRef: {name: postgres, key: password}
