apiVersion: churnlab/v1
kind: Scenario
name: contradiction-buys-node
summary: >
  A pod's node selector and its affinity want different values of one label, so no node can ever suit it. Karpenter
  reads the empty set of values as a wish that the label be absent, and buys a node.
links:
  - https://github.com/kubernetes-sigs/karpenter/issues/3423

# The thread was not read. Upstream's property tests in v1.16.0 name the issue, and the case is a reconstruction.
karpenter: {version: v1.14.1}
cloud: {catalog: parts/sizes.yaml, boot: 5s}
vars: {TEAM: blue}
setup: [parts/main-pool.yaml]
patch:
  Deployment/web:
    spec:
      template:
        spec:
          nodeSelector: {team: red}
          affinity:
            nodeAffinity:
              requiredDuringSchedulingIgnoredDuringExecution:
                nodeSelectorTerms: [{matchExpressions: [{key: team, operator: In, values: ["${TEAM}"]}]}]

steps:
  - apply: parts/web.yaml
  - wait: 3m

symptom: {nodes.wasted: ">= 1"}

expect: {pods.pending: 1, finding: pod-unschedulable}

variants:
  - name: reported
    description: The pool does not give the label, which Karpenter takes for a match.
    expect: {symptom: present, finding: {kind: node-not-accepted, cause: labels}}
  - name: same-value
    description: Both want the same value. Karpenter sees that no pool gives it, and launches nothing.
    vars: {TEAM: red}
    expect:
      symptom: absent
      nodeclaims.created: 0
      events: {reason: FailedScheduling, message: does not have known values}
