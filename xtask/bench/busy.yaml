apiVersion: churnlab/v1
kind: Scenario
name: busy-hour
summary: >
  Six services on about a dozen nodes, rescaled every five minutes, under a pool that consolidates.
  `cargo xtask bench` times it, and `cargo xtask fidelity` runs it on both clocks.
karpenter: {version: v1.14.1}
cloud:
  catalog: ovh
  flavors: ["b3-{8,16}", "c3-{8,16}", r3-32]
  advertise: actual
  boot: 1m
vars: {ROUNDS: 3}
setup:
  - apiVersion: karpenter.sh/v1
    kind: NodePool
    metadata: {name: workers}
    spec:
      disruption:
        consolidationPolicy: WhenEmptyOrUnderutilized
        consolidateAfter: 2m
        budgets: [{nodes: 20%}]
      template:
        spec:
          requirements: [{key: karpenter.sh/capacity-type, operator: In, values: [on-demand]}]
  - apiVersion: apps/v1
    kind: DaemonSet
    metadata: {name: logs}
    spec:
      selector: {matchLabels: {app: logs}}
      template:
        metadata: {labels: {app: logs}}
        spec:
          containers: [{name: main, image: pause, resources: {requests: {cpu: 100m, memory: 128Mi}}}]
  - apiVersion: apps/v1
    kind: Deployment
    metadata: {name: web}
    spec:
      replicas: 24
      selector: {matchLabels: {app: web}}
      template:
        metadata: {labels: {app: web}}
        spec:
          containers: [{name: main, image: pause, resources: {requests: {cpu: 250m, memory: 512Mi}}}]
          topologySpreadConstraints:
            - {maxSkew: 4, topologyKey: kubernetes.io/hostname, whenUnsatisfiable: ScheduleAnyway, labelSelector: {matchLabels: {app: web}}}
  - apiVersion: apps/v1
    kind: Deployment
    metadata: {name: api}
    spec:
      replicas: 18
      selector: {matchLabels: {app: api}}
      template:
        metadata: {labels: {app: api}}
        spec:
          containers: [{name: main, image: pause, resources: {requests: {cpu: 500m, memory: 1Gi}}}]
  - apiVersion: apps/v1
    kind: Deployment
    metadata: {name: worker}
    spec:
      replicas: 12
      selector: {matchLabels: {app: worker}}
      template:
        metadata: {labels: {app: worker}}
        spec:
          containers: [{name: main, image: pause, resources: {requests: {cpu: 1, memory: 2Gi}}}]
  - apiVersion: apps/v1
    kind: Deployment
    metadata: {name: search}
    spec:
      replicas: 6
      selector: {matchLabels: {app: search}}
      template:
        metadata: {labels: {app: search}}
        spec:
          containers: [{name: main, image: pause, resources: {requests: {cpu: 500m, memory: 4Gi}}}]
  - apiVersion: apps/v1
    kind: Deployment
    metadata: {name: mail}
    spec:
      replicas: 14
      selector: {matchLabels: {app: mail}}
      template:
        metadata: {labels: {app: mail}}
        spec:
          containers: [{name: main, image: pause, resources: {requests: {cpu: 100m, memory: 256Mi}}}]
  - apiVersion: apps/v1
    kind: Deployment
    metadata: {name: cache}
    spec:
      replicas: 4
      selector: {matchLabels: {app: cache}}
      template:
        metadata: {labels: {app: cache}}
        spec:
          containers: [{name: main, image: pause, resources: {requests: {cpu: 250m, memory: 2Gi}}}]
          affinity:
            podAntiAffinity:
              requiredDuringSchedulingIgnoredDuringExecution:
                - {topologyKey: kubernetes.io/hostname, labelSelector: {matchLabels: {app: cache}}}
  - apiVersion: policy/v1
    kind: PodDisruptionBudget
    metadata: {name: api}
    spec: {maxUnavailable: 2, selector: {matchLabels: {app: api}}}
steps:
  - repeat:
      times: ${ROUNDS}
      steps:
        - scale: {Deployment/web: 30, Deployment/api: 21, Deployment/worker: 14}
        - wait: 5m
        - scale: {Deployment/web: 22, Deployment/worker: 10, Deployment/search: 8}
        - wait: 5m
        - scale: {Deployment/api: 16, Deployment/worker: 15, Deployment/mail: 20}
        - wait: 5m
        - scale: {Deployment/web: 24, Deployment/api: 18, Deployment/worker: 12, Deployment/search: 6, Deployment/mail: 14}
        - wait: 5m
variants:
  - name: busy
    # They show that the work was done.
    expect: {nodes.launched: ">= 30", pods.evicted: ">= 50"}
