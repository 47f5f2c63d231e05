# churnlab scenario run examples/provider/scenario.yaml --provider examples/provider
apiVersion: churnlab/v1
kind: Scenario
name: example-provider
summary: >
  With its bug switched on, the example provider tells Karpenter that all of a node's memory is
  for pods, so Karpenter keeps launching nodes that are too small.

cloud:
  catalog: ovh
  flavors: [c3-4, b3-8]

setup:
  - apiVersion: example.churnlab.io/v1
    kind: ExampleNodeClass
    metadata: {name: default}
    spec: {image: linux-1}
  - apiVersion: karpenter.sh/v1
    kind: NodePool
    metadata: {name: workers}
    spec:
      template:
        spec:
          nodeClassRef: {group: example.churnlab.io, kind: ExampleNodeClass, name: default}
          requirements:
            - {key: karpenter.sh/capacity-type, operator: In, values: [on-demand]}
      disruption: {consolidationPolicy: WhenEmpty, consolidateAfter: 30s}

steps:
  - apply:
      apiVersion: v1
      kind: Pod
      metadata: {name: worker}
      spec:
        containers:
          - {name: worker, image: pause, resources: {requests: {cpu: 500m, memory: 2500Mi}}}
  - wait: 6m

symptom: {nodes.wasted: ">= 3"}

variants:
  - name: bug
    description: The provider ignores the memory that the kubelet reserves.
    karpenter: {settings: {ignore-reserve: true}}
    expect: {symptom: present, pods.running: 0}
  - name: control
    description: Subtract the kubelet's reserve from each flavor's capacity.
    karpenter: {settings: {ignore-reserve: false}}
    expect: {symptom: absent, nodes.launched: 1, flavor.b3-8.launched: 1, pods.running: 1}
