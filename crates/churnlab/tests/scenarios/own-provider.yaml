apiVersion: churnlab/v1
kind: Scenario
name: own-provider
summary: Each call of the cloud's client, and each decision that is the example provider's own.

cloud:
  catalog: ovh
  flavors: [c3-4, b3-8]

setup:
  - {apiVersion: example.churnlab.io/v1, kind: ExampleNodeClass, metadata: {name: default}, spec: {image: linux-1}}
  # The lab adds a class for this pool.
  - apiVersion: karpenter.sh/v1
    kind: NodePool
    metadata: {name: idle}
    spec:
      limits: {cpu: 0}
      template: {spec: {requirements: [], nodeClassRef: {group: karpenter.k8s.aws, kind: EC2NodeClass, name: foreign}}}
  - apiVersion: karpenter.sh/v1
    kind: NodePool
    metadata: {name: workers}
    spec:
      template:
        spec:
          requirements: []
          startupTaints: [{key: example.com/booting, effect: NoSchedule}]
      disruption: {consolidationPolicy: WhenEmpty, consolidateAfter: 30s}
  - apiVersion: apps/v1
    kind: Deployment
    metadata: {name: web}
    spec:
      replicas: 1
      selector: {matchLabels: {app: web}}
      template:
        metadata: {labels: {app: web}}
        spec:
          containers: [{name: web, image: pause, resources: {requests: {cpu: 1}}}]

layout: [{pool: workers, flavor: c3-4, pods: {Deployment/web: 1}}]

variants:
  - name: faults
    steps:
      # It drains the node within the notice, and remembers that the cheaper flavor is sold out.
      - fault: {type: insufficient-capacity, flavor: c3-4, for: 1m}
      - fault: {type: interrupt, notice: 5m}
      - until: {flavor.b3-8.launched: 1, pods.running: 1, nodes.live: 1, nodes.removed.interrupted: 1, timeout: 3m}
      # A new image drifts the node, and its token keeps a restart from buying a second replacement.
      - phase: drift
      - patch: {ExampleNodeClass/default: {spec: {image: linux-2}}}
      - restart: {midLaunch: true}
      - until: {objects: {of: NodeClaim, where: {status.imageID: linux-2}, count: 1}, nodes.live: 1, pods.running: 1}
      - expect: {phase.drift.nodes.launched: 1, objects: {of: ExampleNodeClass, count: 2}}
      - fault: {type: catalog-error, for: 20s}
      - scale: {Deployment/web: 0}
      - until: {nodes.live: 0, log: {matches: "injected fault: no catalog"}}
