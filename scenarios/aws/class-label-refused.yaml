apiVersion: churnlab/v1
kind: Scenario
name: class-label-refused
summary: >
  A pod selects its nodes by the label of their EC2NodeClass, which every node has. Karpenter refuses the label as
  restricted, and launches nothing.
links:
  - https://github.com/kubernetes-sigs/karpenter/issues/3422

# The thread was not read. Upstream's property tests in v1.16.0 name the issue, and the case is a reconstruction.
karpenter: {version: v1.14.4}
cloud: {provider: aws, catalog: ec2, flavors: [m5.large], boot: 10s}
vars: {MEMORY: 1Gi}
setup: [parts/pool.yaml]

steps:
  - apply: parts/web.yaml
  - wait: 5m30s

symptom:
  nodeclaims.created: 0
  pods.pending: 1
  events: {reason: FailedScheduling, message: karpenter.k8s.aws/ec2nodeclass is not allowed}

variants:
  - name: reported
    patch:
      Deployment/web: {spec: {template: {spec: {nodeSelector: {karpenter.k8s.aws/ec2nodeclass: main}}}}}
    expect: {symptom: present, finding: [pod-unschedulable, {kind: pod-stranded, cause: refused}]}
  - name: pool-label
    description: The pod selects the pool, and gets a node with the label of the class.
    patch:
      Deployment/web: {spec: {template: {spec: {nodeSelector: {karpenter.sh/nodepool: main}}}}}
    expect:
      symptom: absent
      pods.running: 1
      objects: {of: Node, labels: {karpenter.k8s.aws/ec2nodeclass: main}}
