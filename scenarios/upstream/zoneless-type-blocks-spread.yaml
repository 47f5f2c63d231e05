apiVersion: churnlab/v1
kind: Scenario
name: zoneless-type-blocks-spread
summary: >
  A provider offers one type with an empty zone. A spread over zones counts that as a domain without pods, and stops
  at one pod in each real zone.
links:
  - https://github.com/Azure/karpenter-provider-azure/issues/1384
  - https://github.com/Azure/karpenter-provider-azure/pull/1615

# The threads were read only in excerpts. The Azure provider does not run here, and a made-up type stands for its offer.
karpenter: {version: v1.14.1}
cloud:
  catalog: parts/sizes.yaml
  flavors: [small, {from: medium, zones: [""]}]
  zones: [zone-a, zone-b, zone-c]
  boot: 5s
setup: [parts/main-pool.yaml]
patch:
  Deployment/web:
    spec:
      replicas: 5
      template:
        spec:
          topologySpreadConstraints:
            - topologyKey: topology.kubernetes.io/zone
              maxSkew: 1
              whenUnsatisfiable: DoNotSchedule
              labelSelector: {matchLabels: {app: web}}

steps:
  - apply: parts/web.yaml
  - wait: 3m

symptom: {pods.pending: ">= 1"}

variants:
  - name: reported
    description: A fourth pod would put a real zone two ahead of the empty one.
    expect: {symptom: present, pods.running: 3, finding: pod-unschedulable}
  - name: real-zones
    description: The provider offers no type without a zone.
    cloud: {flavors: [small, medium]}
    expect: {symptom: absent, pods.running: 5}
