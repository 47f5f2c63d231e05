apiVersion: churnlab/v1
kind: Scenario
name: empty-term-useless-node
summary: >
  A pod's required node affinity has a term without any rule, as a template with no values renders it. For the scheduler such a
  term matches no node, and for Karpenter every node. So it buys a node on which the pod cannot run.

# Karpenter adds no requirement for such a term, in `newPodRequirements` of pkg/scheduling/requirements.go.
karpenter: {version: v1.16.0}
cloud: {catalog: ../upstream/parts/sizes.yaml, boot: 5s}
setup: [../upstream/parts/main-pool.yaml]

steps:
  - apply: ../upstream/parts/web.yaml
  - wait: 3m

symptom: {nodes.wasted: 1, pods.pending: 1}

variants:
  - name: empty-term
    patch:
      Deployment/web:
        spec:
          template:
            spec:
              affinity:
                nodeAffinity:
                  requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [{matchExpressions: []}]}
    expect: {symptom: present, finding: [pod-unschedulable, node-not-accepted]}
  - name: no-affinity
    description: Leave the affinity out when it has no rule.
    expect: {symptom: absent, pods.running: 1}
