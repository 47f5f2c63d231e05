apiVersion: scheduling.k8s.io/v1
kind: PriorityClass
metadata: {name: headroom}
value: -10
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: headroom, namespace: shop}
spec:
  replicas: 3
  selector: {matchLabels: {app: headroom}}
  template:
    metadata: {labels: {app: headroom}}
    spec:
      priorityClassName: headroom
      terminationGracePeriodSeconds: 0
      containers: [{name: pause, image: pause, resources: {requests: {cpu: "1", memory: 1Gi}}}]
