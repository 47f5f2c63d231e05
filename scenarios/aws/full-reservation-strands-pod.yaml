apiVersion: churnlab/v1
kind: Scenario
name: full-reservation-strands-pod
summary: >
  A pod prefers reserved capacity, and the reservation is full. Karpenter waits for a free place, and neither gives up
  the preference nor launches on demand.
links:
  - https://github.com/kubernetes-sigs/karpenter/issues/3451

# The thread was not read. The case is built from the test that names the issue in core v1.15.2, which has the fix.
# The fault is in core v1.15.0, which this release of the provider has.
karpenter: {version: v1.15.0}
cloud:
  provider: aws
  catalog: ec2
  flavors:
    - from: m5.large
      offerings:
        - {zone: us-east-1a, capacityType: reserved, price: 0, count: 1}
        - {zone: us-east-1a, capacityType: on-demand, price: 0.096}
  boot: 10s
vars: {MEMORY: 5Gi}
setup: [parts/pool.yaml]
patch:
  EC2NodeClass/main: {spec: {capacityReservationSelectorTerms: [{tags: {team: web}}]}}
  NodePool/main:
    spec:
      template:
        spec: {requirements: [{key: karpenter.sh/capacity-type, operator: In, values: [reserved, on-demand]}]}
  Deployment/web:
    spec:
      template:
        spec:
          affinity:
            nodeAffinity:
              preferredDuringSchedulingIgnoredDuringExecution:
                - weight: 1
                  preference: {matchExpressions: [{key: karpenter.sh/capacity-type, operator: In, values: [reserved]}]}

steps:
  - apply: parts/web.yaml
  - until: {pods.running: 1}
  - scale: {Deployment/web: 2}
  - wait: 3m

symptom: {nodeclaims.created: 1, pods.pending: 1}

expect: {nodes.launched.reserved: 1}

variants:
  - name: reported
    expect: {symptom: present, finding: pod-unschedulable}
  - name: earlier-release
    description: Run the release before, which takes a full reservation for unavailable.
    karpenter: {version: v1.14.4}
    expect: {symptom: absent, nodes.launched.on-demand: 1, pods.running: 2}
