apiVersion: churnlab/v1
kind: Scenario
name: reservations-left-unused
summary: >
  The preferred pool has a reserved instance for every pod. Karpenter leaves some unused, and buys on demand
  from the pool of lower weight.
links:
  - https://github.com/aws/karpenter-provider-aws/issues/8255
  - https://github.com/kubernetes-sigs/karpenter/issues/2359

# The cause is not taken from the threads. A preferred spread over zones with unequal reservations is one that
# gives the same picture: Karpenter tries every pool before it gives up a preference.
karpenter: {version: v1.14.1}
cloud:
  boot: 5s
  flavors:
    - name: small
      capacity: {cpu: 2, memory: 8Gi}
      offerings:
        - {zone: zone-a, capacityType: reserved, price: 0, count: 5}
        - {zone: zone-b, capacityType: reserved, price: 0, count: 1}
        - {zone: zone-a, capacityType: on-demand, price: 0.05}
        - {zone: zone-b, capacityType: on-demand, price: 0.05}
setup: [parts/main-pool.yaml, parts/spare-pool.yaml]
patch:
  NodePool/main:
    spec:
      weight: 100
      template:
        spec:
          requirements: [{key: karpenter.sh/capacity-type, operator: In, values: [reserved]}]
  Deployment/web:
    spec:
      replicas: 6
      template:
        spec:
          topologySpreadConstraints:
            - topologyKey: topology.kubernetes.io/zone
              maxSkew: 1
              whenUnsatisfiable: ScheduleAnyway
              labelSelector: {matchLabels: {app: web}}

steps:
  - apply: parts/web.yaml
  - until: {pods.running: 6, timeout: 3m}

symptom:
  nodes.launched.reserved: "< 6"
  nodes.launched.on-demand: ">= 1"

variants:
  - name: soft-spread
    description: One zone runs out of reservations, and the pods that would even out the zones go on demand.
    expect: {symptom: present}
  - name: preferences-ignored
    description: Karpenter is told to leave preferences to the scheduler.
    karpenter: {settings: {preference-policy: Ignore}}
    expect: {symptom: absent, nodes.launched.reserved: 6, nodes.launched.on-demand: 0}
