apiVersion: churnlab/v1
kind: Scenario
name: avoided-host-ignored
summary: >
  A pod asks to stay off one host, which any new node would satisfy. Karpenter ignores every pod that requires
  something of the hostname, and launches nothing.
links:
  - https://github.com/kubernetes-sigs/karpenter/issues/3214
  - https://github.com/kubernetes-sigs/karpenter/issues/1596
  - https://github.com/aws/karpenter-provider-aws/issues/6844

karpenter: {version: v1.14.1}
cloud: {catalog: parts/sizes.yaml, boot: 5s}
vars: {KEY: kubernetes.io/hostname}
nodes:
  - {name: retiring, flavor: small, labels: {example.com/host: retiring}}
setup: [parts/main-pool.yaml]
patch:
  Deployment/web:
    spec:
      template:
        spec:
          affinity:
            nodeAffinity:
              requiredDuringSchedulingIgnoredDuringExecution:
                nodeSelectorTerms: [{matchExpressions: [{key: "${KEY}", operator: NotIn, values: [retiring]}]}]

steps:
  - apply: parts/web.yaml
  - wait: 45s

symptom:
  nodeclaims.created: 0
  pods.pending: 1
  log: {matches: "ignoring pod.*kubernetes.io/hostname"}

variants:
  - name: reported
    description: The pod names the host by the standard label.
    expect: {symptom: present, finding: pod-unschedulable}
  - name: own-label
    description: The pod names the same host by a label of your own.
    vars: {KEY: example.com/host}
    expect: {symptom: absent, nodes.launched: 1, pods.running: 1}
