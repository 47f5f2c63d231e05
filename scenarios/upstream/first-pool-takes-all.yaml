apiVersion: churnlab/v1
kind: Scenario
name: first-pool-takes-all
summary: >
  One pool has small types and another has large ones. Karpenter takes the first pool that fits a single pod, so many
  pods get a small node each, and each node pays for the DaemonSet again.
links:
  - https://github.com/aws/karpenter-provider-aws/issues/5908

# The thread was read only in excerpts. The requests and the small type are the reporter's. Two pools of one type each
# stand for the reporter's three.
karpenter: {version: v1.14.1, settings: {batch-idle-duration: 5s}}
cloud: {catalog: ec2, flavors: [c6i.large, c6i.2xlarge], boot: 5s}
setup: [parts/main-pool.yaml, parts/spare-pool.yaml, parts/agent.yaml]
patch:
  # Of two pools with the same weight, the one whose name sorts last is tried first.
  NodePool/spare:
    spec:
      disruption: &eager {consolidationPolicy: WhenEmptyOrUnderutilized, consolidateAfter: 30s}
      template:
        spec:
          requirements:
            - &on-demand {key: karpenter.sh/capacity-type, operator: In, values: [on-demand]}
            - {key: node.kubernetes.io/instance-type, operator: In, values: [c6i.large]}
  NodePool/main:
    spec:
      disruption: *eager
      template:
        spec:
          requirements:
            - *on-demand
            - {key: node.kubernetes.io/instance-type, operator: In, values: [c6i.2xlarge]}
  Deployment/web: {spec: {replicas: 7, template: {spec: {containers: [{name: main, resources: {requests: {cpu: 700m}}}]}}}}

steps:
  - apply: parts/web.yaml
  - wait: 4m

symptom: {flavor.c6i.large.launched: 7, nodes.live: 7}

expect: {pods.pending: 0}

variants:
  - name: reported
    description: The pools have no weights, and consolidation tries them in the same order.
    expect: {symptom: present, finding: node-not-consolidated}
  - name: large-first
    description: The pool of large types has the greater weight, and one node holds all the pods.
    patch:
      NodePool/main: {spec: {weight: 100}}
    expect: {symptom: absent, nodes.launched: 1}
