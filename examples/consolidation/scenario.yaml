apiVersion: churnlab/v1
kind: Scenario
name: consolidation-by-release
summary: >
  Twenty-four nodes of three sizes are about half full, and a few pods come and go every two minutes.
  How much of the spare room does each release give back in half an hour?
links:
  - https://github.com/kubernetes-sigs/karpenter/issues/3225
  - https://github.com/aws/karpenter-provider-aws/issues/9531

karpenter: {version: v1.14.1}
cloud: {catalog: ec2, flavors: ["m6a.{large,xlarge,2xlarge,4xlarge}"], zones: [us-east-1a], boot: 1m}
vars: {WAIT: 5m}
setup:
  - apiVersion: karpenter.sh/v1
    kind: NodePool
    metadata: {name: main}
    spec:
      disruption: {consolidationPolicy: WhenEmptyOrUnderutilized, consolidateAfter: "${WAIT}", budgets: [{nodes: 20%}]}
      template:
        spec:
          requirements: [{key: karpenter.sh/capacity-type, operator: In, values: [on-demand]}]
  - apiVersion: apps/v1
    kind: Deployment
    metadata: {name: web}
    spec:
      replicas: 72
      selector: {matchLabels: {app: web}}
      template:
        metadata: {labels: {app: web}}
        spec:
          containers: [{name: main, image: pause, resources: {requests: {cpu: 250m, memory: 512Mi}}}]
  - apiVersion: apps/v1
    kind: Deployment
    metadata: {name: api}
    spec:
      replicas: 42
      selector: {matchLabels: {app: api}}
      template:
        metadata: {labels: {app: api}}
        spec:
          containers: [{name: main, image: pause, resources: {requests: {cpu: 500m, memory: 1Gi}}}]
  - apiVersion: apps/v1
    kind: Deployment
    metadata: {name: worker}
    spec:
      replicas: 18
      selector: {matchLabels: {app: worker}}
      template:
        metadata: {labels: {app: worker}}
        spec:
          containers: [{name: main, image: pause, resources: {requests: {cpu: 1, memory: 2Gi}}}]
layout:
  - {pool: main, flavor: m6a.large, count: 12, pods: {Deployment/web: 2, Deployment/api: 1}}
  - {pool: main, flavor: m6a.xlarge, count: 6, pods: {Deployment/web: 2, Deployment/api: 1, Deployment/worker: 1}}
  - {pool: main, flavor: m6a.2xlarge, count: 6, pods: {Deployment/web: 6, Deployment/api: 4, Deployment/worker: 2}}

steps:
  - repeat:
      times: 8
      steps:
        - scale: {Deployment/web: 78}
        - wait: 2m
        - scale: {Deployment/web: 72}
        - wait: 2m

# From v1.14 on, a node takes no pods from consolidation within its consolidateAfter. With none, only the order of candidates differs.
variants:
  - {name: waits}
  - {name: no-wait, vars: {WAIT: 0s}}
