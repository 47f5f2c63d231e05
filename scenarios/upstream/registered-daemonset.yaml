apiVersion: churnlab/v1
kind: Scenario
name: registered-daemonset
summary: >
  A DaemonSet that selects `karpenter.sh/registered` is left out when a node is sized. It then takes the room
  of the pod that the node was for, and launches repeat.
links:
  - https://github.com/kubernetes-sigs/karpenter/issues/2116
  - https://github.com/kubernetes-sigs/karpenter/issues/919
  - https://github.com/kubernetes-sigs/karpenter/pull/2161

karpenter: {version: v1.13.0}
cloud: {catalog: parts/sizes.yaml, boot: 5s}
setup: [parts/main-pool.yaml, parts/agent.yaml]
patch:
  DaemonSet/agent: {spec: {template: {spec: {nodeSelector: {karpenter.sh/registered: "true"}}}}}

steps:
  - apply: parts/web.yaml
  - wait: 1m

symptom: {nodes.launched: "> 2"}

variants:
  - name: reported
    description: Each claim is sized for the 1500m pod alone, and gets a small node.
    expect: {symptom: present, flavor.medium.launched: 0, finding: daemonset-overhead-missed}
  - name: fixed
    description: The claim counts the DaemonSet too, and gets a medium node.
    karpenter: {version: v1.14.0}
    expect: {symptom: absent, nodes.launched: 1, flavor.medium.launched: 1, pods.running: 1}
