apiVersion: churnlab/v1
kind: Scenario
name: no-pool-fallback
summary: >
  The preferred pool has no capacity. Karpenter makes claim after claim in it, and never tries the pool of
  lower weight.
links:
  - https://github.com/kubernetes-sigs/karpenter/issues/1899
  - https://github.com/kubernetes-sigs/karpenter/issues/2275

# The threads do not confirm a cause. The variants differ in what the provider remembers of a failure.
karpenter: {version: v1.14.1}
cloud:
  catalog: aws
  zones: [zone-a, zone-b, zone-c]
  boot: 5s
  flavors: ["c*", m5.large]
  pools: {main: ["c*"], spare: [m5.large]}
setup: [parts/main-pool.yaml, parts/spare-pool.yaml]
patch:
  NodePool/main: {spec: {weight: 100}}

steps:
  - apply: parts/web.yaml
  - wait: 5m

symptom: {nodeclaims.created: "> 10", pods.pending: 1}

variants:
  - name: forgets
    description: The provider goes on offering what has just failed.
    cloud:
      faults: [{type: insufficient-capacity, flavor: "c*"}]
    expect: {symptom: present, nodes.launched: 0, finding: launches-refused}
  - name: hides-one
    description: It hides each failed offering for 3 minutes. The first are back before the last are tried.
    cloud:
      faults: [{type: insufficient-capacity, flavor: "c*", hide: 3m}]
    expect: {symptom: present, nodes.launched: 0, finding: launches-refused}
  - name: hides-all
    description: One failure hides all of the pool's offerings.
    cloud:
      faults: [{type: insufficient-capacity, flavor: "c*", hide: 3m, hideAll: true}]
    expect: {symptom: absent, nodeclaims.created: 2, flavor.m5.large.launched: 1, pods.running: 1}
