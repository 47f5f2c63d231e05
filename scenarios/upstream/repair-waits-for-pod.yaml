apiVersion: churnlab/v1
kind: Scenario
name: repair-waits-for-pod
summary: >
  Node repair is meant to remove a dead node by force, but it waits out the grace period of a pod that can no
  longer shut down.
links:
  - https://github.com/kubernetes-sigs/karpenter/issues/2042
  - https://github.com/kubernetes-sigs/karpenter/pull/2316

# The report also blames disruption budgets. That part is not reproduced here.
# It is of v1.2, but the kwok provider, whose repair policies the lab uses, has none before v1.5.
karpenter: {version: v1.5.5, featureGates: {NodeRepair: true}}
cloud: {catalog: parts/sizes.yaml, boot: 5s}
setup: [parts/main-pool.yaml, parts/web.yaml]
patch:
  Deployment/web: {spec: {template: {spec: {terminationGracePeriodSeconds: 3600}}}}
layout:
  - {pool: main, flavor: small, pods: {Deployment/web: 1}}

steps:
  - fault: {type: not-ready, status: Unknown}
  # Kubernetes deletes the pod after about six minutes, and the repair begins after about eleven.
  - wait: 15m

symptom:
  nodes.removed: 0
  events: {reason: FailedDraining}

variants:
  - name: reported
    description: The pod is already terminating when the repair begins, so Karpenter leaves it its full hour.
    expect: {symptom: present, finding: drain-blocked}
  - name: short-grace
    description: The pod's grace period is over before the repair begins.
    patch:
      Deployment/web: {spec: {template: {spec: {terminationGracePeriodSeconds: 30}}}}
    expect: {symptom: absent, nodes.removed: 1}
  - name: fixed
    description: Karpenter deletes the pod a second time, with the node's deadline.
    karpenter: {version: v1.14.1}
    expect: {symptom: absent, nodes.removed: 1, pods.running: 1}
