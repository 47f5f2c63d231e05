apiVersion: churnlab/v1
kind: Scenario
name: scratch-volume-pins-zone
summary: >
  A generic ephemeral volume goes with its pod, and the next pod gets a new one in any zone. Consolidation holds the
  pod to the old volume's zone all the same, and two half-empty nodes stay.
links:
  - https://github.com/kubernetes-sigs/karpenter/pull/2907
  - https://github.com/kubernetes-sigs/karpenter/issues/2803

# The issue also has a spread over zones, which was miscounted as in volume-narrows-spread. This is the part that remains.
karpenter: {version: v1.14.1}
cloud: {catalog: parts/sizes.yaml, flavors: [medium], zones: [zone-a, zone-b], boot: 5s}
setup: [parts/main-pool.yaml, parts/disk.yaml, parts/web.yaml]
patch:
  NodePool/main: {spec: {disruption: {consolidationPolicy: WhenEmptyOrUnderutilized, consolidateAfter: 30s}}}
  Deployment/web:
    spec:
      replicas: 2
      template:
        spec:
          volumes:
            - name: scratch
              ephemeral:
                volumeClaimTemplate:
                  spec: {accessModes: [ReadWriteOnce], storageClassName: disk, resources: {requests: {storage: 1Gi}}}
layout:
  - {pool: main, flavor: medium, zone: zone-a, pods: {Deployment/web: 1}}
  - {pool: main, flavor: medium, zone: zone-b, pods: {Deployment/web: 1}}

steps:
  - wait: 3m

symptom:
  nodes.live: 2
  events: {reason: Unconsolidatable}

expect: {pods.running: 2, nodes.launched: 0}

variants:
  - name: reported
    description: Either node has room for both pods.
    expect: {symptom: present}
  - name: empty-dir
    description: The scratch space is on the node's own disk.
    patch:
      Deployment/web: {spec: {template: {spec: {volumes: [{name: scratch, ephemeral: null, emptyDir: {}}]}}}}
    expect: {symptom: absent, nodes.removed.underutilized: 1}
