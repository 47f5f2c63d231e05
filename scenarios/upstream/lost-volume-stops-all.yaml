apiVersion: churnlab/v1
kind: Scenario
name: lost-volume-stops-all
summary: >
  The PersistentVolume of a running pod is removed by force. After its next restart Karpenter cannot take that pod's
  node into its state, waits for it for good, and launches nothing for any pod.
links:
  - https://github.com/kubernetes-sigs/karpenter/issues/3169
  - https://github.com/kubernetes-sigs/karpenter/pull/3159

karpenter: {version: v1.14.1}
cloud: {catalog: parts/sizes.yaml, flavors: [small], boot: 5s}
setup: [parts/main-pool.yaml, parts/disk.yaml, parts/db.yaml]
layout:
  - {pool: main, flavor: small, pods: {StatefulSet/db: 1}}

steps:
  - delete: PersistentVolume
  - patch: {of: PersistentVolume, with: {metadata: {finalizers: null}}}
  - until: {objects: {of: PersistentVolumeClaim, where: {status.phase: Lost}}, timeout: 1m}
  - restart: karpenter
  - apply: parts/web.yaml
  - wait: 3m

symptom:
  nodeclaims.created: 0
  pods.pending: 1
  prometheus: {name: karpenter_cluster_state_synced, value: 0}
  log: {matches: "tracking volume usage.*PersistentVolume.*not found"}

variants:
  - name: reported
    description: The pod that waits has no volume.
    expect: {symptom: present, finding: pod-unschedulable}
  - name: volume-kept
    description: Karpenter restarts with the volume in place.
    steps:
      - restart: karpenter
      - apply: parts/web.yaml
      - wait: 3m
    expect: {symptom: absent, nodes.launched: 1, pods.running: 2}
