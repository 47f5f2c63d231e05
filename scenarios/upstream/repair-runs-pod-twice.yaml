apiVersion: churnlab/v1
kind: Scenario
name: repair-runs-pod-twice
summary: >
  Node repair deletes the pods of a silent node with no grace period. A StatefulSet's pod then starts on a new node
  while the old instance, and perhaps the old pod, still runs.
links:
  - https://github.com/kubernetes-sigs/karpenter/issues/3032
  - https://github.com/kubernetes-sigs/karpenter/pull/3038

karpenter: {version: v1.11.0, featureGates: {NodeRepair: true}}
cloud: {catalog: parts/sizes.yaml, flavors: [small], boot: 5s}
setup: [parts/main-pool.yaml, parts/db.yaml]
# An attached volume would hold the second pod back.
# Without the toleration, Kubernetes would delete the pod before the repair.
patch:
  StatefulSet/db:
    spec:
      volumeClaimTemplates: null
      template: {spec: {tolerations: [{key: node.kubernetes.io/unreachable, operator: Exists, effect: NoExecute}]}}
layout:
  - {pool: main, flavor: small, pods: {StatefulSet/db: 1}}

steps:
  - fault: {type: slow-delete, delay: 5m}
  - fault: {type: not-ready, status: Unknown}
  - until: {objects: {of: Node, where: {"spec.taints[key=karpenter.sh/disrupted].effect": NoSchedule}}, timeout: 15m}
  - wait: 2m

symptom:
  nodes.removed: 0
  objects: {of: Pod/db-0, where: {"status.conditions[type=Ready].status": "True"}}

expect: {finding: workload-outage}

variants:
  - name: reported
    description: The node's deadline is the moment of the repair, so the grace period that is left is zero.
    expect: {symptom: present, nodes.live: 2}
  - name: fixed
    description: The pod gets at least a second, so its object stays until the instance has gone.
    karpenter: {version: v1.13.0}
    expect:
      symptom: absent
      nodes.removed: 0
      objects: {of: Pod/db-0, where: {metadata.deletionGracePeriodSeconds: 1}}
