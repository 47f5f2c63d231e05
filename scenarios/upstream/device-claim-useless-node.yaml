apiVersion: churnlab/v1
kind: Scenario
name: device-claim-useless-node
summary: >
  A pod claims a device by dynamic resource allocation. Karpenter overlooks the claim, and buys a node without the
  device, on which the pod cannot run.
links:
  - https://github.com/kubernetes-sigs/karpenter/pull/2384

karpenter: {version: v1.6.4}
cloud: {catalog: parts/sizes.yaml, boot: 5s}
setup:
  - parts/main-pool.yaml
  - apiVersion: resource.k8s.io/v1
    kind: DeviceClass
    metadata: {name: gpu}
    spec: {}
  - apiVersion: resource.k8s.io/v1
    kind: ResourceClaimTemplate
    metadata: {name: gpu}
    spec: {spec: {devices: {requests: [{name: gpu, exactly: {deviceClassName: gpu}}]}}}
patch:
  Deployment/web:
    spec:
      template:
        spec:
          resourceClaims: [{name: gpu, resourceClaimTemplateName: gpu}]
          containers: [{name: main, resources: {claims: [{name: gpu}]}}]

steps:
  - apply: parts/web.yaml
  - wait: 3m

symptom:
  nodes.wasted: 1
  events: {reason: Nominated, kind: Pod}
  objects: {of: ResourceClaim, where: {status.allocation: null}}

expect: {pods.pending: 1, finding: pod-unschedulable}

variants:
  - name: reported
    description: Karpenter keeps nominating the node, and the scheduler keeps refusing it.
    expect: {symptom: present, finding: node-not-accepted}
  - name: fixed
    description: Karpenter launches nothing, and says why.
    karpenter: {version: v1.8.2}
    expect:
      symptom: absent
      nodeclaims.created: 0
      events: {reason: FailedScheduling, message: Dynamic Resource Allocation}
