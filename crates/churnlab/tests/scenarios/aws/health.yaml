apiVersion: churnlab/v1
kind: Scenario
name: aws-health
summary: What AWS tells the newest provider of its instances and reservations, and what that provider's class can ask for.

karpenter: {version: latest}
cloud: {provider: aws, catalog: ec2, flavors: [m6a.large], boot: 5s}
vars: {CLUSTER_NAME: shop, ALIAS_VERSION: latest}
setup: [parts/pool.yaml, parts/web.yaml]
patch:
  Deployment/web: {spec: {replicas: 1}}

variants:
  - name: instances
    karpenter: {featureGates: {NodeRepair: true}, settings: {aws-feature-gates: RebootForRepair=true}}
    steps:
      - until: {pods.running: 1}
      # The provider only takes note of a recommendation.
      - fault: rebalance
      - until: {events: {reason: SpotRebalanceRecommendation}}
      # It overlooks a check that fails for under two minutes.
      - fault: {type: status-check, for: 100s}
      - never: {nodes.removed: 1, for: 4m}
      - fault: status-check
      - until: {nodes.removed: 1, nodes.live: 1, pods.running: 1, timeout: 5m}
      - phase: reboot
      - fault: {type: node-condition, condition: AcceleratedHardwareReady, reason: NvidiaXID48Error, for: 11m}
      - until: {aws.calls.RebootInstances: 1, timeout: 12m}
      - until: {events: {reason: RebootObserved}}
      - until: {pods.running: 1}
      - wait: 3m
      - expect: {phase.reboot.nodes.launched: 0, phase.reboot.nodes.removed: 0}
  - name: reservations
    cloud:
      flavors:
        - from: m6a.large
          offerings:
            - {capacityType: on-demand}
            - {capacityType: reserved, count: 1, zone: us-east-1a, labels: {karpenter.k8s.aws/capacity-reservation-interruptible: "true"}}
            - {capacityType: reserved, count: 1, zone: us-east-1b, labels: {karpenter.k8s.aws/capacity-reservation-type: capacity-block}}
    patch:
      Deployment/web: {spec: {replicas: 2}}
      EC2NodeClass/default: {spec: {capacityReservationSelectorTerms: [{tags: {team: shop}}]}}
      NodePool/default:
        spec: {template: {spec: {requirements: [{key: karpenter.sh/capacity-type, operator: In, values: [reserved, on-demand]}]}}}
    steps:
      - until: {pods.running: 2, nodes.launched.reserved: 2}
      # The provider leaves a block 40 minutes before its end.
      - fault: {type: reservation-ends, zone: us-east-1b, after: 45m}
      - never: {nodes.removed: 1, for: 4m}
      - until: {nodes.removed: 1, log: {matches: capacity block expiration}}
      - fault: {type: interrupt, zone: us-east-1a, capacityType: reserved}
      - until: {log: {matches: capacity_reservation_interrupted}, timeout: 1m}
  - name: class
    karpenter: {settings: {aws-feature-gates: NodeClassCEL=true}}
    cloud: {flavors: [m6a.large, m8i.large]}
    patch:
      EC2NodeClass/default:
        spec:
          cpuOptions: {nestedVirtualization: enabled}
          kubelet: {maxPods: "min(20, max_pods)", kubeReserved: {memory: "11 * max_pods + 255"}}
      Deployment/web: {spec: {template: {spec: {nodeSelector: {karpenter.k8s.aws/instance-tenancy: dedicated}}}}}
    steps: [{until: {pods.running: 1}}]
    expect: {flavor.m8i.large.launched: 1, objects: {of: Node, where: {status.capacity.pods: "20"}}}
