apiVersion: churnlab/v1
kind: Scenario
name: tried
summary: Three workloads wait. The scheduler would put only the first on a node that the pool allows.

karpenter: {version: v1.14.1}
cloud:
  boot: 2s
  zones: [zone-a]
  flavors: [{name: small, price: 1, capacity: {cpu: 2, memory: 4Gi}}]
setup:
  - {apiVersion: karpenter.sh/v1, kind: NodePool, metadata: {name: main}, spec: {template: {spec: {requirements: []}}}}
  - apiVersion: apps/v1
    kind: DaemonSet
    metadata: {name: agent}
    spec:
      selector: {matchLabels: {app: agent}}
      template: {metadata: {labels: {app: agent}}, spec: {containers: [{name: main, image: pause, resources: {requests: {cpu: 500m}}}]}}

steps:
  - apply:
      - apiVersion: apps/v1
        kind: Deployment
        metadata: {name: apart}
        spec:
          replicas: 2
          selector: &own {matchLabels: {app: apart}}
          template:
            metadata: {labels: {app: apart}}
            spec:
              containers: &main [{name: main, image: pause, resources: {requests: {cpu: 1200m}}}]
              affinity:
                podAntiAffinity:
                  requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: topology.kubernetes.io/zone, labelSelector: *own}]
  - until: {pods.running: 1}
  - apply:
      # Karpenter gives up the good term before the impossible preference.
      - apiVersion: v1
        kind: Pod
        metadata: {name: choosy}
        spec:
          containers: *main
          affinity:
            nodeAffinity:
              requiredDuringSchedulingIgnoredDuringExecution:
                nodeSelectorTerms:
                  - matchExpressions: [{key: topology.kubernetes.io/zone, operator: In, values: [zone-a]}]
                  - matchExpressions: [{key: topology.kubernetes.io/zone, operator: In, values: [zone-z]}]
              preferredDuringSchedulingIgnoredDuringExecution:
                - {weight: 1, preference: {matchExpressions: [{key: kubernetes.io/arch, operator: In, values: [arm64]}]}}
      - apiVersion: v1
        kind: Pod
        metadata: {name: large}
        spec: {containers: [{name: main, image: pause, resources: {requests: {cpu: 1800m}}}]}
  - wait: 6m

expect:
  pods.pending: 3
  nodes.launched: 1
  finding:
    - {kind: pod-stranded, count: 1}
    - {kind: pod-stranded, message: "^Pod/default/choosy had .* the scheduler accepts a small in zone-a"}
