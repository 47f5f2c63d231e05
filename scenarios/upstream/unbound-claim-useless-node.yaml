apiVersion: churnlab/v1
kind: Scenario
name: unbound-claim-useless-node
summary: >
  A volume claim names a PersistentVolume that it cannot bind. The scheduler will not place its pod, but Karpenter
  takes the claim for bound, and buys a node.
links:
  - https://github.com/kubernetes-sigs/karpenter/pull/2487

# The pull request gives no case. A volume that is kept for another claim is one way to stay unbound.
karpenter: {version: v1.6.4}
cloud: {catalog: parts/sizes.yaml, boot: 5s}
setup:
  - parts/main-pool.yaml
  - parts/disk.yaml
  - apiVersion: v1
    kind: PersistentVolume
    metadata: {name: taken}
    spec:
      accessModes: [ReadWriteOnce]
      capacity: {storage: 1Gi}
      storageClassName: disk
      claimRef: {namespace: default, name: other}
      csi: {driver: disk.example.com, volumeHandle: taken}
  - apiVersion: v1
    kind: PersistentVolumeClaim
    metadata: {name: data}
    spec: {accessModes: [ReadWriteOnce], storageClassName: disk, resources: {requests: {storage: 1Gi}}}
patch:
  Deployment/web: {spec: {template: {spec: {volumes: [{name: data, persistentVolumeClaim: {claimName: data}}]}}}}

steps:
  # In a manifest, the lab would drop the name of a volume that is not the claim's own.
  - patch: {PersistentVolumeClaim/data: {spec: {volumeName: taken}}}
  - apply: parts/web.yaml
  - wait: 3m

symptom:
  nodes.wasted: 1
  objects: {of: PersistentVolumeClaim/data, where: {spec.volumeName: taken, status.phase: Pending}}

expect: {pods.pending: 1}

variants:
  - name: reported
    description: Karpenter looks only at whether the claim names a volume.
    expect:
      symptom: present
      finding: [{kind: pod-unschedulable, message: unbound immediate PersistentVolumeClaims}, node-not-accepted]
  - name: fixed
    description: Karpenter waits for the binding, as the scheduler does.
    karpenter: {version: v1.8.2}
    expect: {symptom: absent, nodeclaims.created: 0, log: {matches: pvc is considered unbound}}
