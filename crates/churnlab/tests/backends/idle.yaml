apiVersion: churnlab/v1
kind: Scenario
name: idle
summary: One modelled node and nothing to do, for tests that take the cluster over.

karpenter: {version: v1.14.1}
cloud:
  flavors:
    - {name: plain, price: 0.10, capacity: {cpu: 4, memory: 16Gi, ephemeral-storage: 50Gi}}
nodes:
  - {name: modelled, flavor: plain}
vars: {LAUNCHES: 0}
steps:
  - wait: 1s
expect: {nodes.launched: "${LAUNCHES}", pods.running: 0, pods.pending: 0}
