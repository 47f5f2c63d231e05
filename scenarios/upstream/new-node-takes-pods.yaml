apiVersion: churnlab/v1
kind: Scenario
name: new-node-takes-pods
summary: >
  `consolidateAfter` keeps a node that has just changed from being removed, but not from being filled. A pod that
  had settled is evicted onto a node that is a minute old.
links:
  - https://github.com/kubernetes-sigs/karpenter/issues/2705
  - https://github.com/kubernetes-sigs/karpenter/pull/3006

karpenter: {version: v1.13.0}
cloud: {catalog: parts/sizes.yaml, flavors: [medium], zones: [zone-a, zone-b], boot: 5s}
setup: [parts/main-pool.yaml, parts/web.yaml]
patch:
  NodePool/main: {spec: {disruption: {consolidationPolicy: WhenEmptyOrUnderutilized, consolidateAfter: 4m}}}
  Deployment/api: {spec: {template: {spec: {nodeSelector: {topology.kubernetes.io/zone: zone-b}}}}}
layout:
  - {pool: main, flavor: medium, zone: zone-a, pods: {Deployment/web: 1}}

steps:
  - wait: 3m
  - apply: parts/api.yaml
  - wait: 3m

symptom: {nodes.removed.underutilized: 1, pods.evicted: 1}

expect: {nodes.launched: 1, pods.running: 2}

variants:
  - name: reported
    description: Only the node that would be removed must have been left alone for that long.
    expect: {symptom: present}
  - name: fixed
    description: The node that would take the pod must have been left alone too.
    karpenter: {version: v1.14.0}
    expect: {symptom: absent, nodes.removed: 0}
