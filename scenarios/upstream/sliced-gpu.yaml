apiVersion: churnlab/v1
kind: Scenario
name: sliced-gpu
summary: >
  A device plugin offers each GPU as four slices. Karpenter counts whole GPUs, and buys four nodes for pods
  that fit on one.
links:
  - https://github.com/kubernetes-sigs/karpenter/issues/2140

karpenter: {version: v1.14.1}
cloud:
  boot: 5s
  flavors:
    - name: gpu
      price: 1
      capacity: {cpu: 4, memory: 16Gi, nvidia.com/gpu: 4}
      advertised: {capacity: {nvidia.com/gpu: 1}, allocatable: {nvidia.com/gpu: 1}}
setup: [parts/main-pool.yaml]
patch:
  Deployment/web:
    spec:
      replicas: 4
      template:
        spec:
          containers: [{name: main, resources: {requests: {cpu: 100m}, limits: {nvidia.com/gpu: 1}}}]

steps:
  - wait: 10s
  - apply: parts/web.yaml
  - wait: 1m

symptom: {nodes.launched: 4}

expect: {pods.running: 4}

variants:
  - name: reported
    description: Karpenter is told of one GPU for each node, and the Node has four slices.
    expect: {symptom: present, finding: allocatable-underestimated}
  - name: slices-advertised
    description: The provider tells Karpenter of the slices.
    cloud: {advertise: actual}
    expect: {symptom: absent, nodes.launched: 1}
  - name: overlay
    description: A NodeOverlay tells Karpenter of the slices.
    karpenter: {featureGates: {NodeOverlay: true}}
    setup:
      - apiVersion: karpenter.sh/v1alpha1
        kind: NodeOverlay
        metadata: {name: slices}
        spec: {requirements: [], capacity: {nvidia.com/gpu: 4}}
    expect: {symptom: absent, nodes.launched: 1}
