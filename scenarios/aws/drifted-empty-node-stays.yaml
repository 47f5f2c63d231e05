apiVersion: churnlab/v1
kind: Scenario
name: drifted-empty-node-stays
summary: >
  Drift leaves empty nodes to consolidation. In a pool that is never consolidated, an empty node that has drifted
  stays for good.
links:
  - https://github.com/kubernetes-sigs/karpenter/pull/2423

# The fault is in the core. This release of the provider has core v1.6.1, from before the fix was ported back.
karpenter: {version: v1.6.2}
cloud: {provider: aws, catalog: ec2, flavors: [m5.large], boot: 10s}
vars: {MEMORY: 1Gi}
setup: [parts/pool.yaml]
patch:
  NodePool/main: {spec: {disruption: {consolidateAfter: Never}}}

steps:
  - apply: parts/web.yaml
  - until: {pods.running: 1}
  - scale: {Deployment/web: 0}
  - wait: 10s
  # A new label makes the node drift.
  - patch: {NodePool/main: {spec: {template: {metadata: {labels: {generation: second}}}}}}
  - wait: 4m

symptom:
  nodes.removed: 0
  objects: {of: NodeClaim, where: {"status.conditions[type=Drifted].status": "True"}}

variants:
  - name: reported
    expect: {symptom: present, finding: [drift-stuck, node-not-consolidated]}
  - name: fixed
    description: Run a release that has the fix.
    karpenter: {version: v1.14.4}
    expect: {symptom: absent, nodes.removed.drifted: 1}
