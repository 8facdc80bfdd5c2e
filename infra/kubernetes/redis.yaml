apiVersion: apps/v1
kind: Deployment
metadata:
  name: graphshot-redis
spec:
  selector:
    matchLabels: {app: graphshot-redis}
  template:
    metadata:
      labels: {app: graphshot-redis}
    spec:
      automountServiceAccountToken: false
      securityContext: {runAsNonRoot: true, runAsUser: 999}
      containers:
        - name: redis
          image: redis:8-alpine
          command:
            - sh
            - -c
            - echo "requirepass $REDISCLI_AUTH" | redis-server - --save "" --maxmemory-policy noeviction
          env:
            - name: REDISCLI_AUTH
              valueFrom:
                secretKeyRef: {name: graphshot, key: REDIS_PASSWORD}
          readinessProbe:
            tcpSocket: {port: 6379}
          resources:
            requests: {cpu: 250m, memory: 256Mi}
---
apiVersion: v1
kind: Service
metadata:
  name: graphshot-redis
spec:
  type: ClusterIP
  selector: {app: graphshot-redis}
  ports:
    - port: 6379
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: graphshot-redis
spec:
  podSelector:
    matchLabels: {app: graphshot-redis}
  ingress:
    - from:
        - podSelector:
            matchLabels: {graphshot: client}
      ports:
        - port: 6379
