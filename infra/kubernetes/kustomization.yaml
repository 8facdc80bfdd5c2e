# Needs the secret "graphshot" and the volume claim "graphshot-data". See docs/cluster.md.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [redis.yaml, workers.yaml, extract.yaml]
images:
  - name: graphshot
    newName: registry.example.com/graphshot
    newTag: 0.1.0
