apiVersion: churnlab/v1
kind: Scenario
name: zarf-injector
summary: >
  Zarf pins its injector pod to a node of its own choosing, where it may not fit. Checking
  allocatable misses a full node, and counting Running pods misses those still starting.
  Zarf's choice of node is modelled; the scheduler is real.
links:
  - https://github.com/zarf-dev/zarf/issues/2144
  - https://github.com/zarf-dev/zarf/pull/2220
  - https://github.com/zarf-dev/zarf/pull/4220

karpenter: {version: v1.14.1}

cloud:
  catalog: ovh
  flavors: [c3-4]

# Candidates are tried in order of name, so `busy` comes first.
nodes:
  - {name: busy, flavor: c3-4}
  - {name: spare, flavor: c3-4}

vars:
  POD_CPU: 1500m
  POD_MEMORY: 100Mi
  NODE_OVERHEAD_MI: 1840
  RULE: any
  BY: nodeName

setup:
  - manifests/workers-pool.yaml
  # Zarf borrows the image of a Running pod, and a real node always has one such as this.
  - apiVersion: apps/v1
    kind: DaemonSet
    metadata: {name: proxy, namespace: kube-system}
    spec:
      selector: {matchLabels: {app: proxy}}
      template:
        metadata: {labels: {app: proxy}}
        spec:
          containers: [{name: proxy, image: registry.k8s.io/pause:3.10}]

patch:
  Deployment/worker: &on-busy
    spec: {template: {spec: {nodeSelector: {karpenter.sh/nodepool: null, kubernetes.io/hostname: busy}}}}

steps:
  - apply: manifests/worker.yaml
  - wait: 30s
  - expect:
      objects: {of: Pod, labels: {app: worker}, where: {spec.nodeName: busy}}
  - pin:
      rule: ${RULE}
      by: ${BY}
      pod:
        apiVersion: v1
        kind: Pod
        metadata: {name: injector, namespace: zarf}
        spec:
          restartPolicy: Never
          containers:
            - name: injector
              image: registry.k8s.io/pause:3.10
              resources:
                requests: {cpu: 500m, memory: 64Mi}
                limits: {cpu: 1, memory: 256Mi}
  - wait: 1m

symptom:
  objects: {of: Pod/zarf/injector, where: {status.phase: "!= Running"}}

expect: {nodes.launched: 0}

matrix:
  node:
    - name: full
      description: The first node's CPU is taken by a Running pod.
    - name: starting
      description: The first node's CPU is taken by a pod that has not started yet.
      pods:
        rules: [{of: Deployment/worker, startup: 10m}]
    - name: ghost
      description: A ghost DaemonSet and a small pod leave the first node 35Mi.
      vars: {POD_CPU: 100m}
      setup: [manifests/ghost.yaml]
      patch: {DaemonSet/ghost: *on-busy}
  rule:
    - name: any
      description: Up to v0.31.0, Zarf takes any node, by hostname selector.
      vars: {BY: hostname}
      expect:
        symptom: present
        objects: {of: Pod/zarf/injector, where: {status.phase: Pending}}
    - name: allocatable
      description: From v0.32.2, Zarf takes a node with enough allocatable, by nodeName.
      vars: {RULE: allocatable}
      expect: {symptom: present, pods.rejected: 1}
    - name: free
      description: From v0.63.0, Zarf subtracts the requests of Running pods.
      vars: {RULE: free}
    - name: scheduler
      description: Give Zarf an injector image, so that the scheduler places the pod.
      vars: {RULE: scheduler}
      expect: &runs
        symptom: absent
        pods.rejected: 0
        objects: {of: Pod/zarf/injector, where: {status.phase: Running}}

cells:
  "{full,ghost}-free":
    expect: *runs
  starting-free:
    expect: {symptom: present, pods.rejected: 1}
