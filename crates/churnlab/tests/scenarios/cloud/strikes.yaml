apiVersion: churnlab/v1
kind: Scenario
name: strikes
summary: Each fault of a running instance strikes a flavor of its own, and a bystander is the control.

karpenter: {version: v1.14.1}

cloud:
  boot: 5s
  flavors:
    - &small {name: bystander, price: 1, capacity: {cpu: 2, memory: 4Gi}}
    - {<<: *small, name: drifting}
    - {<<: *small, name: drained}
    - {<<: *small, name: taken}
    - {<<: *small, name: vanishing}
    - {<<: *small, name: ailing}
    - {<<: *small, name: lingering}

pods:
  rules:
    - {of: Pod/taken, shutdown: 1h}

setup:
  - apiVersion: karpenter.sh/v1
    kind: NodePool
    metadata: {name: workers}
    spec:
      disruption: {consolidateAfter: Never, budgets: [{nodes: "100%"}]}
      template:
        spec:
          requirements: []

steps:
  - apply:
      - &pod
        apiVersion: v1
        kind: Pod
        metadata: {name: bystander}
        spec:
          nodeSelector: {node.kubernetes.io/instance-type: bystander}
          containers: &main [{name: main, image: pause}]
      - {<<: *pod, metadata: {name: drifting}, spec: {nodeSelector: {node.kubernetes.io/instance-type: drifting}, containers: *main}}
      - {<<: *pod, metadata: {name: drained}, spec: {nodeSelector: {node.kubernetes.io/instance-type: drained}, containers: *main}}
      - {<<: *pod, metadata: {name: taken}, spec: {nodeSelector: {node.kubernetes.io/instance-type: taken}, containers: *main, terminationGracePeriodSeconds: 600}}
      - {<<: *pod, metadata: {name: vanishing}, spec: {nodeSelector: {node.kubernetes.io/instance-type: vanishing}, containers: *main}}
      - {<<: *pod, metadata: {name: ailing}, spec: {nodeSelector: {node.kubernetes.io/instance-type: ailing}, containers: *main}}
      - {<<: *pod, metadata: {name: lingering}, spec: {nodeSelector: {node.kubernetes.io/instance-type: lingering}, containers: *main}}
  - until: {pods.running: 7}

  - fault: {type: not-ready, flavor: ailing, for: 1m}
  - delete: Pod/ailing
  - fault: {type: slow-delete, flavor: lingering, delay: 1m}
  - delete: {of: NodeClaim, labels: {node.kubernetes.io/instance-type: lingering}}
  - fault: {type: interrupt, flavor: [drained, taken], notice: 1m}
  - fault: {type: vanish, flavor: vanishing}
  - fault: {type: drift, flavor: drifting}
  # Any change makes Karpenter ask about drift before its five minutes are up.
  - patch: {of: NodeClaim, with: {metadata: {annotations: {example.com/touched: "yes"}}}}
  - wait: 15s
  - until:
      # The drained instance and the vanished one are gone. The other two have time left.
      nodes.removed.interrupted: 1
      nodes.removed.other: 1
      objects:
        - Pod/ailing
        - {of: Node, labels: {node.kubernetes.io/instance-type: ailing}, where: {"status.conditions[type=Ready].status": "False"}}
        - {of: Node, labels: {node.kubernetes.io/instance-type: vanishing}, where: {"status.conditions[type=Ready].status": "True"}}
  - until: {nodeclaims.deleted: 5}
  - until: {objects: {of: Pod/ailing, count: 0}}
  # Kubernetes collects the pods of a lost node up to a minute after it.
  - until: {pods.running: 1}

expect:
  nodes.removed.drifted: 1
  nodes.removed.interrupted: 2
  nodes.removed.other: 2
  objects:
    - {of: Pod/ailing, count: 0}
    - {of: Node, labels: {node.kubernetes.io/instance-type: ailing}, where: {"status.conditions[type=Ready].status": "True"}}
    - {of: Pod/bystander, where: {status.phase: Running}, count: 1}
