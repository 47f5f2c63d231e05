apiVersion: churnlab/v1
kind: Scenario
name: subnets
summary: A pool lists three zones, and its class has subnets in two.
karpenter: {version: v1.14.4}
cloud: {provider: aws, catalog: ec2, flavors: [m6i.large], boot: 5s}
setup:
  - apiVersion: karpenter.sh/v1
    kind: NodePool
    metadata: {name: apps}
    spec:
      template:
        spec:
          nodeClassRef: {group: karpenter.k8s.aws, kind: EC2NodeClass, name: private}
          requirements: [{key: topology.kubernetes.io/zone, operator: In, values: [us-east-1a, us-east-1b, us-east-1c]}]
  - apiVersion: karpenter.k8s.aws/v1
    kind: EC2NodeClass
    metadata: {name: private}
    spec:
      role: nodes
      amiSelectorTerms: [{alias: al2023@latest}]
      securityGroupSelectorTerms: [{id: sg-1}]
      subnetSelectorTerms: [{tags: {Name: private-us-east-1a}}, {id: subnet-us-east-1b}]
  - apiVersion: apps/v1
    kind: Deployment
    metadata: {name: shop}
    spec:
      replicas: 3
      selector: {matchLabels: {app: shop}}
      template:
        metadata: {labels: {app: shop}}
        spec:
          topologySpreadConstraints:
            - {topologyKey: topology.kubernetes.io/zone, maxSkew: 1, whenUnsatisfiable: DoNotSchedule, labelSelector: {matchLabels: {app: shop}}}
          containers: [{name: main, image: pause, resources: {requests: {cpu: 1500m}}}]
steps: [{wait: 7m}]
variants:
  - name: two-subnets
    expect: {pods.pending: 1, finding: {kind: pod-unschedulable, message: its topology spread}}
  - name: three-subnets
    patch: {EC2NodeClass/private: {spec: {subnetSelectorTerms: [{tags: {Tier: private}}]}}}
    expect: {pods.running: 3, finding: {kind: pod-unschedulable, count: 0}}
