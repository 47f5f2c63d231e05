apiVersion: churnlab/v1
kind: Scenario
name: preference-ignores-pod
summary: >
  A pod merely prefers a label that Karpenter may not set. Karpenter refuses the whole pod for that, and it stays
  Pending.
links:
  - https://github.com/kubernetes-sigs/karpenter/issues/1204
  - https://github.com/kubernetes-sigs/karpenter/issues/2181
  - https://github.com/kubernetes-sigs/karpenter/pull/2182

karpenter: {version: v1.2.0}
cloud: {catalog: parts/sizes.yaml, boot: 5s}
setup: [parts/main-pool.yaml]
patch:
  Deployment/web:
    spec:
      template:
        spec:
          affinity:
            nodeAffinity:
              preferredDuringSchedulingIgnoredDuringExecution:
                - weight: 1
                  preference: {matchExpressions: [{key: node-role.kubernetes.io/control-plane, operator: Exists}]}

steps:
  - apply: parts/web.yaml
  # No Event says why the pod waits, so the finding takes two and a half minutes.
  - wait: 3m

symptom:
  nodeclaims.created: 0
  pods.pending: 1
  log: {matches: "ignoring pod.*control-plane is restricted"}

variants:
  - name: reported
    description: Preferred terms are validated as if they were required.
    expect: {symptom: present, finding: pod-unschedulable}
  - name: fixed
    description: Karpenter gives up the preference, and launches a node.
    karpenter: {version: v1.5.5}
    expect: {symptom: absent, nodes.launched: 1, pods.running: 1}
