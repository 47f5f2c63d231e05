apiVersion: churnlab/v1
kind: Scenario
name: host-path
summary: A volume that names a folder of the host is bound, and then released for deletion.
karpenter: {version: v1.14.1}
cloud:
  flavors: [{name: small, price: 0.1, capacity: {cpu: 2, memory: 4Gi}}]
vars: {FOLDER: /nowhere}
setup:
  - apiVersion: karpenter.sh/v1
    kind: NodePool
    metadata: {name: workers}
    spec: {template: {spec: {requirements: []}}}
  - apiVersion: v1
    kind: PersistentVolume
    metadata: {name: data}
    spec:
      accessModes: [ReadWriteOnce]
      capacity: {storage: 1Gi}
      claimRef: {namespace: default, name: data}
      persistentVolumeReclaimPolicy: Delete
      hostPath: {path: "${FOLDER}"}
  - apiVersion: v1
    kind: PersistentVolumeClaim
    metadata: {name: data}
    spec: {accessModes: [ReadWriteOnce], volumeName: data, resources: {requests: {storage: 1Gi}}}
steps:
  - until: {objects: {of: PersistentVolume, where: {status.phase: Bound}}, timeout: 1m}
  - delete: PersistentVolumeClaim/data
  - wait: 30s
expect: {objects: {of: PersistentVolume, where: {status.phase: Released}}}
