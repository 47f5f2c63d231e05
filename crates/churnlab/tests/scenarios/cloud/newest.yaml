apiVersion: churnlab/v1
kind: Scenario
name: newest
summary: What only the newest releases have, each beside a control.

karpenter: {version: latest, featureGates: {NodeRepair: true, CapacityBuffer: true}}
cloud: {catalog: ../../../../../scenarios/upstream/parts/sizes.yaml, flavors: [small], boot: 5s}
setup:
  - apiVersion: karpenter.sh/v1
    kind: NodePool
    metadata: {name: main}
    spec:
      disruption: {consolidationPolicy: WhenEmpty, consolidateAfter: 30s}
      template: {spec: {requirements: []}}
  - ../../../../../scenarios/upstream/parts/web.yaml
layout: [{pool: main, flavor: small, pods: {Deployment/web: 1}}]

variants:
  - name: repaired
    steps: &sick
      - fault: {type: node-condition, condition: KWOKUnhealthy}
      - wait: 3m
    expect: {nodes.removed.unhealthy: 1, nodes.removed.other: 0}
  - name: no-budget-for-repair
    patch: {NodePool/main: {spec: {disruption: {budgets: [{nodes: "0", reasons: [Unhealthy]}]}}}}
    steps: *sick
    expect: {objects: {of: Node, where: {"status.conditions[type=KWOKUnhealthy].status": "True"}, count: 1}}
  - name: recovered
    steps:
      - fault: {type: node-condition, condition: KWOKUnhealthy, for: 10s}
      - wait: 3m
    expect: {objects: {of: Node, where: {"status.conditions[type=KWOKUnhealthy].status": "False"}, count: 1}}
  - name: drifted
    steps:
      - fault: drift
      - wait: 3m
    expect: {nodes.removed.drifted: 1}
  - name: buffered
    steps:
      - apply:
          apiVersion: autoscaling.x-k8s.io/v1beta1
          kind: CapacityBuffer
          metadata: {name: spare}
          spec: {scalableRef: {apiGroup: apps, kind: Deployment, name: web}, replicas: 2}
      - wait: 8m
    expect: {nodes.live: 3}
