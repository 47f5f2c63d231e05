apiVersion: churnlab/v1
kind: Scenario
name: overlapping-budgets
summary: >
  Karpenter disrupts a node whose pod has two disruption budgets. Kubernetes refuses to evict such a pod, so
  the drain never ends.
links:
  - https://github.com/kubernetes-sigs/karpenter/issues/2361
  - https://github.com/kubernetes-sigs/karpenter/pull/2379

karpenter: {version: v1.5.5}
cloud: {catalog: parts/sizes.yaml, boot: 5s}
setup: [parts/main-pool.yaml]

steps:
  - apply: parts/web.yaml
  - until: {pods.running: 1, timeout: 1m}
  # Kubernetes updates only one of a pod's budgets when the pod turns Ready. Were they made
  # earlier, the other would go on allowing nothing, and that alone would keep Karpenter away.
  - apply:
      - parts/web-budget.yaml
      - apiVersion: policy/v1
        kind: PodDisruptionBudget
        metadata: {name: web-again}
        spec: {maxUnavailable: 1, selector: {matchLabels: {app: web}}}
  - until:
      objects: {of: PodDisruptionBudget, where: {status.disruptionsAllowed: 1}, count: 2}
      timeout: 1m
  # A new label makes the node drift.
  - patch: {NodePool/main: {spec: {template: {metadata: {labels: {generation: second}}}}}}
  # Karpenter says at most every two minutes why a node is blocked, and may just have said that it is nominated.
  # A drain counts as blocked after three.
  - wait: 4m

symptom:
  nodes.live: 2
  log: {matches: more than one PodDisruptionBudget, count: "> 2"}

expect: {pods.running: 1, pods.evicted: 0}

variants:
  - name: reported
    description: Each budget allows the eviction, so a replacement is launched and the drain begins.
    expect: {symptom: present, finding: drain-blocked}
  - name: fixed
    description: Karpenter leaves the node alone, and says why.
    karpenter: {version: v1.8.2}
    expect:
      symptom: absent
      nodes.launched: 1
      events: {reason: DisruptionBlocked, message: multiple PDBs}
