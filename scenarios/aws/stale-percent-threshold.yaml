apiVersion: churnlab/v1
kind: Scenario
name: stale-percent-threshold
summary: >
  Once the provider has learned a type's true memory, it still works out a percentage threshold from its first
  estimate. It then keeps launching that type for a pod that does not fit.
links:
  - https://github.com/aws/karpenter-provider-aws/issues/9455

karpenter: {version: v1.14.4}
cloud:
  provider: aws
  catalog: ec2
  flavors: [{from: m5.large, capacity: {memory: 7800Mi}}, m5.xlarge]
  # A low first estimate widens the range of pods that loop.
  vmMemoryOverheadPercent: 0.25
  boot: 10s
vars: {MEMORY: 1Gi}
setup: [parts/pool.yaml]
patch:
  EC2NodeClass/main: {spec: {kubelet: {evictionHard: {memory.available: "${THRESHOLD}"}}}}

steps:
  - apply: parts/web.yaml
  - until: {pods.running: 1}
  # The provider's list of types is kept for five minutes.
  - wait: 6m
  - scale: {Deployment/web: 0}
  - until: {nodes.live: 0}
  - phase: large-pod
  - patch:
      Deployment/web: {spec: {replicas: 1, template: {spec: {containers: [{name: main, resources: {requests: {memory: 6520Mi}}}]}}}}
  - wait: 4m

symptom: {phase.large-pod.flavor.m5.large.launched: ">= 3", pods.running: 0}

variants:
  - name: reported
    vars: {THRESHOLD: 10%}
    expect: {symptom: present, finding: allocatable-overestimated}
  - name: fixed-amount
    description: State the same threshold as an amount.
    vars: {THRESHOLD: 780Mi}
    expect: {symptom: absent, flavor.m5.xlarge.launched: 1, pods.running: 1}
