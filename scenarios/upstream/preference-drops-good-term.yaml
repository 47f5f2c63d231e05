apiVersion: churnlab/v1
kind: Scenario
name: preference-drops-good-term
summary: >
  A pod accepts either of two zones, and has a preference that no pool can meet. Karpenter gives up the first zone
  before it gives up the preference, and the pool is not in the second, so the pod stays Pending.
links:
  - https://github.com/kubernetes-sigs/karpenter/issues/3424

# The thread was not read. Upstream's property tests in v1.16.0 name the issue, and the case is a reconstruction.
karpenter: {version: v1.14.1}
cloud: {catalog: parts/sizes.yaml, zones: [zone-a, zone-b], boot: 5s}
vars: {FIRST: zone-a, SECOND: zone-b}
setup: [parts/main-pool.yaml]
patch:
  NodePool/main:
    spec: {template: {spec: {requirements: [{key: topology.kubernetes.io/zone, operator: In, values: [zone-a]}]}}}
  Deployment/web:
    spec:
      template:
        spec:
          affinity:
            nodeAffinity:
              requiredDuringSchedulingIgnoredDuringExecution:
                nodeSelectorTerms:
                  - matchExpressions: [{key: topology.kubernetes.io/zone, operator: In, values: ["${FIRST}"]}]
                  - matchExpressions: [{key: topology.kubernetes.io/zone, operator: In, values: ["${SECOND}"]}]
              preferredDuringSchedulingIgnoredDuringExecution:
                - {weight: 1, preference: {matchExpressions: [{key: disk, operator: In, values: [fast]}]}}

steps:
  - apply: parts/web.yaml
  - wait: 5m30s

symptom:
  nodeclaims.created: 0
  pods.pending: 1
  events: {reason: FailedScheduling, message: 'zone In \[zone-b\] not in'}

variants:
  - name: reported
    description: The pool's zone is in the first term.
    expect: {symptom: present, finding: [pod-unschedulable, {kind: pod-stranded, cause: refused}]}
  - name: terms-swapped
    description: The pool's zone is in the last term, which Karpenter never gives up.
    vars: {FIRST: zone-b, SECOND: zone-a}
    expect: {symptom: absent, nodes.launched: 1, pods.running: 1}
