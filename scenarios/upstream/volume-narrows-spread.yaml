apiVersion: churnlab/v1
kind: Scenario
name: volume-narrows-spread
summary: >
  A replica comes back to its volume, in a zone where its spread has room for it. Karpenter counts that zone as the
  only one, finds fewer than `minDomains`, and launches nothing.
links:
  - https://github.com/kubernetes-sigs/karpenter/issues/2777
  - https://github.com/kubernetes-sigs/karpenter/issues/1239
  - https://github.com/kubernetes-sigs/karpenter/pull/2780

karpenter: {version: v1.8.2}
cloud: {catalog: parts/sizes.yaml, flavors: [small], zones: [zone-a, zone-b, zone-c], boot: 5s}
setup: [parts/main-pool.yaml, parts/disk.yaml, parts/db.yaml]
patch:
  NodePool/main: {spec: {disruption: {consolidateAfter: 10s}}}
  StatefulSet/db:
    spec:
      replicas: 4
      template:
        spec:
          topologySpreadConstraints:
            - topologyKey: topology.kubernetes.io/zone
              maxSkew: 1
              minDomains: 3
              whenUnsatisfiable: DoNotSchedule
              labelSelector: {matchLabels: {app: db}}
layout:
  - {pool: main, flavor: small, zone: zone-a, pods: {Pod/db-0: 1}}
  - {pool: main, flavor: small, zone: zone-b, pods: {Pod/db-1: 1}}
  - {pool: main, flavor: small, zone: zone-c, pods: {Pod/db-2: 1}}
  - {pool: main, flavor: small, zone: zone-a, pods: {Pod/db-3: 1}}

steps:
  - scale: {StatefulSet/db: 3}
  - until: {nodes.live: 3, timeout: 3m}
  - scale: {StatefulSet/db: 4}
  - wait: 45s

symptom:
  nodeclaims.created: 0
  pods.pending: 1
  events: {reason: FailedScheduling, message: unsatisfiable topology constraint}

variants:
  - name: reported
    description: The volume's zone is added to the pod's node affinity, which also decides the zones that count.
    expect: {symptom: present, finding: pod-unschedulable}
  - name: fixed
    description: The volume's zone narrows only the node.
    karpenter: {version: v1.11.0}
    expect: {symptom: absent, nodes.launched: 1, pods.running: 4}
