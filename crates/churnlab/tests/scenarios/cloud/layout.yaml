apiVersion: churnlab/v1
kind: Scenario
name: layout
summary: A layout is Ready at time zero, leaves no Events behind, and ages as it says.

karpenter: {version: v1.14.1}
cloud:
  boot: 5s
  flavors: [{name: small, price: 1, capacity: {cpu: 2, memory: 4Gi}}]
pods: {startup: 2m, ready: 5m}
setup: [parts/pool.yaml, parts/web.yaml]
patch:
  Deployment/web: {spec: {replicas: 2}}
  NodePool/workers: {spec: {template: {spec: {expireAfter: 24h}}}}

variants:
  - name: young
    layout: [{pool: workers, flavor: small, age: 1h, pods: {Deployment/web: 2}}]
    steps: [{expect: {objects: {of: Pod, where: {"status.conditions[type=Ready].status": "True"}, count: 2}}}, {wait: 6m}]
    expect:
      nodes.removed: 0
      events: [{reason: FailedScheduling, count: 0}, {reason: RegisteredNode, count: 0}, {reason: Launched, count: 0}]
      log: {matches: launched nodeclaim, count: 0}

  - name: old
    layout: [{pool: workers, flavor: small, age: 23h55m, pods: {Deployment/web: 2}}]
    steps: [{never: {nodes.removed: 1, for: 4m}}, {wait: 2m}]
    expect:
      nodes.removed.expired: 1
      events: {reason: FailedScheduling}
      log: {matches: launched nodeclaim, count: 1}

  - name: marked
    pods: {startup: 1s, ready: 0s}
    patch: {NodePool/workers: {spec: {disruption: {consolidateAfter: 0s, budgets: [nodes: 100%]}}}}
    layout:
      - {pool: workers, flavor: small, doNotDisrupt: true, cordoned: true}
      - {pool: workers, flavor: small, pods: {Deployment/web: 2}}
      - {pool: workers, flavor: small}
    steps: [wait: 5m]
    expect:
      nodes.removed.empty: 1
      objects: {of: Node, where: {spec.unschedulable: true}, count: 1}
