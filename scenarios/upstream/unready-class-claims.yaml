apiVersion: churnlab/v1
kind: Scenario
name: unready-class-claims
summary: >
  A node class stops being ready while Karpenter's view of pools lags. Karpenter goes by the pool's status alone,
  and makes claims for a class that cannot launch them.
links:
  - https://github.com/kubernetes-sigs/karpenter/issues/2918

karpenter: {version: v1.14.1}
cloud: {catalog: parts/sizes.yaml, flavors: [small], boot: 5s}
vars: {LAG: 1m}
setup: [parts/main-pool.yaml]

steps:
  # Karpenter must have seen that the pool is ready before its view stops.
  - wait: 10s
  - fault: {type: stale-view, kind: NodePool, for: "${LAG}"}
  - fault: {type: node-class-not-ready, for: 5m}
  - wait: 10s
  - apply: parts/web.yaml
  - wait: 2m

symptom: {nodeclaims.created: ">= 1"}

variants:
  - name: reported
    description: The pod arrives while the view lags.
    expect: {symptom: present, nodes.launched: 0}
  - name: short-lag
    description: The view catches up before the pod arrives.
    vars: {LAG: 5s}
    expect: {symptom: absent, pods.pending: 1}
