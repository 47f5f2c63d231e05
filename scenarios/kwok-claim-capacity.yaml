apiVersion: churnlab/v1
kind: Scenario
name: kwok-claim-capacity
summary: >
  Upstream's kwok provider gives a NodeClaim the capacity that its pods request, not that of its
  machine. Limits are counted from that figure, so a pool limited to 10 CPUs reaches 44.
links:
  - https://github.com/kubernetes-sigs/karpenter/pull/3206
  - https://github.com/kubernetes-sigs/karpenter/issues/2854

karpenter: {version: v1.14.1}

cloud:
  provider: upstream-kwok
  boot: 5s
  flavors:
    - name: medium
      price: 0.10
      capacity: {cpu: 4, memory: 16Gi}
      allocatable: {cpu: 3900m, memory: 15Gi}

vars:
  POD_CPU: 600m
  POD_MEMORY: 256Mi
  REPLICAS: 12
  CPU_LIMIT: 10

setup: [manifests/workers-pool.yaml]

patch:
  NodePool/workers: {spec: {limits: {cpu: "${CPU_LIMIT}", memory: null}}}
  Deployment/worker:
    spec:
      replicas: ${REPLICAS}
      template:
        spec:
          affinity:
            podAntiAffinity:
              requiredDuringSchedulingIgnoredDuringExecution:
                - topologyKey: kubernetes.io/hostname
                  labelSelector: {matchLabels: {app: worker}}

steps:
  - apply: manifests/worker.yaml
  - wait: 3m

symptom: {cpu.over_limit: "> 0"}

variants:
  - name: upstream
    description: Upstream's provider as released, with twelve pods that each need a node.
    expect: {symptom: present, nodes.launched: 11, cpu.claimed: 6.6, cpu.actual: 44}
  - name: patched
    description: Apply pull request 3206, which reports the instance type's capacity.
    cloud: {patches: [pr-3206]}
    expect: {symptom: absent, nodes.launched: 2, cpu.claimed: 8, cpu.actual: 8}
  - name: upstream-never-joins
    description: No Node ever joins, so the claims' figures are all that Karpenter has.
    cloud: {boot: 100h}
    expect: {symptom: present, nodes.launched: 11, cpu.actual: 44, pods.running: 0}
  - name: patched-never-joins
    description: The fix holds the limit without any Node.
    cloud: {boot: 100h, patches: [pr-3206]}
    expect: {symptom: absent, nodes.launched: 2, cpu.actual: 8, pods.running: 0}

  - name: one-pod
    description: One 600m pod on a 32-CPU machine. The limit holds, but the claim says 0.6 CPU.
    vars: &one-pod {REPLICAS: 1, CPU_LIMIT: 32}
    cloud:
      flavors: &huge [{name: huge, price: 0.80, capacity: {cpu: 32, memory: 128Gi}}]
    expect: {nodes.launched: 1, cpu.claimed: 0.6, cpu.actual: 32}
  - name: one-pod-patched
    description: With the fix, the same claim says 32.
    vars: *one-pod
    cloud: {flavors: *huge, patches: [pr-3206]}
    expect: {nodes.launched: 1, cpu.claimed: 32, cpu.actual: 32}
