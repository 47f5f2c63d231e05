apiVersion: churnlab/v1
kind: Scenario
name: pod-level-requests
summary: >
  Requests in the `spec.resources` of a pod are ignored. It gets a node that is too small, and stays Pending.
links:
  - https://github.com/kubernetes-sigs/karpenter/issues/2325
  - https://github.com/kubernetes-sigs/karpenter/pull/2383

karpenter: {version: v1.6.4}
kubernetes: {version: "1.34"}
cloud: {catalog: parts/sizes.yaml, boot: 5s}
setup: [parts/main-pool.yaml]
patch:
  Deployment/web:
    spec:
      template:
        spec:
          resources: {requests: {cpu: 3}}
          containers: [{name: main, resources: null}]

steps:
  - apply: parts/web.yaml
  - wait: 45s

symptom: {flavor.small.launched: ">= 1", pods.pending: 1}

variants:
  - name: reported
    description: The pod asks for 3 CPUs, and its container for nothing.
    expect: {symptom: present, nodes.launched: 1, finding: node-not-accepted}
  - name: fixed
    description: Karpenter reads pod-level requests.
    karpenter: {version: v1.8.2}
    expect: {symptom: absent, nodes.launched: 1, flavor.medium.launched: 1, pods.running: 1}
