apiVersion: churnlab/v1
kind: Scenario
name: volume-limit-one-at-a-time
summary: >
  Pods wait because their nodes can attach no more volumes. Karpenter learns a node's limit only once the node
  has joined, so it adds one node at a time.
links:
  - https://github.com/aws/karpenter-provider-aws/issues/3647

# The report is of v0.27, where no node came at all. The lab cannot run that release, and v1 heeds the limit of a
# node that exists. This is the part that remains.
karpenter: {version: v1.14.1}
cloud:
  catalog: parts/sizes.yaml
  flavors: [{from: small, attachLimit: 2}]
  boot: 30s
setup:
  - parts/main-pool.yaml
  - apiVersion: storage.k8s.io/v1
    kind: StorageClass
    metadata: {name: disk}
    provisioner: disk.example.com
    volumeBindingMode: WaitForFirstConsumer
  - apiVersion: apps/v1
    kind: StatefulSet
    metadata: {name: db}
    spec:
      replicas: 0
      podManagementPolicy: Parallel
      selector: {matchLabels: {app: db}}
      template:
        metadata: {labels: {app: db}}
        spec:
          containers: [{name: main, image: "registry.k8s.io/pause:3.10", resources: {requests: {cpu: 100m}}}]
      volumeClaimTemplates:
        - metadata: {name: data}
          spec: {accessModes: [ReadWriteOnce], storageClassName: disk, resources: {requests: {storage: 1Gi}}}

steps:
  - scale: {StatefulSet/db: 6}
  - until: {pods.running: 6, timeout: 15m}

# Three boots in a row take a minute and a half.
symptom:
  pods.wait_max: "> 80s"
  events: {reason: FailedScheduling, message: max volume count}

expect: {nodes.launched: 3}

variants:
  - name: limit-unknown
    description: Six pods have a volume each, and a node attaches two. Each new node is planned for all that wait.
    expect: {symptom: present}
  - name: max-pods
    description: A node holds no more pods than volumes, so Karpenter buys all three at once.
    cloud:
      flavors: [{from: small, attachLimit: 2, capacity: {pods: 2}}]
    expect: {symptom: absent}
