apiVersion: apps/v1
kind: Deployment
metadata:
  name: graphshot-worker
spec:
  replicas: 2
  selector:
    matchLabels: {app: graphshot-worker}
  template:
    metadata:
      labels: {app: graphshot-worker, graphshot: client}
    spec:
      automountServiceAccountToken: false
      securityContext: {runAsNonRoot: true, runAsUser: 1000}
      terminationGracePeriodSeconds: 60
      containers:
        - name: worker
          image: graphshot
          args: [worker, --root, /data, --queues, extract]
          envFrom:
            - secretRef: {name: graphshot}
          resources:
            requests: {cpu: "8", memory: 12Gi}
            limits: {nvidia.com/gpu: 1}
          volumeMounts:
            - {name: data, mountPath: /data, readOnly: true}
      volumes:
        - name: data
          persistentVolumeClaim: {claimName: graphshot-data, readOnly: true}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: graphshot-kg
spec:
  replicas: 1
  selector:
    matchLabels: {app: graphshot-kg}
  template:
    metadata:
      labels: {app: graphshot-kg, graphshot: client}
    spec:
      automountServiceAccountToken: false
      securityContext: {runAsNonRoot: true, runAsUser: 1000}
      containers:
        - name: kg
          image: graphshot
          args: [worker, --queues, kg]
          envFrom:
            - secretRef: {name: graphshot}
          resources:
            requests: {cpu: "1", memory: 4Gi}
