apiVersion: churnlab/v1
kind: Scenario
name: dear-pool
summary: A pool is held to one flavor, though another of the same size costs less.
karpenter: {version: v1.14.1}
vars: {FLAVOR: dear}
cloud:
  boot: 10s
  flavors:
    - {name: dear, price: 1, capacity: {cpu: 2, memory: 4Gi}}
    - {name: cheap, price: 0.6, capacity: {cpu: 2, memory: 4Gi}}
setup:
  - apiVersion: karpenter.sh/v1
    kind: NodePool
    metadata: {name: workers}
    spec:
      disruption: {consolidateAfter: 1m}
      template: {spec: {requirements: [{key: node.kubernetes.io/instance-type, operator: In, values: ["${FLAVOR}"]}]}}
  - apiVersion: apps/v1
    kind: Deployment
    metadata: {name: web}
    spec:
      replicas: 2
      selector: {matchLabels: {app: web}}
      template:
        metadata: {labels: {app: web}}
        spec:
          containers: [{name: web, image: pause, resources: {requests: {cpu: 1500m}}}]
  - apiVersion: policy/v1
    kind: PodDisruptionBudget
    metadata: {name: web}
    spec: {maxUnavailable: 1, selector: {matchLabels: {app: web}}}
steps: [{wait: 1m}]
