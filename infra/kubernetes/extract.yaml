# The coordinator. If it is restarted, it resumes.
apiVersion: batch/v1
kind: Job
metadata:
  name: graphshot-extract
spec:
  podFailurePolicy:
    rules:
      - action: FailJob  # Exit code 3: it finished, and lists the files that failed.
        onExitCodes: {operator: In, values: [2, 3]}
  template:
    metadata:
      labels: {app: graphshot-extract, graphshot: client}
    spec:
      automountServiceAccountToken: false
      securityContext: {runAsNonRoot: true, runAsUser: 1000}
      restartPolicy: Never
      containers:
        - name: extract
          image: graphshot
          args: [extract, --dataset, kinetics400, --root, /data/k400]
          envFrom:
            - secretRef: {name: graphshot}
          resources:
            requests: {cpu: "1", memory: 3Gi}
          volumeMounts:
            - {name: data, mountPath: /data, readOnly: true}
      volumes:
        - name: data
          persistentVolumeClaim: {claimName: graphshot-data, readOnly: true}
