apiVersion: churnlab/v1
kind: Scenario
name: volumes-in-three-zones
summary: >
  A StorageClass binds its volumes at once, and the three volumes of one pod land in three zones. No node can hold
  that pod, so Karpenter launches none.
links:
  - https://github.com/aws/karpenter-provider-aws/issues/4192

# The thread was read only in excerpts. The cause and the cure are from it, and the manifests are a reconstruction.
karpenter: {version: v1.14.1}
cloud: {catalog: parts/sizes.yaml, flavors: [small], zones: [zone-a, zone-b, zone-c], boot: 5s}
# A volume that does not wait for its pod goes to a zone that has a Node.
nodes:
  - {name: system-a, flavor: small, labels: {topology.kubernetes.io/zone: zone-a}, taints: ["dedicated=system:NoSchedule"]}
  - {name: system-b, flavor: small, labels: {topology.kubernetes.io/zone: zone-b}, taints: ["dedicated=system:NoSchedule"]}
  - {name: system-c, flavor: small, labels: {topology.kubernetes.io/zone: zone-c}, taints: ["dedicated=system:NoSchedule"]}
setup: [parts/main-pool.yaml, parts/disk.yaml]
patch:
  StorageClass/disk: {volumeBindingMode: Immediate}
  StatefulSet/db:
    spec:
      volumeClaimTemplates:
        - metadata: {name: data}
          spec: &claim {accessModes: [ReadWriteOnce], storageClassName: disk, resources: {requests: {storage: 1Gi}}}
        - {metadata: {name: journal}, spec: *claim}
        - {metadata: {name: backup}, spec: *claim}

steps:
  - apply: parts/db.yaml
  - wait: 3m

symptom: {pods.pending: 1, nodes.launched: 0}

expect:
  objects: {of: PersistentVolumeClaim, where: {status.phase: Bound}, count: 3}

variants:
  - name: reported
    description: Each volume gets its zone before the pod has a node.
    expect: {symptom: present, finding: pod-unschedulable}
  - name: wait-for-pod
    description: The class waits for the first consumer, so all three volumes follow the pod.
    patch:
      StorageClass/disk: {volumeBindingMode: WaitForFirstConsumer}
    expect: {symptom: absent, nodes.launched: 1, pods.running: 1}
