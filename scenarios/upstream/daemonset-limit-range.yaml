apiVersion: churnlab/v1
kind: Scenario
name: daemonset-limit-range
summary: >
  A DaemonSet gets its requests from a LimitRange. Karpenter sizes a node from the bare template, and the pod
  that it was for does not fit.
links:
  - https://github.com/aws/karpenter-provider-aws/issues/3199

karpenter: {version: v1.14.1}
cloud: {catalog: parts/sizes.yaml, boot: 5s}
setup:
  - parts/main-pool.yaml
  - apiVersion: v1
    kind: LimitRange
    metadata: {name: defaults}
    spec: {limits: [{type: Container, defaultRequest: {cpu: 1}}]}
  - parts/agent.yaml

steps:
  - apply: parts/web.yaml
  - wait: 2m

symptom: {flavor.small.launched: ">= 1", nodes.launched: "> 1"}

expect: {flavor.medium.launched: 1, pods.running: 1}

variants:
  - name: reported
    description: Small nodes are launched until Karpenter has sampled a real pod of the DaemonSet.
    patch:
      DaemonSet/agent: {spec: {template: {spec: {containers: [{name: main, resources: null}]}}}}
    expect: {symptom: present, finding: daemonset-overhead-missed}
  - name: explicit-requests
    description: The template states the same request itself.
    expect: {symptom: absent, nodes.launched: 1}
