apiVersion: churnlab/v1
kind: Scenario
name: interruption-outage
summary: >
  The cloud gives two minutes' notice for a node that holds every replica. Karpenter evicts them all at once,
  and none runs until the new node has booted.
links:
  - https://github.com/kubernetes-sigs/karpenter/issues/1674
  - https://github.com/aws/karpenter-provider-aws/issues/4689

karpenter: {version: v1.14.1}
cloud: {catalog: parts/sizes.yaml, boot: 45s}
setup: [parts/main-pool.yaml, parts/web.yaml]
patch:
  Deployment/web: {spec: {replicas: 2}}
layout:
  - {pool: main, flavor: medium, pods: {Deployment/web: 2}}

steps:
  - phase: booting
  - fault: interrupt
  - wait: 30s
  - phase: after
  - wait: 2m

symptom: {phase.booting.pods.running: 0}

expect: {pods.running: 2, nodes.removed.interrupted: 1}

variants:
  - name: reported
    description: Nothing holds the evictions back.
    expect: {symptom: present, finding: workload-outage}
  - name: budget
    description: A disruption budget keeps one replica running until the other has moved.
    setup: [parts/web-budget.yaml]
    expect: {symptom: absent}
