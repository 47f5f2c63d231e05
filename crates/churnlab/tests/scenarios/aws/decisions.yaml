apiVersion: churnlab/v1
kind: Scenario
name: aws-decisions
summary: What the AWS provider decides by itself, each beside a run in which it has no reason to.

karpenter: {version: v1.14.4}
cloud: {provider: aws, catalog: ec2, flavors: [m6a.large], boot: 5s}
vars: {CLUSTER_NAME: shop, ALIAS_VERSION: latest}
setup: [parts/pool.yaml]

variants:
  - name: calm
    steps:
      - apply: parts/web.yaml
      - until: {pods.running: 2}
      - expect: {objects: {of: Node, labels: {karpenter.sh/capacity-type: spot, karpenter.k8s.aws/instance-family: m6a}, count: 2}}
      - wait: 3m
      - delete: Deployment/web
      - until: {nodes.live: 0, nodeclaims.deleted: 2}
    expect:
      {nodes.launched: 2, nodes.launched.spot: 2, nodes.removed.empty: 2, memory.gap: 0, aws.calls.TerminateInstances: ">= 1", aws.calls.DeleteMessage: 0}
  - name: no-spot
    cloud: {faults: [{type: insufficient-capacity, capacityType: spot}]}
    steps:
      - apply: parts/web.yaml
      - until: {pods.running: 2}
    expect:
      nodes.launched.on-demand: 2
      nodes.launched.spot: 0
      log: {matches: removing offering from offerings.*InsufficientInstanceCapacity, count: ">= 3"}
  - name: interrupted
    steps:
      - apply: parts/web.yaml
      - until: {pods.running: 2}
      - fault: {type: interrupt, count: 1}
      - until: {nodes.removed: 1, pods.running: 2, timeout: 100s}
    expect:
      {nodes.removed.interrupted: 1, pods.evicted: 1, aws.calls.DeleteMessage: 1, events: {reason: SpotInterrupted}}
  - name: interrupted-without-a-queue
    karpenter: {settings: {interruption-queue: ""}}
    steps:
      - apply: parts/web.yaml
      - until: {pods.running: 2}
      - fault: {type: interrupt, count: 1}
      - never: {pods.evicted: "> 0", for: 110s}
      - until: {nodes.removed.interrupted: 1}
    expect: {aws.calls.ReceiveMessage: 0}
  - name: new-image
    patch:
      EC2NodeClass/default: {spec: {amiFamily: AL2023, amiSelectorTerms: [{name: "golden-*"}]}}
    steps:
      - apply: parts/web.yaml
      - until: {pods.running: 2}
      - fault: new-image
      - until: {nodes.removed.drifted: 2, pods.running: 2, timeout: 15m}
    expect: {log: {matches: AMIDrift}}
  - name: new-image-behind-a-cached-alias
    steps:
      - apply: parts/web.yaml
      - until: {pods.running: 2}
      - fault: {type: new-image, deprecate: true}
      # The provider keeps an alias's image for a day, but looks for deprecated ones every 30 minutes.
      - never: {nodeclaims.created: "> 2", for: 20m}
      - until: {nodes.removed.drifted: 2, timeout: 25m}
