apiVersion: churnlab/v1
kind: Scenario
name: learning
summary: A provider that learns capacity stops one loop, and one that learns allocatable stops both.

karpenter: {version: v1.14.1}

cloud:
  boot: 5s
  flavors:
    - name: shrunken
      price: 1
      capacity: {cpu: 2, memory: 3Gi}
      advertised: {capacity: {memory: 4Gi}, allocatable: {memory: 4Gi}}
    - name: reserved
      price: 1
      capacity: {cpu: 2, memory: 4Gi}
      allocatable: {memory: 3Gi}
      advertised: {allocatable: {memory: 4Gi}}

setup:
  - apiVersion: karpenter.sh/v1
    kind: NodePool
    metadata: {name: workers}
    spec:
      disruption: {consolidateAfter: Never}
      template:
        spec:
          requirements: []

steps:
  - apply:
      - &pod
        apiVersion: v1
        kind: Pod
        metadata: {name: shrunken}
        spec:
          nodeSelector: {node.kubernetes.io/instance-type: shrunken}
          containers: &main [{name: main, image: pause, resources: {requests: {memory: 3500Mi}}}]
      - {<<: *pod, metadata: {name: reserved}, spec: {nodeSelector: {node.kubernetes.io/instance-type: reserved}, containers: *main}}
  - until: {flavor.shrunken.launched: "${SHRUNKEN}", flavor.reserved.launched: "${RESERVED}"}
  - until: {objects: {of: NodeClaim, where: {"status.conditions[type=Initialized].status": "True"}, count: ">= 2"}}
  - wait: 20s

expect: {flavor.shrunken.launched: "${SHRUNKEN}", flavor.reserved.launched: "${RESERVED}"}

variants:
  - name: control
    vars: {SHRUNKEN: "> 1", RESERVED: "> 1"}
  - name: capacity
    cloud: {advertise: learned}
    vars: {SHRUNKEN: 1, RESERVED: "> 1"}
  - name: allocatable
    cloud: {advertise: learned-allocatable}
    vars: {SHRUNKEN: 1, RESERVED: 1}
