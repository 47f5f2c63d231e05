apiVersion: churnlab/v1
kind: Scenario
name: oversized-node-stays
summary: >
  A node is twice as large as its pods need. Karpenter's plan for them has two new nodes, and consolidation
  takes no plan with more than one, so the large node stays.
links:
  - https://github.com/kubernetes-sigs/karpenter/issues/1442

# The thread traces one case to the weights of two pools. A spread over zones is another way to a plan with two nodes.
karpenter: {version: v1.14.1}
cloud: {catalog: parts/sizes.yaml, zones: [zone-a, zone-b], boot: 5s}
setup: [parts/main-pool.yaml, parts/web.yaml]
patch:
  NodePool/main: {spec: {disruption: {consolidationPolicy: WhenEmptyOrUnderutilized, consolidateAfter: 30s}}}
  Deployment/web: {spec: {replicas: 2}}
layout:
  - {pool: main, flavor: large, zone: zone-a, pods: {Deployment/web: 2}}

steps:
  - wait: 3m

symptom:
  nodes.removed: 0
  events: {reason: Unconsolidatable, message: creating 2 candidates}

expect: {pods.running: 2}

variants:
  - name: reported
    description: A pool of higher weight has only small nodes, so the plan gives each pod one of those.
    setup: [parts/spare-pool.yaml]
    patch:
      NodePool/spare:
        spec:
          weight: 100
          template:
            spec:
              requirements:
                - {key: karpenter.sh/capacity-type, operator: In, values: [on-demand]}
                - {key: node.kubernetes.io/instance-type, operator: In, values: [small]}
    expect: {symptom: present, nodes.launched: 0, finding: node-not-consolidated}
  - name: soft-spread
    description: The pods would rather be in different zones, so the plan has a node in each.
    patch:
      Deployment/web:
        spec:
          template:
            spec:
              topologySpreadConstraints:
                - topologyKey: topology.kubernetes.io/zone
                  maxSkew: 1
                  whenUnsatisfiable: ScheduleAnyway
                  labelSelector: {matchLabels: {app: web}}
    expect: {symptom: present, nodes.launched: 0, finding: node-not-consolidated}
  - name: one-pool
    description: Nothing parts the pods, and one medium node takes both at half the price.
    expect: {symptom: absent, flavor.medium.launched: 1, nodes.removed.underutilized: 1}
