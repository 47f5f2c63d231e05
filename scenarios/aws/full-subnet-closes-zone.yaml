apiVersion: churnlab/v1
kind: Scenario
name: full-subnet-closes-zone
summary: >
  One subnet has no free address. The provider then takes the whole zone for unavailable, and a pool with a healthy
  subnet in that zone launches nothing either.
links:
  - https://github.com/aws/karpenter-provider-aws/pull/9054

karpenter: {version: v1.6.2}
cloud:
  provider: aws
  catalog: ec2
  flavors: [m5.large, c5.large]
  zones: [us-east-1a]
  boot: 10s
  faults: [{type: subnet-exhausted, subnet: subnet-0full}]
vars: {MEMORY: 1Gi}
setup: [parts/pool.yaml, parts/spare-pool.yaml]
patch:
  EC2NodeClass/main: {spec: {subnetSelectorTerms: [{id: subnet-0full}]}}
  EC2NodeClass/spare: {spec: {subnetSelectorTerms: [{id: subnet-0free}]}}
  # Even with the fix, the provider also marks the offerings of the failed launch, for every pool. So the pools share no type.
  NodePool/main:
    spec:
      weight: 100
      template: {spec: {requirements: [{key: node.kubernetes.io/instance-type, operator: In, values: [m5.large]}]}}
  NodePool/spare:
    spec:
      template: {spec: {requirements: [{key: node.kubernetes.io/instance-type, operator: In, values: [c5.large]}]}}

steps:
  - apply: parts/web.yaml
  # The finding takes two and a half minutes, and the zone is tried again after three.
  - wait: 2m45s

symptom: {nodes.launched: 0, pods.pending: 1, log: {matches: InsufficientFreeAddressesInSubnet}}

variants:
  - name: reported
    expect: {symptom: present, finding: pod-unschedulable}
  - name: fixed
    description: Run a release that marks the subnet instead of its zone.
    karpenter: {version: v1.14.4}
    expect: {symptom: absent, nodes.launched: 1, pods.running: 1}
