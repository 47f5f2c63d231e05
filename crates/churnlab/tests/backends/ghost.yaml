apiVersion: apps/v1
kind: DaemonSet
metadata: {name: ghost, namespace: kube-system}
spec:
  selector:
    matchLabels: {app: ghost}
  template:
    metadata:
      labels: {app: ghost}
    spec:
      nodeSelector: {karpenter.sh/nodepool: workers}
      priorityClassName: system-node-critical
      containers:
        - name: overhead
          image: pause
          resources:
            requests: {memory: 1840Mi}
