apiVersion: churnlab/v1
kind: Scenario
name: other-pool-blocks-merge
summary: >
  Two nodes could become one that costs less. Karpenter tries groups only from the head of one list of all pools'
  nodes, and a node of another pool heads that list, so the two are never tried together.
links:
  - https://github.com/kubernetes-sigs/karpenter/issues/2434
  - https://github.com/kubernetes-sigs/karpenter/issues/853
  - https://github.com/kubernetes-sigs/karpenter/issues/2814

# The threads describe large clusters. These three nodes are a reconstruction of the cause that they name.
karpenter: {version: v1.14.1}
cloud:
  catalog: parts/sizes.yaml
  flavors: [small, {from: medium, price: 0.08}, large]
  boot: 5s
setup: [parts/main-pool.yaml, parts/spare-pool.yaml, parts/web.yaml, parts/api.yaml]
patch:
  # The other pool's node is a candidate before these two are.
  NodePool/main:
    spec:
      disruption: {consolidationPolicy: WhenEmptyOrUnderutilized, consolidateAfter: 1m, budgets: [{nodes: 100%}]}
  NodePool/spare: {spec: {disruption: {consolidationPolicy: WhenEmptyOrUnderutilized, consolidateAfter: 30s}}}
  Deployment/web:
    spec:
      replicas: 4
      template:
        spec:
          nodeSelector: {karpenter.sh/nodepool: main}
          containers: [{name: main, resources: {requests: {cpu: 750m}}}]
  Deployment/api:
    spec:
      template:
        spec:
          nodeSelector: {karpenter.sh/nodepool: spare}
          containers: [{name: main, resources: {requests: {cpu: 7}}}]
# The node of the spare pool has the fewest pods and the highest price, so it sorts first.
layout:
  - {pool: spare, flavor: large, pods: {Deployment/api: 1}}
  - {pool: main, flavor: small, count: 2, pods: {Deployment/web: 2}}

steps:
  - wait: 3m

symptom: {nodes.removed: 0}

expect: {pods.running: 5}

variants:
  - name: reported
    description: Every group that is tried needs a new node in each pool.
    expect: {symptom: present, nodes.launched: 0, finding: node-not-consolidated}
  - name: other-pool-left-out
    description: The other pool is consolidated only when empty, so its node is not on the list.
    patch:
      NodePool/spare: {spec: {disruption: {consolidationPolicy: WhenEmpty}}}
    expect: {symptom: absent, flavor.medium.launched: 1, nodes.removed.underutilized: 2}
