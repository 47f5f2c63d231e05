# Shaped like kind's own kindnet: it tolerates everything, and its requests would be overhead on
# every node that Karpenter plans. The pod network itself comes from /kind/cni.json.tmpl.
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: kindnet, namespace: kube-system}
spec:
  selector:
    matchLabels: {app: kindnet}
  template:
    metadata:
      labels: {app: kindnet}
    spec:
      hostNetwork: true
      nodeSelector: {kubernetes.io/os: linux}
      tolerations: [{operator: Exists}]
      containers:
        - name: idle
          image: localhost/idle:1
          resources:
            requests: {cpu: 100m, memory: 50Mi}
