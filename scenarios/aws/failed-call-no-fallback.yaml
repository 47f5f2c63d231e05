apiVersion: churnlab/v1
kind: Scenario
name: failed-call-no-fallback
summary: >
  The whole CreateFleet call for spot fails. The provider marks no offering as unavailable, so it never falls
  back to on demand.
links:
  - https://github.com/aws/karpenter-provider-aws/issues/9616

karpenter: {version: v1.14.4}
cloud: {provider: aws, catalog: ec2, flavors: [m5.large], boot: 10s}
vars: {MEMORY: 1Gi}
setup: [parts/pool.yaml]
patch:
  NodePool/main:
    spec: {template: {spec: {requirements: [{key: karpenter.sh/capacity-type, operator: In, values: [spot, on-demand]}]}}}

steps:
  - apply: parts/web.yaml
  - wait: 4m

symptom: {nodes.launched: 0, pods.pending: 1}

variants:
  - name: reported
    description: Each call for spot is answered with InternalError.
    cloud: {faults: [{type: call-error, call: CreateFleet, capacityType: spot, code: InternalError}]}
    expect: {symptom: present}
  - name: no-capacity
    description: The call succeeds, and reports a lack of capacity for each override.
    cloud: {faults: [{type: insufficient-capacity, capacityType: spot}]}
    expect: {symptom: absent, nodes.launched.on-demand: 1, pods.running: 1}
