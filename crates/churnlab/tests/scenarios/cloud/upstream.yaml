apiVersion: churnlab/v1
kind: Scenario
name: upstream
summary: With upstream's provider, the lab still boots Nodes, lifts their taints and keeps the books.

karpenter: {version: v1.14.1}

cloud:
  provider: upstream-kwok
  boot: 20s
  flavors:
    - {name: small, price: 1, capacity: {cpu: 2, memory: 4Gi}}

setup:
  - apiVersion: karpenter.sh/v1
    kind: NodePool
    metadata: {name: workers}
    spec:
      disruption: {consolidateAfter: 0s}
      template:
        spec:
          requirements: []
          startupTaints: [{key: example.com/agent, effect: NoSchedule}]

steps:
  - apply:
      apiVersion: v1
      kind: Pod
      metadata: {name: task}
      spec: {containers: [{name: main, image: pause, resources: {requests: {cpu: 600m}}}]}
  - until: {nodes.launched: 1}
  - wait: 5s
  - expect: {nodes.launched: 1, objects: {of: Node, count: 0}}
  - until: {pods.running: 1}
  - expect: {objects: {of: Node, where: {status.capacity.cpu: 600m}}}
  - delete: Pod/task
  - until: {nodes.removed.empty: 1, objects: {of: Node, count: 0}}
