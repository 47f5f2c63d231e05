apiVersion: churnlab/v1
kind: Scenario
name: overlay-broken-pool
summary: >
  With NodeOverlays on, one pool whose instance types cannot be listed stops provisioning in all of them.
links:
  - https://github.com/kubernetes-sigs/karpenter/issues/2524
  - https://github.com/kubernetes-sigs/karpenter/pull/3002

karpenter: {version: v1.11.0, featureGates: {NodeOverlay: true}}
cloud:
  catalog: parts/sizes.yaml
  boot: 5s
  faults: [{type: catalog-error, pool: main}]
setup: [parts/main-pool.yaml]

steps:
  - apply: [parts/spare-pool.yaml, parts/web.yaml]
  - wait: 1m

symptom: {nodeclaims.created: 0, pods.pending: 1}

variants:
  - name: reported
    description: The overlay controller gives up at the broken pool, so the healthy one is never ready for use.
    expect: {symptom: present, finding: pod-unschedulable}
  - name: fixed
    description: The controller passes over the broken pool.
    karpenter: {version: v1.13.0}
    expect: {symptom: absent, nodes.launched: 1, pods.running: 1}
