apiVersion: churnlab/v1
kind: Scenario
name: offerings
summary: Pods get the zone, capacity type, architecture and resources that they need, and the provider decides the rest.

karpenter:
  version: v1.14.1
  featureGates: {NodeOverlay: true}

cloud:
  boot: 5s
  flavors:
    - {name: ample, price: 3, capacity: {cpu: 2, memory: 4Gi}}
    - name: basic
      capacity: {cpu: 2, memory: 4Gi}
      price: 1
      offerings:
        - {zone: zone-a, price: 1.5}
        - {zone: zone-b}
        - {zone: zone-c, capacityType: spot, price: 0.3}
    - {name: graviton, price: 4, arch: arm64, capacity: {cpu: 2, memory: 4Gi}}
    - {name: gpu, price: 9, capacity: {cpu: 2, memory: 4Gi, example.com/gpu: 1}}
    - {name: labelled, price: 9, capacity: {cpu: 2, memory: 4Gi}, labels: {example.com/disk: nvme}}

setup:
  - apiVersion: karpenter.sh/v1
    kind: NodePool
    metadata: {name: workers}
    spec:
      disruption: {consolidateAfter: Never}
      template:
        spec:
          requirements: []
  - apiVersion: karpenter.sh/v1alpha1
    kind: NodeOverlay
    metadata: {name: fuse}
    spec:
      requirements: [{key: node.kubernetes.io/instance-type, operator: In, values: [ample]}]
      capacity: {example.com/fuse: "4"}

# The scheduler would put a less choosy pod on whichever node is ready first, so those come one at a time.
steps:
  - apply:
      - &pod
        apiVersion: v1
        kind: Pod
        metadata: {name: arm}
        spec:
          nodeSelector: {kubernetes.io/arch: arm64}
          containers: &main [{name: main, image: pause, resources: {requests: {cpu: 1500m}}}]
      - {<<: *pod, metadata: {name: nvme}, spec: {nodeSelector: {example.com/disk: nvme}, containers: *main}}
      - {<<: *pod, metadata: {name: gpu}, spec: {containers: [{name: main, image: pause, resources: {limits: {cpu: 1500m, example.com/gpu: 1}}}]}}
      - {<<: *pod, metadata: {name: fuse}, spec: {containers: [{name: main, image: pause, resources: {limits: {cpu: 1500m, example.com/fuse: 1}}}]}}
  - settle: 15s
  - apply: {<<: *pod, metadata: {name: zonal}, spec: {nodeSelector: {topology.kubernetes.io/zone: zone-a}, containers: *main}}
  - settle: 15s
  - apply: {<<: *pod, metadata: {name: on-demand}, spec: {nodeSelector: {karpenter.sh/capacity-type: on-demand}, containers: *main}}
  - settle: 15s
  - apply: {<<: *pod, metadata: {name: any}, spec: {containers: *main}}
  - settle: 15s

expect: {pods.running: "${RUNNING}", flavor.graviton.launched: 1, flavor.gpu.launched: 1, flavor.labelled.launched: 1}

variants:
  - name: cheapest
    vars: {RUNNING: 7}
    expect:
      flavor.ample.launched: 1
      objects:
        - {of: Node, labels: {node.kubernetes.io/instance-type: basic, topology.kubernetes.io/zone: zone-a}, count: 1}
        - {of: Node, labels: {node.kubernetes.io/instance-type: basic, topology.kubernetes.io/zone: zone-b}, count: 1}
        - {of: Node, labels: {node.kubernetes.io/instance-type: basic, karpenter.sh/capacity-type: spot}, count: 1}
  - name: first-by-name-without-overlay
    vars: {RUNNING: 6}
    cloud: {pick: first-by-name}
    omit: NodeOverlay/fuse
    expect:
      flavor.ample.launched: 3
      flavor.basic.launched: 0
      objects: {of: Pod/fuse, where: {status.phase: Pending}}
