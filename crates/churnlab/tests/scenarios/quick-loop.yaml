apiVersion: churnlab/v1
kind: Scenario
name: quick-loop
summary: The OVH loop, on nodes that boot in seconds.
karpenter: {version: v1.14.1}
cloud: {catalog: ovh, flavors: [c3-4, b3-8], advertise: raw-capacity, boot: 3s, ready: 1s}
vars: {POD_CPU: 500m, POD_MEMORY: 2500Mi}
setup: [../../scenarios/manifests/workers-pool.yaml]
steps:
  - apply: ../../scenarios/manifests/worker.yaml
  - wait: 38s
symptom: {nodes.wasted: ">= 2"}
