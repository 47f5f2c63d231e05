apiVersion: churnlab/v1
kind: Scenario
name: volume-first-term
summary: >
  A StorageClass allows two zones, in a term each. Karpenter reads only the first term, so a pool in the second
  zone launches nothing for the pod.
links:
  - https://github.com/kubernetes-sigs/karpenter/issues/2742
  - https://github.com/kubernetes-sigs/karpenter/pull/2743

karpenter: {version: v1.11.0}
cloud: {catalog: parts/sizes.yaml, zones: [zone-a, zone-b], boot: 5s}
setup: [parts/main-pool.yaml, parts/disk.yaml]
patch:
  NodePool/main:
    spec: {template: {spec: {requirements: [{key: topology.kubernetes.io/zone, operator: In, values: [zone-b]}]}}}
  StorageClass/disk:
    allowedTopologies:
      - matchLabelExpressions: [{key: topology.kubernetes.io/zone, values: [zone-a]}]
      - matchLabelExpressions: [{key: topology.kubernetes.io/zone, values: [zone-b]}]

steps:
  - apply: parts/db.yaml
  - wait: 45s

symptom:
  nodeclaims.created: 0
  pods.pending: 1
  events: {reason: FailedScheduling, message: 'zone In \[zone-a\] not in'}

variants:
  - name: reported
    description: Karpenter takes the volume to need zone-a.
    expect: {symptom: present, finding: pod-unschedulable}
  - name: fixed
    description: Karpenter tries each term.
    karpenter: {version: v1.13.0}
    expect: {symptom: absent, nodes.launched: 1, pods.running: 1}
