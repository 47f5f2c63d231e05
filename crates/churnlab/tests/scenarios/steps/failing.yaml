apiVersion: churnlab/v1
kind: Scenario
name: failing
summary: Every check here is wrong, and the last two variants have a step that matches nothing.
karpenter: {version: v1.14.1}
cloud:
  boot: 20s
  flavors: [{name: small, price: 0.1, capacity: {cpu: 2, memory: 4Gi}}]
vars: {REPLICAS: 1, CPU: 1500m}
setup: [pool.yaml]
variants:
  - name: checks
    steps:
      - apply: web.yaml
      - always: {nodes.launched: 0, for: 5s}
      - expect: {nodes.launched: 7}
      - until: {pods.running: 1, timeout: 5s}
      - settle: {quiet: 15s, timeout: 16s}
      - never: {pods.running: 1, for: 30s}
  - name: nothing-to-delete
    steps: [{delete: {of: Pod, labels: {app: nobody}}}]
  - name: fault-never-strikes
    steps: [{fault: launch-error}, {wait: 5s}]
