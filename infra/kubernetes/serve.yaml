# Needs the secret "graphshot-serve" and the volume claim "graphshot-model". See docs/serving.md.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: graphshot-serve
spec:
  replicas: 1
  selector:
    matchLabels: {app: graphshot-serve}
  template:
    metadata:
      labels: {app: graphshot-serve}
    spec:
      automountServiceAccountToken: false
      securityContext: {runAsNonRoot: true, runAsUser: 1000}
      terminationGracePeriodSeconds: 70
      containers:
        - name: serve
          image: graphshot
          args: [serve, --model, /model, --host, 0.0.0.0]
          envFrom:
            - secretRef: {name: graphshot-serve}
          ports:
            - containerPort: 8000
          readinessProbe:
            httpGet: {path: /health, port: 8000}
          resources:
            requests: {cpu: "4", memory: 4Gi}
          volumeMounts:
            - {name: model, mountPath: /model, readOnly: true}
      volumes:
        - name: model
          persistentVolumeClaim: {claimName: graphshot-model, readOnly: true}
---
apiVersion: v1
kind: Service
metadata:
  name: graphshot-serve
spec:
  type: ClusterIP
  selector: {app: graphshot-serve}
  ports:
    - port: 8000
