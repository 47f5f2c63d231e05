apiVersion: churnlab/v1
kind: Scenario
name: born-drifted
summary: >
  Every new node counts as drifted at once, and is replaced by another that does too.
links:
  - https://github.com/kubernetes-sigs/karpenter/issues/2549
  - https://github.com/aws/karpenter-provider-aws/issues/7866

# The thread does not confirm a cause. This is one that gives the same picture on any release.
karpenter: {version: v1.14.1}
cloud: {catalog: parts/sizes.yaml, boot: 5s}
setup: [parts/main-pool.yaml]
patch:
  NodePool/main:
    spec:
      template:
        spec:
          requirements: [{key: topology.kubernetes.io/region, operator: In, values: [north]}]

steps:
  - apply: parts/web.yaml
  - wait: 2m

symptom: {nodes.removed.drifted: ">= 2"}

variants:
  - name: label-omitted
    description: The pool requires a region, and the provider leaves that label off the claim.
    cloud:
      faults: [{type: omit-labels, labels: [topology.kubernetes.io/region]}]
    expect: {symptom: present, finding: drift-loop}
  - name: label-returned
    description: The provider returns the label.
    expect: {symptom: absent, nodes.launched: 1, pods.running: 1}
