apiVersion: churnlab/v1
kind: Scenario
name: autoscaled-hour
summary: One service under an autoscaler and one under KEDA, with a load that rises and falls twice. `cargo xtask fidelity` runs it on both clocks.
karpenter: {version: v1.14.1}
cloud:
  boot: 1m
  flavors: [{name: small, price: 0.2, capacity: {cpu: 4, memory: 16Gi}}]
setup:
  - apiVersion: karpenter.sh/v1
    kind: NodePool
    metadata: {name: workers}
    spec: {disruption: {consolidateAfter: 2m}, template: {spec: {requirements: []}}}
  - apiVersion: apps/v1
    kind: Deployment
    metadata: {name: web}
    spec:
      replicas: 4
      selector: {matchLabels: {app: web}}
      template:
        metadata: {labels: {app: web}}
        spec: {containers: [{name: main, image: pause, resources: {limits: {cpu: 1}}}]}
  - apiVersion: autoscaling/v1
    kind: HorizontalPodAutoscaler
    metadata: {name: web}
    spec: {scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}, maxReplicas: 40, targetCPUUtilizationPercentage: 50}
  - apiVersion: apps/v1
    kind: Deployment
    metadata: {name: mail}
    spec:
      replicas: 0
      selector: {matchLabels: {app: mail}}
      template:
        metadata: {labels: {app: mail}}
        spec: {containers: [{name: main, image: pause, resources: {requests: {cpu: 4}}}]}
  - apiVersion: keda.sh/v1alpha1
    kind: ScaledObject
    metadata: {name: mail}
    spec: {scaleTargetRef: {name: mail}, triggers: [{type: kafka, metadata: {lagThreshold: "100"}}]}
layout: [{pool: workers, flavor: small, pods: {Deployment/web: 4}}]
load: {Deployment/web: {cpu: 2}, ScaledObject/mail: 0}
steps:
  - repeat:
      times: 2
      steps:
        - wait: 2m
        - load: {Deployment/web: {cpu: 6}}
        - wait: 8m
        - load: {ScaledObject/mail: 200}
        - wait: 6m
        - load: {Deployment/web: {cpu: 2}, ScaledObject/mail: 0}
        - wait: 14m
expect: {nodes.launched: ">= 8", pods.running: 4, nodes.live: 1}
