# Does nothing, and requests what the kubelet reserves, so that Karpenter subtracts it from every node.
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
        - name: idle
          image: registry.k8s.io/pause:3.10
          resources:
            requests: {cpu: 2m, memory: "${NODE_OVERHEAD_MI}Mi"}
