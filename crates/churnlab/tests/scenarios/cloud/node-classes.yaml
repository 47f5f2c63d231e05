apiVersion: churnlab/v1
kind: Scenario
name: node-classes
summary: A changed node class drifts its own nodes, and one that is not ready launches none.

karpenter: {version: v1.14.1}
cloud:
  boot: 5s
  flavors: [{name: small, price: 1, capacity: {cpu: 2, memory: 4Gi}}]

setup:
  - &class {apiVersion: example.com/v1, kind: ExampleNodeClass, metadata: {name: ours}, spec: {image: one}}
  - {<<: *class, metadata: {name: theirs}}
  - parts/pool.yaml
  - parts/web.yaml
patch:
  NodePool/workers: {spec: {template: {spec: {nodeClassRef: {group: example.com, kind: ExampleNodeClass, name: ours}}}}}
layout: [{pool: workers, flavor: small, pods: {Deployment/web: 1}}]

variants:
  - name: changed
    steps: [{patch: {ExampleNodeClass/ours: {spec: {image: two}}}}, {wait: 12m}]
    expect: {nodes.removed.drifted: 1, nodes.launched: 1, pods.running: 1}

  - name: unchanged
    steps: [{apply: *class}, {patch: {ExampleNodeClass/theirs: {spec: {image: two}}}}, {wait: 6m}]
    expect: {nodes.removed: 0}

  - name: not-ready
    steps:
      - fault: {type: node-class-not-ready, for: 3m}
      - scale: {Deployment/web: 25}
      - always: {nodes.launched: 0, for: 170s}
      - expect: {objects: {of: NodePool, where: {"status.conditions[type=NodeClassReady].status": "False"}}}
      - until: {pods.running: 25, timeout: 2m}

  - name: selected
    steps:
      - patch: {Deployment/web: {spec: {template: {spec: {nodeSelector: {example.com/examplenodeclass: ours, beta.kubernetes.io/os: linux, topology.ebs.csi.aws.com/zone: zone-a}}}}}}
      - wait: 1m
    expect: {nodes.launched: 0, pods.running: 1, pods.pending: 0, objects: {of: Pod, where: {"spec.nodeSelector[example.com/examplenodeclass]": ours, status.phase: Running}}}
