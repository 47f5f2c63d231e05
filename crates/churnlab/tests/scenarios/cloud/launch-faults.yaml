apiVersion: churnlab/v1
kind: Scenario
name: launch-faults
summary: Each fault of a launch strikes a flavor of its own.

karpenter: {version: v1.14.1}

cloud:
  boot: 5s
  zones: [zone-a, zone-b]
  flavors:
    - &small {name: erring, price: 1, capacity: {cpu: 2, memory: 4Gi}}
    - {<<: *small, name: scarce}
    - {<<: *small, name: sold-out}
    - {<<: *small, name: capped}
    - {<<: *small, name: slow}
    - {<<: *small, name: unlabelled}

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
        metadata: {name: erring}
        spec:
          nodeSelector: {node.kubernetes.io/instance-type: erring}
          containers: &main [{name: main, image: pause, resources: {requests: {cpu: 1500m}}}]
      - {<<: *pod, metadata: {name: scarce}, spec: {nodeSelector: {node.kubernetes.io/instance-type: scarce}, containers: *main}}
      - {<<: *pod, metadata: {name: sold-out}, spec: {nodeSelector: {node.kubernetes.io/instance-type: sold-out}, containers: *main}}
      - {<<: *pod, metadata: {name: capped-1}, spec: {nodeSelector: {node.kubernetes.io/instance-type: capped}, containers: *main}}
      - {<<: *pod, metadata: {name: capped-2}, spec: {nodeSelector: {node.kubernetes.io/instance-type: capped}, containers: *main}}
      - {<<: *pod, metadata: {name: unlabelled}, spec: {nodeSelector: {node.kubernetes.io/instance-type: unlabelled}, containers: *main}}
  - wait: 20s
  - until:
      flavor.capped.launched: ${CAPPED}
      flavor.sold-out.launched: ${SPARED}
      log: {matches: "Reconciler error.*cannot launch on-demand erring", count: "${ERRORS}"}
      objects:
        - {of: Pod/erring, where: {status.phase: Running}, count: 1}
        - {of: Node, labels: {node.kubernetes.io/instance-type: scarce, topology.kubernetes.io/zone: zone-b}, count: "${STRUCK}"}
        - {of: NodeClaim, labels: {node.kubernetes.io/instance-type: unlabelled, kubernetes.io/arch: amd64}, count: "${SPARED}"}
        - {of: Node, labels: {node.kubernetes.io/instance-type: unlabelled, kubernetes.io/arch: amd64}, count: 1}
  # The quota and the hiding come to an end.
  - until: {pods.running: 6}
  - apply:
      - {<<: *pod, metadata: {name: slow}, spec: {nodeSelector: {node.kubernetes.io/instance-type: slow}, containers: *main}}
  - until: {flavor.slow.launched: 1}
  - wait: 15s
  - until:
      objects:
        - {of: Pod/slow, where: {status.phase: Running}, count: "${SPARED}"}
  - until: {pods.running: 7}

variants:
  - name: control
    vars: {SPARED: 1, STRUCK: 0, CAPPED: 2, ERRORS: 0}
  - name: faulty
    vars: {SPARED: 0, STRUCK: 1, CAPPED: 1, ERRORS: 2}
    cloud:
      faults:
        - {type: launch-error, flavor: erring, count: 2}
        - {type: insufficient-capacity, flavor: scarce, zone: zone-a, hide: 10m}
        - {type: insufficient-capacity, flavor: sold-out, count: 1, hide: 80s, hideAll: true}
        - {type: quota, flavor: capped, limit: {cpu: 2}, for: 80s}
        - {type: slow-launch, flavor: slow, delay: 30s}
        - {type: omit-labels, flavor: unlabelled, labels: kubernetes.io/arch}
