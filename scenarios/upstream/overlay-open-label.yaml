apiVersion: churnlab/v1
kind: Scenario
name: overlay-open-label
summary: >
  A pool lets pods choose a label's value, and a NodeOverlay adds a resource for one value. The overlay matches
  nothing, and a pod that asks for both gets no node.
links:
  - https://github.com/kubernetes-sigs/karpenter/issues/2765

karpenter: {version: v1.14.1, featureGates: {NodeOverlay: true}}
cloud: {catalog: parts/sizes.yaml, boot: 5s}
setup:
  - parts/main-pool.yaml
  - apiVersion: karpenter.sh/v1alpha1
    kind: NodeOverlay
    metadata: {name: slots}
    spec:
      requirements: [{key: example.com/profile, operator: In, values: [shared]}]
      capacity: {example.com/slot: 4}
patch:
  NodePool/main: {spec: {template: {spec: {requirements: [{key: example.com/profile, operator: Exists}]}}}}
  Deployment/web:
    spec:
      template:
        spec:
          nodeSelector: {example.com/profile: shared}
          containers: [{name: main, resources: {limits: {example.com/slot: 1}}}]

steps:
  - wait: 10s
  - apply: parts/web.yaml
  - wait: 45s

symptom:
  nodeclaims.created: 0
  pods.pending: 1
  events: {reason: FailedScheduling, message: "no instance type.*example.com/slot"}

variants:
  - name: reported
    description: An overlay is matched against the pool's labels, and not against its requirements.
    expect: {symptom: present, finding: pod-unschedulable}
  - name: pool-label
    description: The pool gives every node that value.
    patch:
      NodePool/main: {spec: {template: {metadata: {labels: {example.com/profile: shared}}}}}
    expect: {symptom: absent, nodes.launched: 1, pods.running: 1}
