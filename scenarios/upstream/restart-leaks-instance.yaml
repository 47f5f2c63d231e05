apiVersion: churnlab/v1
kind: Scenario
name: restart-leaks-instance
summary: >
  Karpenter restarts between a launch and the saving of its result. It launches again, and one claim has two
  instances.
links:
  - https://github.com/kubernetes-sigs/karpenter/issues/1448

karpenter: {version: v1.14.1}
cloud: {catalog: parts/sizes.yaml, boot: 5s}
setup: [parts/main-pool.yaml]

steps:
  - apply: parts/web.yaml
  - restart: {midLaunch: true, down: 2s, timeout: 1m}
  - wait: 1m

symptom: {nodeclaims.created: 1, nodes.live: "> 1"}

variants:
  - name: reported
    description: Every call to the cloud makes an instance.
    cloud: {idempotent: false}
    expect: {symptom: present, nodes.launched: 2, finding: {kind: instance-leaked, cause: launched-twice}}
  - name: idempotent
    description: A second call for the same claim returns the first instance.
    expect: {symptom: absent, nodes.launched: 1, pods.running: 1}
