# One round of a pipeline: a Job of each typical size.
apiVersion: batch/v1
kind: Job
metadata: {name: "light-${INDEX}"}
spec:
  backoffLimit: 0
  ttlSecondsAfterFinished: 300
  template:
    spec:
      restartPolicy: Never
      nodeSelector: {karpenter.sh/nodepool: workers}
      containers:
        - name: task
          image: registry.k8s.io/pause:3.10
          resources:
            requests: {cpu: 1, memory: 2G}
            limits: {cpu: 1, memory: 2G}
---
apiVersion: batch/v1
kind: Job
metadata: {name: "heavy-${INDEX}"}
spec:
  backoffLimit: 0
  ttlSecondsAfterFinished: 300
  template:
    spec:
      restartPolicy: Never
      nodeSelector: {karpenter.sh/nodepool: workers}
      containers:
        - name: task
          image: registry.k8s.io/pause:3.10
          resources:
            requests: {cpu: 2, memory: 8G}
            limits: {cpu: 2, memory: 8G}
