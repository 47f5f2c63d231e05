apiVersion: churnlab/v1
kind: Scenario
name: start
summary: A budget bars disruption on weekdays from nine to five, so the start decides.

karpenter: {version: v1.14.1}
cloud:
  boot: 5s
  flavors: [{name: small, price: 1, capacity: {cpu: 2, memory: 4Gi}}]
setup: [parts/pool.yaml]
patch:
  NodePool/workers: {spec: {disruption: {consolidateAfter: 0s, budgets: [{nodes: "0", schedule: "0 9 * * 1-5", duration: 8h}]}}}
layout: [{pool: workers, flavor: small}]
steps: [{wait: 2m}]

variants:
  - {name: default, expect: {nodes.removed: 0}}
  - {name: evening, start: "18:00", expect: {nodes.removed: 1}}
  - {name: weekend, start: Sat 12:00, expect: {nodes.removed: 1}}
  - name: closing-time
    start: Tue 16:55
    steps: [{never: {nodes.removed: 1, for: 4m}}, {until: {nodes.removed: 1, timeout: 2m}}]
