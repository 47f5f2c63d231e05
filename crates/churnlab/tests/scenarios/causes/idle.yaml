apiVersion: churnlab/v1
kind: Scenario
name: idle
summary: Each pool keeps its nodes by another rule. The pool `fine` has the cheapest node for its pod.

karpenter: {version: v1.14.1}
cloud:
  boot: 20s
  zones: [zone-a, zone-b]
  flavors:
    - {name: small, price: 1, capacity: {cpu: 2, memory: 8Gi}}
    - {name: medium, price: 1.5, capacity: {cpu: 4, memory: 16Gi}}
    - {name: large, price: 8, capacity: {cpu: 16, memory: 64Gi}}

setup:
  - apiVersion: karpenter.sh/v1
    kind: NodePool
    metadata: {name: fine}
    spec:
      disruption: {consolidateAfter: 10s, budgets: [{nodes: 100%}]}
      template: {spec: {requirements: [&on-demand {key: karpenter.sh/capacity-type, operator: In, values: [on-demand]}]}}
  - apiVersion: karpenter.sh/v1
    kind: NodePool
    metadata: {name: budget}
    spec:
      disruption: {consolidateAfter: 10s, budgets: [{nodes: 100%}]}
      template: {spec: {requirements: [*on-demand]}}
  - apiVersion: karpenter.sh/v1
    kind: NodePool
    metadata: {name: marked}
    spec:
      disruption: {consolidateAfter: 10s, budgets: [{nodes: 100%}]}
      template: {spec: {requirements: [*on-demand]}}
  - apiVersion: karpenter.sh/v1
    kind: NodePool
    metadata: {name: empty-only}
    spec:
      disruption: {consolidationPolicy: WhenEmpty, consolidateAfter: 10s}
      template: {spec: {requirements: [*on-demand]}}
  - apiVersion: karpenter.sh/v1
    kind: NodePool
    metadata: {name: closed}
    spec:
      disruption: {consolidateAfter: 10s, budgets: [{nodes: "0", reasons: [Underutilized]}]}
      template: {spec: {requirements: [*on-demand]}}
  - apiVersion: karpenter.sh/v1
    kind: NodePool
    metadata: {name: spread}
    spec:
      disruption: {consolidateAfter: 10s, budgets: [{nodes: 100%}]}
      template: {spec: {requirements: [*on-demand]}}
  - apiVersion: karpenter.sh/v1
    kind: NodePool
    metadata: {name: pair}
    spec:
      disruption: {consolidateAfter: 10s}
      template: {spec: {requirements: [*on-demand]}}
  - apiVersion: apps/v1
    kind: Deployment
    metadata: {name: fine}
    spec:
      replicas: 1
      selector: {matchLabels: {app: fine}}
      template:
        metadata: {labels: {app: fine}}
        spec:
          nodeSelector: {karpenter.sh/nodepool: fine}
          containers: [{name: main, image: pause, resources: {requests: {cpu: 1500m}}}]
  - apiVersion: apps/v1
    kind: Deployment
    metadata: {name: budget}
    spec:
      replicas: 1
      selector: {matchLabels: {app: budget}}
      template:
        metadata: {labels: {app: budget}}
        spec:
          nodeSelector: {karpenter.sh/nodepool: budget}
          containers: [{name: main, image: pause, resources: {requests: {cpu: 1}}}]
  - {apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: hold}, spec: {minAvailable: 1, selector: {matchLabels: {app: budget}}}}
  - apiVersion: apps/v1
    kind: Deployment
    metadata: {name: marked}
    spec:
      replicas: 1
      selector: {matchLabels: {app: marked}}
      template:
        metadata: {labels: {app: marked}, annotations: {karpenter.sh/do-not-disrupt: "true"}}
        spec:
          nodeSelector: {karpenter.sh/nodepool: marked}
          containers: [{name: main, image: pause, resources: {requests: {cpu: 1}}}]
  - apiVersion: apps/v1
    kind: Deployment
    metadata: {name: empty-only}
    spec:
      replicas: 1
      selector: {matchLabels: {app: empty-only}}
      template:
        metadata: {labels: {app: empty-only}}
        spec:
          nodeSelector: {karpenter.sh/nodepool: empty-only}
          containers: [{name: main, image: pause, resources: {requests: {cpu: 1}}}]
  - apiVersion: apps/v1
    kind: Deployment
    metadata: {name: closed}
    spec:
      replicas: 1
      selector: {matchLabels: {app: closed}}
      template:
        metadata: {labels: {app: closed}}
        spec:
          nodeSelector: {karpenter.sh/nodepool: closed}
          containers: [{name: main, image: pause, resources: {requests: {cpu: 1}}}]
  - apiVersion: apps/v1
    kind: Deployment
    metadata: {name: spread}
    spec:
      replicas: 2
      selector: {matchLabels: {app: spread}}
      template:
        metadata: {labels: {app: spread}}
        spec:
          nodeSelector: {karpenter.sh/nodepool: spread}
          topologySpreadConstraints:
            - {maxSkew: 1, topologyKey: topology.kubernetes.io/zone, whenUnsatisfiable: ScheduleAnyway, labelSelector: {matchLabels: {app: spread}}}
          containers: [{name: main, image: pause, resources: {requests: {cpu: 500m}}}]
  - apiVersion: apps/v1
    kind: Deployment
    metadata: {name: pair}
    spec:
      replicas: 2
      selector: {matchLabels: {app: pair}}
      template:
        metadata: {labels: {app: pair}}
        spec:
          nodeSelector: {karpenter.sh/nodepool: pair}
          containers: [{name: main, image: pause, resources: {requests: {cpu: 1500m}}}]
layout:
  - {pool: fine, flavor: small, pods: {Deployment/fine: 1}}
  - {pool: budget, flavor: large, pods: {Deployment/budget: 1}}
  - {pool: marked, flavor: large, pods: {Deployment/marked: 1}}
  - {pool: empty-only, flavor: large, pods: {Deployment/empty-only: 1}}
  - {pool: closed, flavor: large, pods: {Deployment/closed: 1}}
  - {pool: spread, flavor: large, pods: {Deployment/spread: 2}}
  - {pool: pair, flavor: small, count: 2, pods: {Deployment/pair: 1}}

steps: [{wait: 3m}]
expect: {nodes.removed: 0}
