apiVersion: churnlab/v1
kind: Scenario
name: one-pod
summary: One pod buys one node. With a long WAIT, it gives a test time to break something.
karpenter: {version: v1.14.1}
cloud:
  boot: 1s
  ready: 1s
  flavors:
    - {name: small, price: 0.1, capacity: {cpu: 2, memory: 4Gi}}
# The pod usually runs after 7 s, but the scheduler may back off for up to 10 s more.
vars: {WAIT: 25s, CPU: 500m}
setup:
  - apiVersion: karpenter.sh/v1
    kind: NodePool
    metadata: {name: workers}
    spec: {template: {spec: {requirements: []}}}
steps:
  - apply:
      apiVersion: apps/v1
      kind: Deployment
      metadata: {name: web}
      spec:
        selector: {matchLabels: {app: web}}
        template:
          metadata: {labels: {app: web}}
          spec:
            containers: [{name: web, image: pause, resources: {requests: {cpu: "${CPU}"}}}]
  - wait: ${WAIT}
symptom: {pods.pending: "> 0"}
expect: {nodes.launched: 1, pods.running: 1}
