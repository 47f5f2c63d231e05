apiVersion: churnlab/v1
kind: Scenario
name: a
cloud: {flavors: [{name: s, price: 1, capacity: {cpu: 2, memory: 4Gi}}]}
pods: {run: 5m, rules: [{of: Job/j-*, fails: true}]}
setup: [{apiVersion: apps/v1, kind: StatefulSet, metadata: {name: d}, spec: {replicas: 1, volumeClaimTemplates: [metadata: {name: v}]}}]
steps:
  - phase: warm
  - scale: {StatefulSet/d: 2}
  - until: {pods.running: 3, timeout: 5m}
  - settle: 30s
  - patch: {of: Node, labels: {a: 1}, with: {spec: {a: true}}}
  - delete: {of: Pod, count: 1}
  - never: {events: {reason: A, message: b+}, for: 1m}
  - repeat: {times: 2, every: 1m, arrivals: random, steps: [apply: {apiVersion: batch/v1, kind: Job, metadata: {name: "j-${INDEX}"}}]}
  - restart: {down: 30s, midLaunch: true}
  - pin: {rule: free, pod: {apiVersion: v1, kind: Pod, metadata: {name: p}}}
  - expect: {objects: {of: Node, where: {"a[b=c].d": "> 1"}}, log: a, prometheus: {name: a, value: 1}}
