apiVersion: churnlab/v1
kind: Scenario
name: daemonset-host-port
summary: >
  A pod wants a host port that a DaemonSet holds on every node. Nodes are launched for it without end.
links:
  - https://github.com/kubernetes-sigs/karpenter/issues/2083
  - https://github.com/kubernetes-sigs/karpenter/pull/2102

karpenter: {version: v1.2.0}
cloud: {catalog: parts/sizes.yaml, boot: 5s}
setup: [parts/main-pool.yaml, parts/agent.yaml]
patch:
  DaemonSet/agent: &port
    spec: {template: {spec: {containers: [{name: main, ports: [{containerPort: 80, hostPort: 8080}]}]}}}
  Deployment/web: *port

steps:
  - apply: parts/web.yaml
  - wait: 1m

symptom: {nodes.launched: "> 2"}

variants:
  - name: reported
    description: Karpenter does not look at the ports of DaemonSets when it plans a node.
    expect: {symptom: present, finding: nodes-unused}
  - name: fixed
    description: Karpenter launches nothing, and says why.
    karpenter: {version: v1.5.5}
    expect:
      symptom: absent
      nodeclaims.created: 0
      events: {reason: FailedScheduling, kind: Pod, message: host port}
