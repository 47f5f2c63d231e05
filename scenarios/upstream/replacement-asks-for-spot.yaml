apiVersion: churnlab/v1
kind: Scenario
name: replacement-asks-for-spot
summary: >
  A pool names no capacity type, and the cloud sells no spot. Consolidation demands spot of the cheaper replacement,
  so its launch is refused again and again, and the large node stays.
links:
  - https://github.com/kubernetes-sigs/karpenter/issues/2638

karpenter: {version: v1.15.2}
cloud: {catalog: parts/sizes.yaml, boot: 5s}
setup: [parts/main-pool.yaml, parts/web.yaml]
patch:
  NodePool/main: {spec: {disruption: {consolidationPolicy: WhenEmptyOrUnderutilized, consolidateAfter: 30s}}}
  Deployment/web: {spec: {replicas: 4}}

steps:
  - until: {pods.running: 4}
  - scale: {Deployment/web: 1}
  - wait: 10m

symptom: {finding: launches-refused}

variants:
  - name: reported
    description: The pool has no requirements.
    patch:
      NodePool/main: {spec: {template: {spec: {requirements: []}}}}
    expect: {symptom: present, nodes.launched: 1, nodes.removed: 0, finding: launches-refused}
  - name: on-demand
    description: The pool requires on-demand nodes.
    expect: {symptom: absent, flavor.small.launched: 1, nodes.live: 1, pods.running: 1}
