apiVersion: churnlab/v1
kind: Scenario
name: busy-node-keeps-empty
summary: >
  Karpenter removes empty nodes as one batch, and drops the whole batch if one of them gets a pod meanwhile. While
  pods come and go in one pool, an idle node of another is never removed.
links:
  - https://github.com/kubernetes-sigs/karpenter/pull/2206

karpenter: {version: v1.2.0}
cloud: {catalog: parts/sizes.yaml, flavors: [small], boot: 5s}
setup: [parts/main-pool.yaml, parts/spare-pool.yaml, parts/web.yaml]
patch:
  NodePool/main: {spec: {template: {spec: {requirements: [{key: slot, operator: In, values: [a, b, c]}]}}}}
  Deployment/web: {spec: {template: {spec: {nodeSelector: {slot: a}}}}}
layout:
  - {pool: main, flavor: small, labels: {slot: a}, pods: {Deployment/web: 1}}
  - {pool: main, flavor: small, labels: {slot: b}}
  - {pool: main, flavor: small, labels: {slot: c}}
  - {pool: spare, flavor: small}

steps:
  # The idle node becomes a candidate last, so that it is never a batch by itself.
  - patch: {NodePool/main: &eager {spec: {disruption: {consolidateAfter: 0s, budgets: [{nodes: 100%}]}}}}
  - wait: 3s
  - patch: {NodePool/spare: *eager}
  # A batch is checked after 15 seconds. By then the pod is always on a node that was empty.
  - repeat:
      times: 4
      steps:
        - patch: {Deployment/web: {spec: {template: {spec: {nodeSelector: {slot: b}}}}}}
        - wait: 10s
        - patch: {Deployment/web: {spec: {template: {spec: {nodeSelector: {slot: c}}}}}}
        - wait: 10s
        - patch: {Deployment/web: {spec: {template: {spec: {nodeSelector: {slot: a}}}}}}
        - wait: 10s

symptom:
  objects: {of: NodeClaim, labels: {karpenter.sh/nodepool: spare}}
  log: {matches: abandoning empty node consolidation, count: ">= 3"}

variants:
  - name: reported
    description: The idle node is in every batch that is dropped.
    expect: {symptom: present, nodes.removed: 0}
  - name: fixed
    description: Only the node that got a pod is left out of the batch.
    karpenter: {version: v1.5.5}
    expect:
      symptom: absent
      objects: {of: NodeClaim, labels: {karpenter.sh/nodepool: spare}, count: 0}
