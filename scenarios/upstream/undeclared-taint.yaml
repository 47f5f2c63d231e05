apiVersion: churnlab/v1
kind: Scenario
name: undeclared-taint
summary: >
  Nodes join with a short-lived taint that their pool does not declare, and one pod buys several of them.
links:
  - https://github.com/aws/karpenter-provider-aws/issues/6355
  - https://github.com/kubernetes-sigs/karpenter/issues/2934

karpenter: {version: v1.14.1}
vars: {TAINT: example.com/warming}
cloud:
  catalog: parts/sizes.yaml
  boot: 5s
  faults: [{type: taint, taint: "${TAINT}:NoSchedule", lifts: 45s}]
setup: [parts/main-pool.yaml]

steps:
  - apply: parts/web.yaml
  - wait: 75s

symptom: {nodes.launched: "> 1"}

expect: {pods.running: 1}

variants:
  - name: reported
    description: Karpenter takes the taint to be permanent, so each node seems useless.
    expect: {symptom: present, finding: nodes-unused}
  - name: declared
    description: The pool lists the taint under `startupTaints`.
    patch:
      NodePool/main: {spec: {template: {spec: {startupTaints: [{key: "${TAINT}", effect: NoSchedule}]}}}}
    expect: {symptom: absent}
  - name: readiness
    description: The taint is one of the Node Readiness Controller's.
    karpenter: {version: v1.11.0}
    vars: {TAINT: readiness.k8s.io/network}
    expect: {symptom: present, finding: nodes-unused}
  - name: readiness-fixed
    description: Karpenter knows that taints under `readiness.k8s.io/` pass.
    karpenter: {version: v1.13.0}
    vars: {TAINT: readiness.k8s.io/network}
    expect: {symptom: absent}
