apiVersion: churnlab/v1
kind: Scenario
name: stays
summary: Cheaper nodes would hold the pods, and a rule about another pool or another node is in the way.
karpenter: {version: v1.14.1}
cloud: {catalog: ec2, flavors: [c6i.large, c6i.2xlarge], boot: 5s}
setup:
  - apiVersion: karpenter.sh/v1
    kind: NodePool
    metadata: {name: small}
    spec:
      template:
        spec:
          requirements:
            - &on-demand {key: karpenter.sh/capacity-type, operator: In, values: [on-demand]}
            - {key: node.kubernetes.io/instance-type, operator: In, values: [c6i.large]}
  - apiVersion: karpenter.sh/v1
    kind: NodePool
    metadata: {name: big}
    spec:
      template:
        spec:
          requirements: [*on-demand, {key: node.kubernetes.io/instance-type, operator: In, values: [c6i.2xlarge]}]
  - apiVersion: apps/v1
    kind: Deployment
    metadata: {name: shop}
    spec:
      replicas: 7
      selector: {matchLabels: {app: shop}}
      template:
        metadata: {labels: {app: shop}}
        spec: {containers: [{name: main, image: pause, resources: {requests: {cpu: 1}}}]}
steps: [{wait: 7m}]
variants:
  - name: pool-order
    expect: {nodes.live: 7, finding: {kind: node-not-consolidated, message: The cheaper node is in NodePool/big}}
  - name: big-first
    patch: {NodePool/big: {spec: {weight: 10}}}
    expect: {nodes.live: 1, finding: {kind: node-not-consolidated, count: 0}}
  - name: receiver-waits
    layout: &both [{pool: big, flavor: c6i.2xlarge, pods: {Deployment/shop: 6}}, {pool: small, flavor: c6i.large, pods: {Deployment/shop: 1}}]
    patch: {NodePool/big: {spec: {disruption: {consolidateAfter: 1h}}}}
    expect: {nodes.removed: 0, finding: {kind: node-not-consolidated, message: takes none from consolidation}}
  - name: receiver-is-ready
    layout: *both
    patch: {NodePool/big: {spec: {disruption: {consolidateAfter: 1m}}}}
    expect: {nodes.removed: 1, finding: {kind: node-not-consolidated, count: 0}}
  - name: first-term
    patch:
      Deployment/shop:
        spec:
          replicas: 1
          template:
            spec:
              affinity:
                nodeAffinity:
                  requiredDuringSchedulingIgnoredDuringExecution:
                    nodeSelectorTerms:
                      - matchExpressions: [{key: node.kubernetes.io/instance-type, operator: In, values: [c6i.2xlarge]}]
                      - matchExpressions: [{key: node.kubernetes.io/instance-type, operator: In, values: [c6i.large]}]
    expect: {nodes.removed: 0, finding: {kind: node-not-consolidated, message: the first term of its required node affinity}}
  - name: soft-taint
    patch:
      Deployment/shop: {spec: {replicas: 1}}
      NodePool/small: {spec: {template: {spec: {taints: [{key: spare, effect: PreferNoSchedule}]}}}}
    expect: {nodes.removed: 0, finding: {kind: node-not-consolidated, message: "`PreferNoSchedule` taint `spare`"}}
