apiVersion: churnlab/v1
kind: Scenario
name: volumes
summary: Volumes follow their class, keep their zone, are attached, and count against a Node's limit.

karpenter: {version: v1.14.1}
cloud:
  boot: 5s
  zones: [zone-a, zone-b]
  flavors: [{name: small, price: 1, capacity: {cpu: 2, memory: 4Gi}, attachLimit: 2}]

setup:
  - parts/pool.yaml
  - apiVersion: storage.k8s.io/v1
    kind: StorageClass
    metadata: {name: disk, annotations: {storageclass.kubernetes.io/is-default-class: "true"}}
    provisioner: disk.example.com
    volumeBindingMode: WaitForFirstConsumer
  - apiVersion: apps/v1
    kind: StatefulSet
    metadata: {name: db}
    spec:
      replicas: 1
      podManagementPolicy: Parallel
      selector: {matchLabels: {app: db}}
      template: {metadata: {labels: {app: db}}, spec: {containers: [{name: main, image: pause}]}}
      volumeClaimTemplates:
        - metadata: {name: data}
          spec: &claim {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
steps: [{wait: 1m}]

variants:
  - name: allowed-zone
    patch: &zone-b
      StorageClass/disk: {allowedTopologies: [{matchLabelExpressions: [{key: topology.ebs.csi.aws.com/zone, values: [zone-b]}]}]}
    expect: &in-zone-b
      pods.running: 1
      objects:
        - {of: Node, labels: {topology.kubernetes.io/zone: zone-a}, count: 0}
        - {of: PersistentVolume, where: {spec.csi.driver: disk.example.com, "spec.nodeAffinity.required.nodeSelectorTerms[0].matchExpressions[0].values[0]": zone-b}, count: 1}
        - {of: VolumeAttachment, where: {status.attached: true}, count: 1}

  - name: immediate
    patch:
      StorageClass/disk:
        volumeBindingMode: Immediate
        allowedTopologies: [{matchLabelExpressions: [{key: topology.kubernetes.io/zone, values: [zone-b]}]}]
    expect: *in-zone-b

  - name: stays-in-its-zone
    layout: [{pool: workers, flavor: small, zone: zone-b, pods: {StatefulSet/db: 1}}]
    steps: [{expect: {pods.running: 1}}, {delete: {of: NodeClaim}}, {wait: 2m}, {expect: {nodes.launched: 1, nodes.removed: 1}}]
    expect: *in-zone-b

  - name: no-class
    omit: [StorageClass/disk]
    layout: [{pool: workers, flavor: small, zone: zone-b, pods: {StatefulSet/db: 1}}]
    steps: [{delete: {of: NodeClaim}}, {wait: 2m}]
    expect:
      pods.running: 1
      objects: [{of: Node, labels: {topology.kubernetes.io/zone: zone-a}, count: 1}, {of: VolumeAttachment, count: 0}]

  - name: ephemeral
    omit: [StatefulSet/db]
    nodes: [{name: base, flavor: small, labels: {topology.kubernetes.io/zone: zone-b}}]
    setup:
      - apiVersion: v1
        kind: Pod
        metadata: {name: scratch}
        spec:
          nodeName: base
          volumes: [{name: work, ephemeral: {volumeClaimTemplate: {spec: *claim}}}]
          containers: [{name: main, image: pause}]
    steps: [{wait: 30s}, {expect: *in-zone-b}, {delete: Pod/scratch}, {wait: 1m}]
    expect: {objects: [{of: PersistentVolume, count: 0}, {of: VolumeAttachment, count: 0}]}

  - name: attach-limit
    nodes: [{name: base, flavor: small}]
    steps: [{scale: {StatefulSet/db: 5}}, {wait: 8m}]
    expect:
      pods.running: 5
      nodes.launched: 2
      objects:
        - {of: Pod, where: {spec.nodeName: base}, count: 2}
        - {of: CSINode, where: {"spec.drivers[name=disk.example.com].allocatable.count": 2}, count: 3}

  - name: only-one-node-is-limited
    cloud: {flavors: [{name: small, price: 1, capacity: {cpu: 2, memory: 4Gi}}]}
    nodes: [{name: base, flavor: small}]
    setup:
      - apiVersion: storage.k8s.io/v1
        kind: CSINode
        metadata: {name: base}
        spec: {drivers: [{name: disk.example.com, nodeID: base, allocatable: {count: 2}}]}
    steps: [{scale: {StatefulSet/db: 5}}, {wait: 2m}]
    expect: {pods.running: 5, nodes.launched: 1}
