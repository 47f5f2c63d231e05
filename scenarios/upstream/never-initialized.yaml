apiVersion: churnlab/v1
kind: Scenario
name: never-initialized
summary: >
  A node that registers but never initializes is neither replaced nor removed, and its pod waits for good.
links:
  - https://github.com/kubernetes-sigs/karpenter/issues/3242
  - https://github.com/aws/karpenter-provider-aws/issues/6803

karpenter: {version: v1.14.1}
cloud: {catalog: parts/sizes.yaml, boot: 5s}
setup: [parts/main-pool.yaml]
patch:
  NodePool/main:
    spec:
      template:
        spec:
          expireAfter: Never
          startupTaints: [{key: example.com/warming, effect: NoSchedule}]

steps:
  - apply: parts/web.yaml
  # Longer than the 15 minutes that a node has to register.
  - wait: 17m

symptom:
  pods.pending: 1
  objects: {of: NodeClaim, where: {"status.conditions[type=Initialized].status": Unknown}}

expect: {nodeclaims.created: 1, nodeclaims.deleted: 0}

variants:
  - name: taint-stays
    description: Nothing lifts the startup taint.
    cloud:
      faults: [{type: taint, taint: "example.com/warming:NoSchedule"}]
    expect:
      finding: nodes-never-initialized
      symptom: present
      objects: {of: NodeClaim, where: {"status.conditions[type=Initialized].reason": StartupTaintsExist}}
  - name: gpu-missing
    description: The taint lifts, but the GPU that the pod asks for never shows on the Node.
    cloud:
      flavors: [{from: small, capacity: {nvidia.com/gpu: 1}}]
      faults: [{type: late-resource, resource: nvidia.com/gpu}]
    patch: &gpu
      Deployment/web:
        spec: {template: {spec: {containers: [{name: main, resources: {limits: {nvidia.com/gpu: 1}}}]}}}
    expect:
      finding: nodes-never-initialized
      symptom: present
      objects: {of: NodeClaim, where: {"status.conditions[type=Initialized].reason": ResourceNotRegistered}}
  - name: gpu-late
    description: The GPU shows after two minutes.
    cloud:
      flavors: [{from: small, capacity: {nvidia.com/gpu: 1}}]
      faults: [{type: late-resource, resource: nvidia.com/gpu, appears: 2m}]
    patch: *gpu
    expect: {symptom: absent, pods.running: 1}
  - name: taint-lifts
    description: The startup taint lifts after two minutes.
    cloud:
      faults: [{type: taint, taint: "example.com/warming:NoSchedule", lifts: 2m}]
    expect: {symptom: absent, pods.running: 1}
