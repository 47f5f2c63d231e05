apiVersion: churnlab/v1
kind: Scenario
name: min-values-panic
summary: >
  Two nodes could be merged, but too few types are cheaper than theirs to meet the pool's `minValues`. Consolidation
  panics on that at every pass, and no node is removed.
links:
  - https://github.com/kubernetes-sigs/karpenter/pull/2472

# The pull request has no description, so this case is built from its change.
karpenter: {version: v1.6.4}
cloud: {catalog: parts/sizes.yaml, boot: 5s}
setup: [parts/main-pool.yaml, parts/web.yaml]
patch:
  Deployment/web: {spec: {replicas: 2, template: {spec: {containers: [{name: main, resources: {requests: {cpu: 500m}}}]}}}}
layout:
  - {pool: main, flavor: medium, count: 2, pods: {Deployment/web: 1}}

steps:
  - patch:
      NodePool/main:
        spec:
          disruption: {consolidationPolicy: WhenEmptyOrUnderutilized, consolidateAfter: 0s, budgets: [{nodes: "0"}]}
          template:
            spec:
              requirements:
                - {key: karpenter.sh/capacity-type, operator: In, values: [on-demand]}
                - {key: node.kubernetes.io/instance-type, operator: Exists, minValues: 2}
  # The budget opens only when both nodes are candidates.
  - wait: 10s
  - patch: {NodePool/main: {spec: {disruption: {budgets: [{nodes: 100%}]}}}}
  - wait: 90s

symptom:
  nodes.removed: 0
  log: {matches: nil pointer dereference}

variants:
  - name: reported
    description: Small and medium are cheaper than the pair. Medium is then ruled out as their own type, which leaves one.
    expect: {symptom: present, finding: controller-crashed}
  - name: fixed
    description: Karpenter passes over the pair, and removes one node.
    karpenter: {version: v1.8.2}
    expect: {symptom: absent, nodes.removed.underutilized: 1, pods.running: 2}
