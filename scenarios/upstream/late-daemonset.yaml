apiVersion: churnlab/v1
kind: Scenario
name: late-daemonset
summary: >
  A DaemonSet is added to a cluster whose node is full. Karpenter makes no room, and its pod stays Pending.
links:
  - https://github.com/aws/karpenter-provider-aws/issues/1649

karpenter: {version: v1.14.1}
cloud: {catalog: parts/sizes.yaml, boot: 5s}
setup: [parts/main-pool.yaml]
patch:
  NodePool/main: {spec: {disruption: {consolidationPolicy: WhenEmptyOrUnderutilized, consolidateAfter: 0s}}}

steps:
  - apply: parts/web.yaml
  - until: {pods.running: 1, timeout: 1m}
  - apply: parts/agent.yaml
  - wait: 3m

symptom:
  objects: {of: Pod, where: {metadata.labels.app: agent, status.phase: Pending}}

expect: {pods.running: 1}

variants:
  - name: reported
    description: The DaemonSet has no priority over the workload.
    patch:
      DaemonSet/agent: {spec: {template: {spec: {priorityClassName: null}}}}
    expect: {symptom: present, nodes.launched: 1, finding: pod-unschedulable}
  - name: high-priority
    description: It preempts the workload, which then gets a node with room for both.
    expect: {symptom: absent, pods.preempted: 1, flavor.medium.launched: 1}
