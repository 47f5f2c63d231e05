apiVersion: churnlab/v1
kind: Scenario
name: spot-price-too-low
summary: >
  Spot costs more than the limit of the request. The provider does not count that as a lack of capacity, so it
  asks for spot again and again, and never falls back to on demand.
links:
  - https://github.com/aws/karpenter-provider-aws/issues/9498

karpenter: {version: v1.6.2}
cloud:
  provider: aws
  catalog: ec2
  flavors: [m5.large]
  boot: 10s
  faults: [{type: fleet-error, code: SpotMaxPriceTooLow, capacityType: spot}]
vars: {MEMORY: 1Gi}
setup: [parts/pool.yaml]
patch:
  NodePool/main:
    spec: {template: {spec: {requirements: [{key: karpenter.sh/capacity-type, operator: In, values: [spot, on-demand]}]}}}

steps:
  - apply: parts/web.yaml
  - wait: 2m

symptom: {nodes.launched: 0, pods.pending: 1}

variants:
  - name: reported
    expect: {symptom: present, aws.calls.CreateFleet: ">= 5", finding: launches-refused}
  - name: fixed
    description: Run a release that has the fix.
    karpenter: {version: v1.14.4}
    expect: {symptom: absent, nodes.launched.on-demand: 1, pods.running: 1}
