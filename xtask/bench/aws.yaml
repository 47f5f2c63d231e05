apiVersion: churnlab/v1
kind: Scenario
name: bench-aws
summary: The AWS provider's own code, for `cargo xtask bench` and `cargo xtask fidelity`.
karpenter: {version: v1.14.4}
cloud: {provider: aws, catalog: ec2}
setup:
  - apiVersion: karpenter.sh/v1
    kind: NodePool
    metadata: {name: workers}
    spec:
      disruption: {consolidationPolicy: WhenEmpty, consolidateAfter: 1m}
      template: {spec: {requirements: [{key: karpenter.sh/capacity-type, operator: In, values: [spot, on-demand]}]}}
steps:
  - &deploy
    apply:
      apiVersion: apps/v1
      kind: Deployment
      metadata: {name: work}
      spec:
        replicas: 1
        selector: {matchLabels: {app: work}}
        template:
          metadata: {labels: {app: work}}
          spec:
            containers: [{name: work, image: pause, resources: {requests: {cpu: 1500m}}}]
  - wait: 1h
variants:
  - name: aws-quiet-50
    cloud: {flavors: [c5.*, c6a.*, c6g.*, c6i.*, m6a.*]}
    expect: {nodes.launched: 1, pods.running: 1}
  - name: aws-quiet-500
    cloud: {flavors: [c5*, c8*, m5*, m8*, r8*]}
    expect: {nodes.launched: 1, pods.running: 1}
  # A fall-back to on demand, a return to spot once the provider has forgotten the shortage, and an interruption.
  - name: aws-eventful
    cloud: {flavors: [m6a.large], faults: [{type: insufficient-capacity, capacityType: spot, for: 1m}]}
    steps:
      - *deploy
      - wait: 4m
      - scale: {Deployment/work: 2}
      - wait: 1m
      - fault: {type: interrupt, capacityType: spot}
      - wait: 1m
      - scale: {Deployment/work: 0}
      - wait: 2m
    expect: {nodes.launched.on-demand: 1, nodes.launched.spot: 2, nodes.removed.interrupted: 1, nodes.live: 0}
