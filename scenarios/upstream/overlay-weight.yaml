apiVersion: churnlab/v1
kind: Scenario
name: overlay-weight
summary: >
  Two NodeOverlays set the same resource, and the one of lower weight wins.
links:
  - https://github.com/kubernetes-sigs/karpenter/issues/2764
  - https://github.com/kubernetes-sigs/karpenter/pull/2767

karpenter: {version: v1.8.2, featureGates: {NodeOverlay: true}}
cloud: {catalog: parts/sizes.yaml, boot: 5s}
setup:
  - parts/main-pool.yaml
  - apiVersion: karpenter.sh/v1alpha1
    kind: NodeOverlay
    metadata: {name: heavy}
    spec: {weight: 10, requirements: [], capacity: {example.com/slot: 4}}
  - apiVersion: karpenter.sh/v1alpha1
    kind: NodeOverlay
    metadata: {name: light}
    spec: {weight: 1, requirements: [], capacity: {example.com/slot: 1}}
patch:
  Deployment/web:
    spec:
      replicas: 4
      template:
        spec:
          containers: [{name: main, resources: {requests: {cpu: 100m}, limits: {example.com/slot: 1}}}]

steps:
  - wait: 10s
  - apply: parts/web.yaml
  - wait: 30s

symptom: {nodes.launched: 4}

expect: {pods.running: 4}

variants:
  - name: reported
    description: Four pods want a slot each. A node seems to have one slot, not four.
    expect: {symptom: present}
  - name: fixed
    description: The heavier overlay wins, and the pods share a node.
    karpenter: {version: v1.9.0}
    expect: {symptom: absent, nodes.launched: 1}
