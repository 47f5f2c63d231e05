apiVersion: churnlab/v1
kind: Scenario
name: stale-pod-view
summary: >
  A pod lands on an empty node while Karpenter's view of pods lags. Karpenter decides and validates on the same cache,
  and removes the node as empty.
links:
  - https://github.com/kubernetes-sigs/karpenter/issues/2916
  - https://github.com/kubernetes-sigs/karpenter/issues/3185

karpenter: {version: v1.14.1}
cloud: {catalog: parts/sizes.yaml, flavors: [small], boot: 5s}
vars: {LAG: 2m}
setup: [parts/main-pool.yaml, parts/web.yaml]
patch:
  NodePool/main: {spec: {disruption: {consolidateAfter: 1m}}}
  Deployment/web: {spec: {template: {metadata: {annotations: {karpenter.sh/do-not-disrupt: "true"}}}}}

steps:
  - until: {pods.running: 1}
  - wait: 15s
  - scale: {Deployment/web: 0}
  - wait: 10s
  - fault: {type: stale-view, kind: Pod, for: "${LAG}"}
  - scale: {Deployment/web: 1}
  - wait: 3m

symptom: {nodes.removed.empty: 1}

variants:
  - name: reported
    description: The view lags for longer than `consolidateAfter`.
    expect: {symptom: present, finding: [{kind: protection-ignored, cause: taken-for-empty}, workload-outage]}
  - name: short-lag
    description: The view catches up before Karpenter decides.
    vars: {LAG: 20s}
    expect: {symptom: absent, nodes.launched: 1, pods.running: 1}
