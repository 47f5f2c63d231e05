apiVersion: churnlab/v1
kind: Scenario
name: restless
summary: The pod never fits the node that is bought for it, so one is always booting.
karpenter: {version: v1.14.1}
cloud: {catalog: ovh, flavors: [c3-4, b3-8], advertise: raw-capacity, boot: 2m}
setup:
  - apiVersion: karpenter.sh/v1
    kind: NodePool
    metadata: {name: workers}
    spec: {template: {spec: {requirements: []}}}
  - apiVersion: v1
    kind: Pod
    metadata: {name: worker}
    spec: {containers: [{name: main, image: pause, resources: {requests: {memory: 2500Mi}}}]}
steps: [{wait: 1m}]
