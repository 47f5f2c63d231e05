apiVersion: churnlab/v1
kind: Scenario
name: min-values-invalid-claim
summary: >
  A pool wants two zones by `minValues`, as a best effort, and a pod's volume allows one. Karpenter does not relax
  the minimum, and the API server refuses each claim that it writes.
links:
  - https://github.com/kubernetes-sigs/karpenter/issues/2999
  - https://github.com/kubernetes-sigs/karpenter/pull/3170

karpenter: {version: v1.14.1, settings: {min-values-policy: BestEffort}}
cloud: {catalog: parts/sizes.yaml, zones: [zone-a, zone-b], boot: 5s}
setup: [parts/main-pool.yaml, parts/disk.yaml]
patch:
  NodePool/main:
    spec:
      template:
        spec:
          requirements: [{key: topology.kubernetes.io/zone, operator: In, values: [zone-a, zone-b], minValues: 2}]
  StorageClass/disk:
    allowedTopologies: [{matchLabelExpressions: [{key: topology.kubernetes.io/zone, values: [zone-a]}]}]

steps:
  - apply: parts/db.yaml
  # No Event says why the pod waits, so the finding takes two and a half minutes.
  - wait: 3m

symptom:
  nodeclaims.created: 0
  pods.pending: 1
  log: {matches: must have at least that many values}

variants:
  - name: reported
    description: Karpenter counts the zones of the instance types, and not those that are left to the claim.
    expect: {symptom: present, finding: pod-unschedulable}
  - name: fixed
    description: The minimum is relaxed to one zone.
    karpenter: {version: v1.15.2}
    expect: {symptom: absent, nodes.launched: 1, pods.running: 1}
