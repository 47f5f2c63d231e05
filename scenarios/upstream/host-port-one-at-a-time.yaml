apiVersion: churnlab/v1
kind: Scenario
name: host-port-one-at-a-time
summary: >
  Pods that share a host port need a node each, but get only one node per scheduling pass.
links:
  - https://github.com/kubernetes-sigs/karpenter/pull/3022

karpenter: {version: v1.11.0}
cloud: {catalog: parts/sizes.yaml, boot: 5s}
setup: [parts/main-pool.yaml]
patch:
  Deployment/web:
    spec:
      replicas: 6
      template: {spec: {containers: [{name: main, ports: [{containerPort: 80, hostPort: 8080}]}]}}

steps:
  - apply: parts/web.yaml
  - until: {pods.running: 6, timeout: 3m}

symptom:
  # One line per pass that planned a node.
  log: {matches: computed new nodeclaim, count: 6}
  events: {reason: FailedScheduling, kind: Pod, message: host port}

expect: {nodes.launched: 6}

variants:
  - name: reported
    description: All the claims of a pass share one table of used ports.
    expect: {symptom: present}
  - name: fixed
    description: Each claim has its own table, so all six are made at once.
    karpenter: {version: v1.13.0}
    expect: {symptom: absent, log: {matches: computed new nodeclaim, count: 1}}
