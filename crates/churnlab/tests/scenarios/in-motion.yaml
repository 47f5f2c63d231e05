apiVersion: churnlab/v1
kind: Scenario
name: in-motion
summary: When this cluster has settled, two Jobs are halfway through.
karpenter: {version: v1.14.1}
cloud: {boot: 2m, flavors: [{name: small, price: 0.1, capacity: {cpu: 4, memory: 8Gi}}]}
pods:
  ready: 20s
  rules: [{of: CronJob/report, run: 7m}]
layout: [{pool: main, flavor: small, pods: {StatefulSet/db: 2}}]
setup:
  - apiVersion: karpenter.sh/v1
    kind: NodePool
    metadata: {name: main}
    spec:
      disruption: {consolidationPolicy: WhenEmpty, consolidateAfter: 0s}
      template: {spec: {requirements: []}}
  - apiVersion: storage.k8s.io/v1
    kind: StorageClass
    metadata: {name: disks}
    provisioner: ebs.csi.aws.com
    volumeBindingMode: WaitForFirstConsumer
  - apiVersion: apps/v1
    kind: StatefulSet
    metadata: {name: db}
    spec:
      replicas: 2
      selector: {matchLabels: {app: db}}
      volumeClaimTemplates:
        - metadata: {name: data}
          spec: {storageClassName: disks, accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
      template:
        metadata: {labels: {app: db}}
        spec:
          containers: [{name: main, image: pause, resources: {requests: {cpu: 1}}}]
  - apiVersion: batch/v1
    kind: CronJob
    metadata: {name: report}
    spec:
      schedule: 1,5 * * * *
      jobTemplate:
        spec:
          template:
            spec:
              restartPolicy: Never
              containers: [{name: main, image: pause, resources: {requests: {cpu: 3}}}]
steps: [{wait: 1m}]
