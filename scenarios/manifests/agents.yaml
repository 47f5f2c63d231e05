# Two small agents that run on every worker.
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: node-setup, namespace: kube-system}
spec:
  selector:
    matchLabels: {app: node-setup}
  template:
    metadata:
      labels: {app: node-setup}
    spec:
      nodeSelector: {karpenter.sh/nodepool: workers}
      initContainers:
        - name: prepare
          image: registry.k8s.io/pause:3.10
          resources:
            requests: {cpu: 50m, memory: 32Mi}
      containers:
        - name: idle
          image: registry.k8s.io/pause:3.10
          resources:
            requests: {cpu: 1m, memory: 8Mi}
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: node-agent, namespace: kube-system}
spec:
  selector:
    matchLabels: {app: node-agent}
  template:
    metadata:
      labels: {app: node-agent}
    spec:
      nodeSelector: {karpenter.sh/nodepool: workers}
      containers:
        - name: idle
          image: registry.k8s.io/pause:3.10
          resources:
            requests: {cpu: 15m, memory: 30Mi}
