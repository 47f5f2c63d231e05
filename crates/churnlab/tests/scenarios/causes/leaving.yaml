apiVersion: churnlab/v1
kind: Scenario
name: leaving
summary: Nodes are drifted, expire or are interrupted. The pool `fine` loses its node without harm.

karpenter: {version: v1.14.1, featureGates: {StaticCapacity: true}}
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
      disruption: {consolidateAfter: Never}
      template: {spec: {requirements: [&on-demand {key: karpenter.sh/capacity-type, operator: In, values: [on-demand]}]}}
  - apiVersion: karpenter.sh/v1
    kind: NodePool
    metadata: {name: static}
    spec:
      replicas: 1
      limits: {nodes: 1}
      disruption: {consolidateAfter: Never}
      template: {spec: {requirements: [*on-demand]}}
  - apiVersion: karpenter.sh/v1
    kind: NodePool
    metadata: {name: guarded}
    spec:
      disruption: {consolidateAfter: Never}
      template: {spec: {requirements: [*on-demand]}}
  - apiVersion: karpenter.sh/v1
    kind: NodePool
    metadata: {name: expiring}
    spec:
      disruption: {consolidateAfter: Never}
      template: {spec: {expireAfter: 90s, requirements: [*on-demand]}}
  - apiVersion: karpenter.sh/v1
    kind: NodePool
    metadata: {name: struck}
    spec:
      disruption: {consolidateAfter: Never}
      template: {spec: {requirements: [*on-demand]}}
  - apiVersion: apps/v1
    kind: Deployment
    metadata: {name: fine}
    spec:
      replicas: 2
      selector: {matchLabels: {app: fine}}
      template:
        metadata: {labels: {app: fine}}
        spec:
          nodeSelector: {karpenter.sh/nodepool: fine}
          containers: [{name: main, image: pause, resources: {requests: {cpu: 500m}}}]
  - {apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: fine}, spec: {maxUnavailable: 1, selector: {matchLabels: {app: fine}}}}
  - apiVersion: apps/v1
    kind: Deployment
    metadata: {name: guarded}
    spec:
      replicas: 1
      selector: {matchLabels: {app: guarded}}
      template:
        metadata: {labels: {app: guarded}}
        spec:
          nodeSelector: {karpenter.sh/nodepool: guarded}
          containers: [{name: main, image: pause, resources: {requests: {cpu: 500m}}}]
  - {apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: guard}, spec: {maxUnavailable: 0, selector: {matchLabels: {app: guarded}}}}
  - apiVersion: apps/v1
    kind: Deployment
    metadata: {name: expiring}
    spec:
      replicas: 1
      selector: {matchLabels: {app: expiring}}
      template:
        metadata: {labels: {app: expiring}}
        spec:
          nodeSelector: {karpenter.sh/nodepool: expiring}
          containers: [{name: main, image: pause, resources: {requests: {cpu: 500m}}}]
  - {apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: hold}, spec: {maxUnavailable: 0, selector: {matchLabels: {app: expiring}}}}
  - apiVersion: apps/v1
    kind: Deployment
    metadata: {name: struck}
    spec:
      replicas: 2
      selector: {matchLabels: {app: struck}}
      template:
        metadata: {labels: {app: struck}}
        spec:
          nodeSelector: {karpenter.sh/nodepool: struck}
          containers: [{name: main, image: pause, resources: {requests: {cpu: 500m}}}]
  - apiVersion: batch/v1
    kind: Job
    metadata: {name: report}
    spec:
      backoffLimit: 0
      template: {spec: {restartPolicy: Never, nodeSelector: {karpenter.sh/nodepool: struck}, containers: [{name: main, image: pause}]}}

steps:
  - until: {pods.running: 7}
  - wait: 15s
  - fault: {type: drift, pool: [static, guarded]}
  - fault: {type: interrupt, pool: [struck, fine]}
  - wait: 9m  # Karpenter asks the provider about drift every five minutes

expect: {workloads.downtime_max: ["> 20s", "< 45s"]}
