apiVersion: churnlab/v1
kind: Scenario
name: slow-boot-loop
summary: >
  Nodes take longer to join than the 15 minutes that Karpenter allows. Each is removed just before it would have joined,
  and is replaced by another that fares the same.
links:
  - https://github.com/kubernetes-sigs/karpenter/issues/2920

karpenter: {version: v1.14.1}
cloud: {catalog: parts/sizes.yaml, flavors: [small], boot: 16m}
setup: [parts/main-pool.yaml, parts/web.yaml]

steps:
  - wait: 50m

symptom: {nodes.removed.unregistered: ">= 3"}

variants:
  - name: reported
    description: A boot takes 16 minutes.
    expect: {symptom: present, pods.running: 0, finding: [nodes-never-joined, never-settles]}
  - name: in-time
    description: A boot takes 14 minutes.
    cloud: {boot: 14m}
    expect: {symptom: absent, nodes.launched: 1, pods.running: 1}
