apiVersion: churnlab/v1
kind: Scenario
name: scale-up-reshuffles
summary: >
  While a Deployment grows, Karpenter keeps buying nodes of one type and removing others of that type, and
  running pods are moved again and again.
links:
  - https://github.com/kubernetes-sigs/karpenter/issues/1851

# The cause is not taken from the thread. Growth in small steps is one that gives the same picture.
# The pools are as in the report, one for each zone and of equal weight, but this cause does not need two.
karpenter: {version: v1.14.1}
cloud: {catalog: parts/sizes.yaml, zones: [zone-a, zone-b], boot: 5s}
vars: {CONSOLIDATE_AFTER: 0s}
setup: [parts/main-pool.yaml, parts/spare-pool.yaml, parts/web.yaml]
patch:
  NodePool/main:
    spec:
      disruption: &disruption
        consolidationPolicy: WhenEmptyOrUnderutilized
        consolidateAfter: "${CONSOLIDATE_AFTER}"
        budgets: [{nodes: "100%"}]
      template:
        spec:
          requirements:
            - &on-demand {key: karpenter.sh/capacity-type, operator: In, values: [on-demand]}
            - {key: topology.kubernetes.io/zone, operator: In, values: [zone-a]}
  NodePool/spare:
    spec:
      disruption: *disruption
      template:
        spec:
          requirements:
            - *on-demand
            - {key: topology.kubernetes.io/zone, operator: In, values: [zone-b]}
  # A small node holds one of these pods. A medium one holds three, for the price of two small ones.
  Deployment/web:
    spec:
      replicas: 0
      template:
        # Without a cost, both sizes tie in Karpenter's order of candidates, and chance decides whether it tries the small ones together.
        metadata: {annotations: {controller.kubernetes.io/pod-deletion-cost: "1000"}}
        spec: {containers: [{name: main, resources: {requests: {cpu: 1200m}}}]}

steps:
  - repeat:
      times: 7
      every: 90s
      steps:
        - scale: {Deployment/web: "${INDEX}"}
  - wait: 6m

symptom:
  flavor.small.launched: ">= 5"
  nodes.removed.underutilized: ">= 5"
  pods.evicted: ">= 5"

expect: {pods.running: 7}

variants:
  - name: eager
    description: Each new pod gets a small node, and those are merged as soon as a larger one is cheaper.
    expect: {symptom: present}
  - name: patient
    description: With `consolidateAfter` longer than the growth takes, no pod is moved during it.
    vars: {CONSOLIDATE_AFTER: 30m}
    expect: {symptom: absent, nodes.launched: 7, pods.evicted: 0}
