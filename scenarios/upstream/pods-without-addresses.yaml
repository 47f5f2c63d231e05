apiVersion: churnlab/v1
kind: Scenario
name: pods-without-addresses
summary: >
  A node accepts more pods than it has addresses for. The rest never start, and as they have a node, Karpenter
  buys no other.
links:
  - https://github.com/aws/karpenter-provider-aws/issues/7318

# Why the reporter's node took too many pods is not established. Here its pod limit is simply above its addresses.
karpenter: {version: v1.14.1}
cloud:
  catalog: parts/sizes.yaml
  flavors: [{from: small, podAddresses: 3}]
  boot: 5s
setup: [parts/main-pool.yaml]
patch:
  Deployment/web:
    spec:
      replicas: 5
      template: {spec: {containers: [{name: main, resources: {requests: {cpu: 100m}}}]}}

steps:
  - apply: parts/web.yaml
  - wait: 2m

symptom:
  pods.pending: 2
  events: {reason: FailedCreatePodSandBox}

variants:
  - name: reported
    description: The node has room for 110 pods, and addresses for three.
    expect: {symptom: present, nodes.launched: 1, pods.running: 3, finding: pod-not-started}
  - name: max-pods
    description: The node's pod limit equals its addresses.
    cloud:
      flavors: [{from: small, podAddresses: 3, capacity: {pods: 3}}]
    expect: {symptom: absent, nodes.launched: 2, pods.running: 5}
