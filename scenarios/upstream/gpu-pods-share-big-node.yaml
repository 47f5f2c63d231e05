apiVersion: churnlab/v1
kind: Scenario
name: gpu-pods-share-big-node
summary: >
  Two pods that each need one GPU arrive together. Karpenter packs them onto one node with four GPUs, which costs more
  than twice as much as a node for each.
links:
  - https://github.com/aws/karpenter-provider-aws/issues/5379

# The thread was read only in excerpts. The requests and the types are the reporter's, and the pool is a reconstruction.
karpenter: {version: v1.14.1, settings: {batch-idle-duration: 5s}}
cloud: {catalog: ec2, flavors: [g5.xlarge, g5.12xlarge], boot: 5s}
setup: [parts/main-pool.yaml]
patch:
  NodePool/main: {spec: {disruption: {consolidationPolicy: WhenEmptyOrUnderutilized, consolidateAfter: 30s}}}
  Deployment/web:
    spec:
      replicas: 2
      template:
        spec:
          containers:
            - name: main
              resources:
                requests: {cpu: 2, memory: 13Gi, nvidia.com/gpu: 1}
                limits: {nvidia.com/gpu: 1}

steps:
  - apply: parts/web.yaml
  - until: {pods.running: 2, timeout: 2m}
  - wait: 3m

symptom: {flavor.g5.12xlarge.launched: 1, nodes.launched: 1}

expect: {pods.running: 2}

variants:
  - name: reported
    description: Consolidation never replaces one node with two, so the large node stays.
    expect: {symptom: present, finding: node-not-consolidated}
  - name: one-gpu-types
    description: The pool allows only types with one GPU.
    patch:
      NodePool/main:
        spec:
          template:
            spec:
              requirements:
                - {key: karpenter.sh/capacity-type, operator: In, values: [on-demand]}
                - {key: karpenter.k8s.aws/instance-gpu-count, operator: In, values: ["1"]}
    expect: {symptom: absent, nodes.launched: 2}
