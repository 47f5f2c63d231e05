apiVersion: churnlab/v1
kind: Scenario
name: reserved
summary: Karpenter takes a reservation first, and no more of it than there is.

karpenter: {version: v1.14.1}
cloud:
  boot: 5s
  flavors:
    - name: small
      capacity: {cpu: 2, memory: 4Gi}
      offerings:
        - {zone: zone-a, capacityType: on-demand, price: 1, labels: {example.com/zone-id: one}}
        - {zone: zone-b, capacityType: on-demand, price: 2, labels: {example.com/zone-id: two}}
        - {zone: zone-a, capacityType: reserved, price: 0, count: 2, labels: {example.com/zone-id: one}}
setup: [parts/pool.yaml, parts/web.yaml]
patch:
  Deployment/web: {spec: {replicas: 3, template: {spec: {containers: [{name: web, resources: {requests: {cpu: 1500m}}}]}}}}
steps: [{until: {pods.running: 3}}]

variants:
  - name: first-two
    steps:
      - until: {pods.running: 3}
      - expect: {nodes.launched.reserved: 2, nodes.launched.on-demand: 1}
      - delete: {of: NodeClaim, labels: {karpenter.sh/capacity-type: reserved}, count: 1}
      - wait: 2m
      - scale: {Deployment/web: 5}
      - until: {pods.running: 5}
    expect:
      nodeclaims.created: 6
      objects: {of: Node, labels: {karpenter.sh/capacity-type: reserved}, count: 2}

  - name: by-zone-id
    patch: {Deployment/web: {spec: {template: {spec: {nodeSelector: {example.com/zone-id: two}}}}}}
    expect: {objects: {of: Node, labels: {topology.kubernetes.io/zone: zone-b, example.com/zone-id: two}, count: 3}}
