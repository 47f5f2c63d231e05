apiVersion: churnlab/v1
kind: Scenario
name: unexplained
summary: Pods wait for reasons that lie outside the flavors.
karpenter: {version: v1.14.1}
cloud: {catalog: ec2, flavors: [m6i.large], boot: 5s}
setup:
  - apiVersion: karpenter.sh/v1
    kind: NodePool
    metadata: {name: two-zones}
    spec:
      template:
        spec:
          requirements: [{key: topology.kubernetes.io/zone, operator: In, values: [us-east-1a, us-east-1b], minValues: 2}]
  - apiVersion: v1
    kind: Pod
    metadata: {name: foreign}
    spec: {schedulerName: other, containers: &small [{name: main, image: pause, resources: {requests: {cpu: 1500m}}}]}
  - apiVersion: v1
    kind: Pod
    metadata: {name: ignored}
    spec:
      containers: *small
      affinity:
        nodeAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            nodeSelectorTerms: [{matchExpressions: [{key: kubernetes.io/hostname, operator: NotIn, values: [old]}]}]
  - apiVersion: v1
    kind: Pod
    metadata: {name: spread, labels: {app: spread}}
    spec:
      containers: *small
      topologySpreadConstraints:
        - {topologyKey: topology.kubernetes.io/zone, maxSkew: 1, whenUnsatisfiable: DoNotSchedule, labelSelector: {matchLabels: {app: spread}}}
steps: [{wait: 7m}]
expect: {nodes.launched: 0}
