# Every step, fault and condition.
apiVersion: churnlab/v1
kind: Scenario
name: everything
summary: "All of it: ${NOT_A_VARIABLE}"
seed: 7
karpenter: {version: 1.14.1, featureGates: {NodeOverlay: true}, settings: {batch-max-duration: 5s}}
start: Tue 10:00
kubernetes: {version: 1.30, admission: [ExtendedResourceToleration]}
cloud:
  catalog: ovh
  zones: [a, b]
  flavors: ["c3-{4,8}", l4-90, {from: b3-8, name: b3-8-arm, arch: arm64, spotPrice: 0.02}]
  pools:
    workers:
      - l4-90
      - {from: c3-4, attachLimit: 2, podAddresses: 9, offerings: [{zone: b}, {capacityType: reserved, price: 0, count: 1}]}
  advertise: ovh-provider-0.2
  pick: first-by-name
  bootJitter: 5s
  quota: {cpu: 34, memory: 100Gi}
  idempotent: false
  faults:
    - {type: launch-error, pool: workers, count: 2}
    - {type: insufficient-capacity, zone: a, capacityType: spot, hide: 3m, hideAll: true}
    - {type: quota, flavor: "c3-*", limit: {cpu: 4}}
    - {type: slow-launch, delay: 10s, probability: 0.5}
    - {type: slow-delete, delay: 1m}
    - {type: catalog-error, for: 1m}
    - {type: omit-labels, labels: [kubernetes.io/arch]}
    - never-joins
    - {type: taint, taint: "agent=late:NoExecute", lifts: 45s}
    - {type: late-resource, resource: nvidia.com/gpu, appears: 2m}
nodes: [{name: system, flavor: d2-4, labels: {tier: 1}, taints: [reserved]}]
layout: [{pool: workers, flavor: c3-4, zone: b, count: 2, age: 3d, pods: {Deployment/web: 1}}]
pods:
  run: 5m
  rules: [{of: "Job/task-*", fails: true}, {labels: {app: web}, run: forever, ready: 5s, shutdown: 10s}]
vars: {REPLICAS: 3, NOTE: "yes"}
setup: [app.yaml]
steps:
  - phase: warm
  - scale: {Deployment/web: "${REPLICAS}"}
  - until: {pods.running: 3, timeout: 5m}
  - settle: 30s
  - settle: {of: nodes, quiet: 7m}
  - measure: churn
  - patch: {Deployment/web: {metadata: {labels: {note: "${NOTE}", octal: 010, none: "null"}}}}
  - patch: {of: Node, labels: {tier: 1}, with: {spec: {unschedulable: true}}}
  - delete: {of: Pod, labels: {app: web}, count: 1}
  - always: {nodes.live: [">= 1", "<= 4"], for: 1m}
  - never: {events: FailedScheduling, for: 1m}
  - repeat:
      times: 3
      every: 1m
      arrivals: random
      steps:
        - apply: {apiVersion: batch/v1, kind: Job, metadata: {name: "task-${INDEX}"}, spec: {}}
  - restart: karpenter
  - restart: {version: 1.14.1, down: 5s}
  - restart: {down: 30s, midLaunch: true}
  - cloud: {advertise: learned, quota: {memory: null}}
  - cloud: {boot: 1m30s}
  - fault: drift
  - fault: {type: interrupt, count: 1}
  - fault: vanish
  - fault: {type: not-ready, for: 2m}
  - fault: {type: not-ready, status: Unknown}
  - fault: {type: node-class-not-ready, pool: workers, for: 1m}
  - apply: {apiVersion: karpenter.k8s.aws/v1, kind: EC2NodeClass, metadata: {name: next}}
  - patch: {EC2NodeClass/next: {spec: {amiSelectorTerms: [{id: ami-2}]}}}
  - patch: {NodePool/workers: {spec: {template: {spec: {nodeClassRef: {name: next}}}}}}
  - delete: EC2NodeClass/next
  - pin: {rule: free, pod: {apiVersion: v1, kind: Pod, metadata: {name: pinned}}}
  - expect:
      objects: {of: NodeClaim, where: {"status.conditions[type=Ready].status": True}, count: 2}
      log: {matches: "launched \\w+", count: "> 1"}
      prometheus: {name: karpenter_cluster_state_synced, value: 1}
  - wait: 90s
symptom: {nodes.wasted: ">= 3", memory.gap: "> 1Gi"}
expect: {phase.warm.pods.wait_max: "< 2m", nodes.launched: "<= variants.baseline"}
variants:
  - name: baseline
    expect: {symptom: present, cpu.claimed: 6600m}
  - name: cured
    description: Tell the truth.
    vars: {REPLICAS: 4}
    cloud: {advertise: actual}
    setup: [{apiVersion: v1, kind: ConfigMap, metadata: {name: notes}, data: {a: "1e3", b: "0x10\n  x\n"}}]
    omit: [Pod/pinned]
