apiVersion: churnlab/v1
kind: Scenario
name: node-life
summary: Each fault of a joining Node strikes a flavor of its own.

karpenter: {version: v1.14.1}

cloud:
  boot: 5s
  ready: 15s
  flavors:
    - &small {name: absent, price: 1, capacity: {cpu: 2, memory: 4Gi}}
    - {<<: *small, name: stuck}
    - {<<: *small, name: late}
    - {<<: *small, name: undeclared}
    - &gpu {name: late-gpu, price: 1, capacity: {cpu: 2, memory: 4Gi, example.com/gpu: 1}}
    - {<<: *gpu, name: no-gpu}

setup:
  - apiVersion: karpenter.sh/v1
    kind: NodePool
    metadata: {name: workers}
    spec:
      disruption: {consolidateAfter: Never}
      template:
        spec:
          requirements: []
          startupTaints: [{key: example.com/agent, effect: NoSchedule}]

steps:
  - apply:
      - &pod
        apiVersion: v1
        kind: Pod
        metadata: {name: absent}
        spec:
          nodeSelector: {node.kubernetes.io/instance-type: absent}
          containers: &main [{name: main, image: pause}]
      - {<<: *pod, metadata: {name: stuck}, spec: {nodeSelector: {node.kubernetes.io/instance-type: stuck}, containers: *main}}
      - {<<: *pod, metadata: {name: late}, spec: {nodeSelector: {node.kubernetes.io/instance-type: late}, containers: *main}}
      - {<<: *pod, metadata: {name: undeclared}, spec: {nodeSelector: {node.kubernetes.io/instance-type: undeclared}, containers: *main}}
      - <<: *pod
        metadata: {name: late-gpu}
        spec:
          nodeSelector: {node.kubernetes.io/instance-type: late-gpu}
          containers: &wants-gpu [{name: main, image: pause, resources: {limits: {example.com/gpu: 1}}}]
      - {<<: *pod, metadata: {name: no-gpu}, spec: {nodeSelector: {node.kubernetes.io/instance-type: no-gpu}, containers: *wants-gpu}}
  - until:
      objects:
        of: Node
        labels: {node.kubernetes.io/instance-type: stuck, karpenter.sh/registered: "true"}
        where: {"status.conditions[type=Ready].status": "False", "spec.taints[key=example.com/agent].effect": NoSchedule}
  - until: {objects: {of: Node, where: {"status.conditions[type=Ready].status": "True"}, count: ">= 5"}}
  - wait: 10s
  - until:
      objects:
        - {of: Node, labels: {node.kubernetes.io/instance-type: absent}, count: "${SPARED}"}
        - {of: Pod/late, where: {status.phase: Running}, count: "${SPARED}"}
        - {of: Pod/late-gpu, where: {status.phase: Running}, count: "${SPARED}"}
        - {of: Pod/undeclared, where: {status.phase: Running}, count: "${SPARED}"}
  - until:
      objects:
        - {of: Pod/late, where: {status.phase: Running}, count: 1}
        - {of: Pod/late-gpu, where: {status.phase: Running}, count: 1}
        - {of: Pod/undeclared, where: {status.phase: Running}, count: 1}
        - {of: Pod/absent, where: {status.phase: Running}, count: "${SPARED}"}
        - {of: Pod/stuck, where: {status.phase: Running}, count: "${SPARED}"}
        - {of: Pod/no-gpu, where: {status.phase: Running}, count: "${SPARED}"}
        - {of: NodeClaim, where: {"status.conditions[type=Initialized].reason": StartupTaintsExist}, count: "${STRUCK}"}
        - {of: NodeClaim, where: {"status.conditions[type=Initialized].reason": ResourceNotRegistered}, count: "${STRUCK}"}

variants:
  - name: control
    vars: {SPARED: 1, STRUCK: 0}
    expect: {nodes.launched: 6, pods.rejected: 0}
  - name: faulty
    vars: {SPARED: 0, STRUCK: 1}
    cloud:
      faults:
        - {type: never-joins, flavor: absent}
        - {type: taint, flavor: stuck, taint: "example.com/agent:NoSchedule"}
        - {type: taint, flavor: late, taint: "example.com/agent:NoSchedule", lifts: 1m}
        - {type: taint, flavor: undeclared, taint: "example.com/surprise:NoSchedule", lifts: 1m}
        - {type: late-resource, flavor: late-gpu, resource: example.com/gpu, appears: 1m}
        - {type: late-resource, flavor: no-gpu, resource: example.com/gpu}
    expect: {flavor.undeclared.launched: "> 1", flavor.late.launched: 1, pods.rejected: 0}
