apiVersion: churnlab/v1
kind: Scenario
name: pending
summary: Each waiting pod has another obstacle, and the pod `fine` has none.

karpenter: {version: v1.14.1}
cloud:
  boot: 20s
  zones: [zone-a, zone-b]
  flavors:
    - {name: small, price: 1, capacity: {cpu: 2, memory: 8Gi}}
    - {name: medium, price: 1.5, capacity: {cpu: 4, memory: 16Gi}}
    - {name: large, price: 8, capacity: {cpu: 16, memory: 64Gi}}

setup:
  - apiVersion: karpenter.sh/v1
    kind: NodePool
    metadata: {name: main}
    spec:
      limits: {cpu: 18}
      disruption: {consolidateAfter: Never}
      template: {spec: {requirements: [&on-demand {key: karpenter.sh/capacity-type, operator: In, values: [on-demand]}, {key: topology.kubernetes.io/zone, operator: In, values: [zone-a]}]}}
  - apiVersion: karpenter.sh/v1
    kind: NodePool
    metadata: {name: tainted}
    spec:
      disruption: {consolidateAfter: Never}
      template: {spec: {taints: [{key: gpu, effect: NoSchedule}], requirements: [*on-demand]}}
  - apiVersion: karpenter.sh/v1
    kind: NodePool
    metadata: {name: barren}
    spec:
      disruption: {consolidateAfter: Never}
      template: {spec: {requirements: [{key: karpenter.sh/capacity-type, operator: In, values: [spot]}]}}
  - {apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: far}, provisioner: disk.example.com, volumeBindingMode: WaitForFirstConsumer,
     allowedTopologies: [{matchLabelExpressions: [{key: topology.kubernetes.io/zone, values: [zone-b]}]}]}
  - {apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data}, spec: {storageClassName: far, accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}
  - {apiVersion: v1, kind: Pod, metadata: {name: fine, labels: {app: fine}}, spec: {containers: [{name: main, image: pause, resources: {requests: {cpu: 3}}}]}}

steps:
  - until: {pods.running: 1}
  - apply:
      - {apiVersion: v1, kind: Pod, metadata: {name: over-limit, labels: {app: over-limit}}, spec: {containers: [{name: main, image: pause, resources: {requests: {cpu: 10}}}]}}
      - {apiVersion: v1, kind: Pod, metadata: {name: too-large, labels: {app: too-large}}, spec: {containers: [{name: main, image: pause, resources: {requests: {cpu: 17}}}]}}
      - {apiVersion: v1, kind: Pod, metadata: {name: typo, labels: {app: typo}}, spec: {nodeSelector: {team: paymnets}, containers: [{name: main, image: pause, resources: {requests: {cpu: 100m}}}]}}
      - {apiVersion: v1, kind: Pod, metadata: {name: far-volume, labels: {app: far-volume}}, spec: {volumes: [{name: data, persistentVolumeClaim: {claimName: data}}], containers: [{name: main, image: pause, resources: {requests: {cpu: 100m}}}]}}
      - {apiVersion: v1, kind: Pod, metadata: {name: lost-volume, labels: {app: lost-volume}}, spec: {volumes: [{name: data, persistentVolumeClaim: {claimName: nowhere}}], containers: [{name: main, image: pause, resources: {requests: {cpu: 100m}}}]}}
      - {apiVersion: v1, kind: Pod, metadata: {name: repelled, labels: {app: repelled}}, spec: {affinity: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: topology.kubernetes.io/zone, labelSelector: {matchLabels: {app: fine}}}]}}, containers: [{name: main, image: pause, resources: {requests: {cpu: 100m}}}]}}
      - {apiVersion: v1, kind: Pod, metadata: {name: lonely, labels: {app: lonely}}, spec: {affinity: {podAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: kubernetes.io/hostname, labelSelector: {matchLabels: {app: nobody}}}]}}, containers: [{name: main, image: pause, resources: {requests: {cpu: 100m}}}]}}
  - until: {finding: {kind: pod-unschedulable, count: 7}, timeout: 2m}

expect:
  pods.pending: 0  # fails, to show what it counted
