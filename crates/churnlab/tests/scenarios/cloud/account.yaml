apiVersion: churnlab/v1
kind: Scenario
name: account
summary: A failing catalog, a repeated launch, boot jitter and the quota, one after another.

karpenter: {version: v1.14.1}

cloud:
  boot: 5s
  flavors:
    - {name: small, price: 1, capacity: {cpu: 2, memory: 4Gi}}

setup:
  - apiVersion: karpenter.sh/v1
    kind: NodePool
    metadata: {name: workers}
    spec:
      disruption: {consolidateAfter: Never}
      template:
        spec:
          requirements: []

steps:
  - apply:
      - &pod
        apiVersion: v1
        kind: Pod
        metadata: {name: first}
        spec:
          containers: &main [{name: main, image: pause, resources: {requests: {cpu: 1500m}}}]
  - restart: {midLaunch: true}
  - until: {pods.running: 1}
  - expect: {nodes.launched: "${INSTANCES}", objects: {of: Node, count: "${INSTANCES}"}}

  - fault: {type: catalog-error, pool: workers, for: 40s}
  - apply:
      - {<<: *pod, metadata: {name: second}, spec: {containers: *main}}
  - always: {nodeclaims.created: 1, for: 15s}
  - until: {pods.running: 2}

  - cloud: {bootJitter: "${JITTER}"}
  - apply:
      - {<<: *pod, metadata: {name: third}, spec: {containers: *main}}
      - {<<: *pod, metadata: {name: fourth}, spec: {containers: *main}}
  - until: {nodes.launched: 4}
  - wait: 20s
  - until: {pods.running: "${RUNNING}"}

variants:
  - name: control
    vars: {INSTANCES: 1, JITTER: 0s, RUNNING: 4}
    expect: {nodes.launched: 4}
  - name: careless
    vars: {INSTANCES: 2, JITTER: 100h, RUNNING: 2}
    cloud: {idempotent: false, quota: {cpu: 8}}
    expect: {nodes.launched: 4, log: would exceed the quota of 8 cpu}
