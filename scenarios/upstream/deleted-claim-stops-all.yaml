apiVersion: churnlab/v1
kind: Scenario
name: deleted-claim-stops-all
summary: >
  A claim is deleted just as it is made. Karpenter records it after it has seen it go, waits for it to launch, and
  provisions nothing more.
links:
  - https://github.com/kubernetes-sigs/karpenter/pull/3190

# The thread was not read. The set-up is a reconstruction from the change itself.
karpenter: {version: v1.14.1}
cloud: {catalog: parts/sizes.yaml, boot: 5s}
setup: [parts/main-pool.yaml]

steps:
  - fault: {type: delete-on-write, kind: NodeClaim, count: 1}
  - fault: {type: slow-write, kind: NodeClaim, count: 1, delay: 5s}
  - apply: parts/web.yaml
  - wait: 6m

symptom: {nodeclaims.created: 1, pods.pending: 1}

variants:
  - name: reported
    expect: {symptom: present, finding: [pod-unschedulable, pod-stranded]}
  - name: fixed
    description: Run a release that forgets such a claim.
    karpenter: {version: v1.16.0}
    expect: {symptom: absent, pods.running: 1}
