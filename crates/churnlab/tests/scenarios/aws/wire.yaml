apiVersion: churnlab/v1
kind: Scenario
name: aws-wire
summary: Faults that reach the provider as AWS's replies, one after another.

karpenter: {version: v1.14.4}
cloud: {provider: aws, flavors: [m6a.large], boot: 5s}
vars: {CLUSTER_NAME: shop, ALIAS_VERSION: latest}
setup: [parts/pool.yaml]
patch:
  Deployment/web: {spec: {replicas: 1}}

variants:
  - name: calls
    steps:
      - apply: parts/web.yaml
      - until: {pods.running: 1, timeout: 15s}
      - phase: throttled
      - fault: {type: throttle, call: CreateFleet, count: 4}
      - scale: {Deployment/web: 2}
      - until: {pods.running: 2}
      - phase: slow
      - fault: {type: slow-call, call: CreateFleet, delay: 20s, count: 1}
      - scale: {Deployment/web: 3}
      - never: {pods.running: 3, for: 18s}
      - until: {pods.running: 3}
      - wait: 5s
      - phase: late
      - fault: {type: visible-late, delay: 1m}
      - scale: {Deployment/web: 4}
      - until: {pods.running: 4}
      - wait: 10s
    expect:
      phase.throttled.aws.calls.CreateFleet: 5
      phase.slow.aws.calls.CreateFleet: 1
      # The provider tags an instance once its Node has joined, if it finds it.
      phase.slow.aws.calls.CreateTags: ">= 1"
      phase.late.aws.calls.CreateTags: 0
      log: {matches: RequestLimitExceeded}
      nodes.launched: 4
  - name: full-subnet
    cloud: {faults: [{type: subnet-exhausted, zone: us-east-1a}]}
    steps:
      - apply: parts/web.yaml
      - until: {pods.running: 1}
    expect: {objects: {of: Node, labels: {topology.kubernetes.io/zone: us-east-1b}}}
  - name: reservation
    cloud:
      flavors: [{from: m6a.large, offerings: [{capacityType: on-demand}, {capacityType: reserved, count: 2, zone: us-east-1c}]}]
    patch:
      Deployment/web: {spec: {replicas: 3}}
      EC2NodeClass/default: {spec: {capacityReservationSelectorTerms: [{tags: {team: shop}}]}}
      NodePool/default:
        spec: {template: {spec: {requirements: [{key: karpenter.sh/capacity-type, operator: In, values: [reserved, on-demand]}]}}}
    steps:
      - apply: parts/web.yaml
      - until: {pods.running: 3}
    expect: {nodes.launched.reserved: 2, nodes.launched.on-demand: 1}
  - name: lab-faults
    cloud: {quota: {cpu: 6}}
    patch:
      Deployment/web: {spec: {replicas: 2}}
    setup: [parts/web.yaml]
    layout:
      - {pool: default, flavor: m6a.large, zone: us-east-1b, capacityType: on-demand, pods: {Deployment/web: 1}}
      - {pool: default, flavor: m6a.large, zone: us-east-1c, capacityType: spot, pods: {Deployment/web: 1}}
    steps:
      - expect: {nodes.live: 2, nodes.launched: 0, pods.running: 2}
      - fault: {type: interrupt, capacityType: on-demand}
      - until: {nodes.removed.interrupted: 1, pods.running: 2, timeout: 90s}
      - fault: {type: drift, zone: us-east-1c}
      - until: {nodes.removed.drifted: 1, pods.running: 2}
      - fault: {type: vanish, count: 1}
      - until: {nodes.launched: 3, pods.running: 2}
      - scale: {Deployment/web: 4}
      - wait: 1m
    expect: {nodes.live: 3, pods.pending: 1, log: [{matches: VcpuLimitExceeded}, {matches: SecurityGroupDrift}]}
  - name: restart-in-mid-launch
    steps:
      - apply: parts/web.yaml
      - restart: {midLaunch: true}
      - until: {pods.running: 1, nodes.launched: 2, nodes.live: 1}
    expect: {log: {matches: garbage collected cloudprovider instance}}
