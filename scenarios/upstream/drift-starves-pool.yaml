apiVersion: churnlab/v1
kind: Scenario
name: drift-starves-pool
summary: >
  The replacements for one pool's drifted nodes find no capacity. Karpenter always tries the node that drifted first,
  so a healthy pool that drifted later never has its turn.
links:
  - https://github.com/kubernetes-sigs/karpenter/issues/3080

# The cloud here does not hide an offering that has failed, so each attempt makes a claim.
karpenter: {version: v1.14.1}
cloud: {catalog: parts/sizes.yaml, flavors: [small], boot: 5s}
setup: [parts/main-pool.yaml, parts/spare-pool.yaml, parts/web.yaml, parts/api.yaml]
vars: {FIRST: main, SECOND: spare}
patch:
  NodePool/main: {spec: {disruption: {budgets: [{nodes: 100%}]}}}
  Deployment/web: {spec: {replicas: 4, template: {spec: {nodeSelector: {karpenter.sh/nodepool: main}}}}}
  Deployment/api: {spec: {template: {spec: {nodeSelector: {karpenter.sh/nodepool: spare}}}}}
# A failed attempt takes a moment to clear. With four nodes, the pool always has another to try.
layout:
  - {pool: main, flavor: small, count: 4, pods: {Deployment/web: 1}}
  - {pool: spare, flavor: small, pods: {Deployment/api: 1}}

steps:
  - fault: {type: insufficient-capacity, pool: main}
  # A new label makes the nodes drift.
  - patch: {of: "NodePool/${FIRST}", with: &drift {spec: {template: {metadata: {labels: {generation: second}}}}}}
  - wait: 3s
  - patch: {of: "NodePool/${SECOND}", with: *drift}
  # Drift counts as stuck after three minutes.
  - wait: 3m20s

symptom:
  objects:
    of: NodeClaim
    where: {"metadata.labels[karpenter.sh/nodepool]": spare, "status.conditions[type=Drifted].status": "True"}
  nodes.launched: 0

expect: {pods.running: 5, finding: launches-refused}

variants:
  - name: reported
    description: The pool without capacity drifts first.
    expect: {symptom: present, finding: drift-stuck}
  - name: healthy-pool-first
    description: The healthy pool drifts first.
    vars: {FIRST: spare, SECOND: main}
    expect: {symptom: absent, nodes.launched: 1, nodes.removed.drifted: 1}
