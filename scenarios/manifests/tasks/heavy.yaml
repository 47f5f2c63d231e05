# The larger of the two typical tasks.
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
            limits: {cpu: 2, memory: 8G}
