apiVersion: churnlab/v1
kind: Scenario
name: short-autoscaled
summary: The real autoscaler reads both metrics APIs.
karpenter: {version: v1.14.1}
cloud: {flavors: [{name: small, price: 0.1, capacity: {cpu: 8, memory: 4Gi}}]}
nodes: [{name: fixed, flavor: small}]
setup:
  - apiVersion: apps/v1
    kind: Deployment
    metadata: {name: web}
    spec:
      selector: {matchLabels: {app: web}}
      template:
        metadata: {labels: {app: web}}
        spec: {containers: [{name: main, image: pause, resources: {requests: {memory: 100Mi}}}]}
  - apiVersion: autoscaling/v2
    kind: HorizontalPodAutoscaler
    metadata: {name: web}
    spec:
      scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}
      maxReplicas: 9
      metrics:
        - {type: External, external: {metric: {name: queue}, target: {type: AverageValue, averageValue: 10}}}
        - {type: Resource, resource: {name: memory, target: {type: Utilization, averageUtilization: 100}}}
steps:
  - load: {Deployment/web: {queue: 20}}
  - until: {pods.running: 2, timeout: 1m}
  - load: {Deployment/web: {memory: 400Mi}}
  - until: {pods.running: 4, timeout: 1m}
