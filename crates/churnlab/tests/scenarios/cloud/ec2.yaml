apiVersion: churnlab/v1
kind: Scenario
name: ec2
summary: Karpenter chooses among EC2 types by the AWS provider's labels, resources and prices.
cloud: {catalog: ec2}
setup:
  - {apiVersion: karpenter.k8s.aws/v1, kind: EC2NodeClass, metadata: {name: dense}, spec: {amiFamily: AL2023, kubelet: {maxPods: 110}}}
  - apiVersion: karpenter.sh/v1
    kind: NodePool
    metadata: {name: main}
    spec:
      template:
        spec:
          nodeClassRef: {kind: EC2NodeClass, name: dense}
          requirements:
            - {key: karpenter.k8s.aws/instance-family, operator: In, values: [m5, g4dn, g5]}
  # No type on offer has this label, and it must rule them all out all the same.
  - apiVersion: karpenter.sh/v1
    kind: NodePool
    metadata: {name: impossible}
    spec:
      weight: 10
      template:
        spec:
          requirements:
            - {key: karpenter.k8s.aws/instance-family, operator: In, values: [m5]}
            - {key: karpenter.k8s.aws/instance-accelerator-name, operator: In, values: [trainium]}
  - apiVersion: v1
    kind: Pod
    metadata: {name: web}
    spec:
      nodeSelector: {topology.kubernetes.io/zone: us-east-1c}
      containers: [{name: c, image: web, resources: {requests: {cpu: 1}}}]
  - apiVersion: v1
    kind: Pod
    metadata: {name: train}
    spec:
      nodeSelector: {karpenter.k8s.aws/instance-gpu-name: a10g, topology.k8s.aws/zone-id: use1-az2, karpenter.sh/capacity-type: on-demand}
      containers: [{name: c, image: train, resources: {limits: {nvidia.com/gpu: 1}}}]
steps: [{wait: 90s}]
expect:
  nodes.launched: 2
  pods.running: 2
  objects:
    - of: Node
      labels: {karpenter.sh/nodepool: main, node.kubernetes.io/instance-type: m5.large, karpenter.sh/capacity-type: spot}
      where: {status.allocatable.memory: 6903Mi, status.allocatable.pods: 110}
    - of: Node
      labels: {node.kubernetes.io/instance-type: g5.xlarge, topology.kubernetes.io/zone: us-east-1b, topology.k8s.aws/zone-id: use1-az2}
