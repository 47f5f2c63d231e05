apiVersion: apps/v1
kind: Deployment
metadata: {name: worker}
spec:
  replicas: 1
  selector:
    matchLabels: {app: worker}
  template:
    metadata:
      labels: {app: worker}
    spec:
      nodeSelector: {karpenter.sh/nodepool: workers}
      containers:
        - name: work
          image: registry.k8s.io/pause:3.10
          resources:
            requests: {cpu: "${POD_CPU}", memory: "${POD_MEMORY}"}
