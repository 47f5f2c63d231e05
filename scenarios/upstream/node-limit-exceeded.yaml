apiVersion: churnlab/v1
kind: Scenario
name: node-limit-exceeded
summary: >
  A pool with `limits.nodes: 3` grows past three nodes.
links:
  - https://github.com/kubernetes-sigs/karpenter/issues/2915
  - https://github.com/kubernetes-sigs/karpenter/issues/2657

karpenter: {version: v1.14.1}
cloud: {catalog: parts/sizes.yaml, flavors: [small], boot: 5s}
setup: [parts/main-pool.yaml, parts/web.yaml]
patch:
  NodePool/main: {spec: {limits: {nodes: 3}}}
  Deployment/web: {spec: {replicas: 0}}

steps:
  - repeat: {times: 6, every: 15s, steps: [{scale: {Deployment/web: "${INDEX}"}}]}
  - wait: 20s

symptom: {nodes.peak: "> 3"}

variants:
  - name: together
    description: Six pods arrive at once. A scheduling pass does not count the nodes that it plans.
    steps: &together [{scale: {Deployment/web: 6}}, {wait: 30s}]
    expect: {symptom: present, nodes.launched: 6, finding: {kind: limit-exceeded, cause: nodes}}
  - name: together-cpu-limit
    description: The same limit, stated in CPUs, holds.
    patch:
      NodePool/main: {spec: {limits: {nodes: null, cpu: 6}}}
    steps: *together
    expect: {symptom: absent, nodes.launched: 3, pods.pending: 3}
  - name: singly
    description: Six pods arrive one by one. A pool that is exactly at its limit gets one more node.
    karpenter: {version: v1.9.0}
    expect: {symptom: present, nodes.launched: 4, finding: limit-exceeded}
  - name: singly-fixed
    description: A pool that is at its limit gets no more.
    karpenter: {version: v1.11.0}
    expect: {symptom: absent, nodes.launched: 3, pods.pending: 3}
