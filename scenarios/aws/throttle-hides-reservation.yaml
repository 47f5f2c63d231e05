apiVersion: churnlab/v1
kind: Scenario
name: throttle-hides-reservation
summary: >
  One launch into a reservation is throttled. The provider takes any error for a full reservation, and buys on demand
  while the reserved instance stands unused.
links:
  - https://github.com/aws/karpenter-provider-aws/issues/8923
  - https://github.com/aws/karpenter-provider-aws/pull/8936

karpenter: {version: v1.6.2}
cloud:
  provider: aws
  catalog: ec2
  flavors:
    - from: m5.large
      offerings:
        - {zone: us-east-1a, capacityType: reserved, price: 0, count: 1}
        - {zone: us-east-1a, capacityType: on-demand, price: 0.096}
  boot: 10s
  faults: [{type: fleet-error, code: RequestLimitExceeded, capacityType: reserved, count: 1}]
vars: {MEMORY: 1Gi}
setup: [parts/pool.yaml]
patch:
  EC2NodeClass/main: {spec: {capacityReservationSelectorTerms: [{tags: {team: web}}]}}
  NodePool/main:
    spec:
      template:
        spec: {requirements: [{key: karpenter.sh/capacity-type, operator: In, values: [reserved, on-demand]}]}

steps:
  - apply: parts/web.yaml
  - until: {pods.running: 1, timeout: 3m}

symptom: {nodes.launched.on-demand: 1, nodes.launched.reserved: 0}

variants:
  - name: reported
    expect: {symptom: present}
  - name: fixed
    description: Run a release that has the fix.
    karpenter: {version: v1.14.4}
    expect: {symptom: absent, nodes.launched.reserved: 1, nodes.launched.on-demand: 0}
