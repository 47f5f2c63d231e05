apiVersion: churnlab/v1
kind: Scenario
name: static-pool-drift-stuck
summary: >
  A static pool launches a replacement before it removes a drifted node. With `limits.nodes` equal to
  `replicas` there is no room for one, and the node stays for good.
links:
  - https://github.com/aws/karpenter-provider-aws/issues/8873

karpenter: {version: v1.14.1, featureGates: {StaticCapacity: true}}
cloud: {catalog: parts/sizes.yaml, flavors: [small], boot: 5s}
patch:
  NodePool/main: {spec: {replicas: 1, limits: {nodes: 1}}}

steps:
  - apply: [parts/main-pool.yaml, parts/web.yaml]
  - until: {pods.running: 1, timeout: 2m}
  # A new label makes the node drift.
  - patch: {NodePool/main: {spec: {template: {metadata: {labels: {generation: second}}}}}}
  - wait: 4m

symptom:
  nodes.removed: 0
  objects: {of: NodeClaim, where: {"status.conditions[type=Drifted].status": "True"}}

expect: {pods.running: 1}

variants:
  - name: reported
    description: The pool's disruption budget allows the replacement, and its limit does not.
    expect: {symptom: present, nodes.launched: 1, finding: drift-stuck}
  - name: room-for-one
    description: The limit is one above `replicas`.
    patch:
      NodePool/main: {spec: {limits: {nodes: 2}}}
    expect: {symptom: absent, nodes.launched: 2, nodes.removed.drifted: 1}
