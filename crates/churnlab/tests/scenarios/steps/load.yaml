apiVersion: churnlab/v1
kind: Scenario
name: load
summary: The real autoscaler answers each kind of load, and the bill has all of its parts.
karpenter: {version: v1.14.1}
cloud:
  boot: 40s
  flavors: [{name: small, price: 1, spotPrice: 0.4, capacity: {cpu: 4, memory: 16Gi}}]
setup:
  - apiVersion: karpenter.sh/v1
    kind: NodePool
    metadata: {name: main}
    spec:
      disruption: {consolidateAfter: Never}
      template: {spec: {requirements: [{key: karpenter.sh/capacity-type, operator: In, values: ["${TYPE}"]}]}}
  - &web
    apiVersion: apps/v1
    kind: Deployment
    metadata: {name: web}
    spec:
      replicas: 2
      selector: {matchLabels: {app: web}}
      template:
        metadata: {labels: {app: web}}
        spec: {containers: [{name: main, image: pause, resources: {requests: {cpu: 1, memory: 1Gi}, limits: {cpu: 1}}}]}
vars: {TYPE: on-demand}
layout: [{pool: main, flavor: small, pods: {Deployment/web: 2}}]
variants:
  - name: cpu
    setup: &on-cpu
      - apiVersion: autoscaling/v1
        kind: HorizontalPodAutoscaler
        metadata: {name: web}
        spec: {scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}, maxReplicas: 20, targetCPUUtilizationPercentage: 50}
    load: {Deployment/web: {cpu: 1}}
    steps:
      - always: {pods.running: 2, demand.unserved: 0, for: 1m}
      - load: {Deployment/web: {cpu: 4}}
      - until: {pods.running: 8, timeout: 4m}
      - always: {pods.running: 8, pods.pending: 0, for: 2m}
      - load: {Deployment/web: {cpu: 1500m}}
      # The autoscaler waits five minutes before it scales down.
      - always: {pods.running: 8, for: 4m40s}
      - until: {pods.running: 3, timeout: 1m}
    # Two pods lack two cores until the next scrape and sync have come, and two more pods are Ready.
    expect: {demand.unserved: ["> 3", "< 70"], pods.wait_p95: ["> 40s", "< 60s"], nodes.launched: 1}
  - name: no-load
    setup: *on-cpu
    steps: [{always: {pods.running: 2, for: 7m}}]
  - name: metrics
    setup:
      - apiVersion: autoscaling/v2
        kind: HorizontalPodAutoscaler
        metadata: {name: web}
        spec:
          scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}
          maxReplicas: 20
          metrics:
            - {type: Pods, pods: {metric: {name: requests_per_second}, target: {type: AverageValue, averageValue: 100}}}
            - {type: External, external: {metric: {name: "queue|depth"}, target: {type: AverageValue, averageValue: 10}}}
            - {type: ContainerResource, containerResource: {name: memory, container: main, target: {type: AverageValue, averageValue: 512Mi}}}
    steps:
      # A metric without a load is no zero, so nothing is scaled down.
      - load: {Deployment/web: {requests_per_second: 1}}
      - always: {pods.running: 2, for: 7m}
      - load: {Deployment/web: {requests_per_second: 300}}
      - until: {pods.running: 3, timeout: 1m}
      - load: {HorizontalPodAutoscaler/web: {"queue|depth": 40}}
      - until: {pods.running: 4, timeout: 1m}
      - load: {Deployment/web: {memory: 3Gi}}
      - until: {pods.running: 6, timeout: 3m}
      - always: {pods.running: 6, for: 1m}
  - name: keda
    setup:
      - {<<: *web, apiVersion: argoproj.io/v1alpha1, kind: Rollout}
      - apiVersion: keda.sh/v1alpha1
        kind: ScaledObject
        metadata: {name: mail}
        spec:
          scaleTargetRef: {apiVersion: argoproj.io/v1alpha1, kind: Rollout, name: web}
          cooldownPeriod: 120
          triggers: [{type: rabbitmq, metadata: {queueName: mail, mode: QueueLength, value: "100", activationValue: "5"}}]
    steps:
      - load: {ScaledObject/mail: 5}
      - until: {pods.running: 0, timeout: 40s}
      - load: {ScaledObject/mail: 250}
      - until: {pods.running: 3, timeout: 90s}
      - load: {ScaledObject/mail: 0}
      - always: {pods.running: 3, for: 115s}
      - until: {pods.running: 0, timeout: 40s}
  - name: jobs
    steps: [{replay: jobs.csv}, {wait: 1m}]
    expect: {jobs.succeeded: 3, nodes.launched: 1, pods.wait_p50: "< 5s", pods.wait_p95: "> 40s"}
  - name: bill
    cloud: {nodeFee: 0.05, commitment: {hourly: 1.2, discount: 25%}}
    steps:
      - expect: {cost.per_hour: 1.25}
      - scale: {Deployment/web: 6}
      - until: {pods.running: 6}
      - phase: two
      - wait: 30m
    # The commitment covers 1.6 of the 2 that the nodes list at.
    expect: {cost.per_hour: 1.7, phase.two.cost.total: ["> 0.849", "< 0.851"]}
  - name: interrupted
    vars: {TYPE: spot}
    cloud: {interruptEvery: 10m}
    steps: [wait: 1h]
    expect: {nodes.removed.interrupted: [">= 2", "<= 14"]}
  - name: on-demand-stays
    cloud: {interruptEvery: 10m}
    steps: [wait: 1h]
    expect: {nodes.removed: 0}
