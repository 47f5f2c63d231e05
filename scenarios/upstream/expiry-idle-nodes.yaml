apiVersion: churnlab/v1
kind: Scenario
name: expiry-idle-nodes
summary: >
  An expired node holds a pod that cannot be evicted. A replacement is launched, stands idle, expires and is
  replaced in turn.
links:
  - https://github.com/kubernetes-sigs/karpenter/issues/1842
  - https://github.com/kubernetes-sigs/karpenter/pull/2033

karpenter: {version: v1.2.0}
cloud: {catalog: parts/sizes.yaml, boot: 5s}
setup: [parts/main-pool.yaml]
patch:
  NodePool/main: {spec: {template: {spec: {expireAfter: 2m}}}}

steps:
  - apply: parts/web.yaml
  - wait: 5m

symptom: {nodes.wasted: ">= 2"}

expect: {pods.running: 1, pods.evicted: 0}

variants:
  - name: do-not-disrupt
    description: The pod has the `karpenter.sh/do-not-disrupt` annotation.
    patch: &annotated
      Deployment/web: {spec: {template: {metadata: {annotations: {karpenter.sh/do-not-disrupt: "true"}}}}}
    expect: {symptom: present}
  - name: do-not-disrupt-fixed
    description: Karpenter launches nothing for a pod that cannot move.
    karpenter: {version: v1.5.5}
    patch: *annotated
    expect: {symptom: absent, nodes.launched: 1}
  - name: max-unavailable
    description: The pod's disruption budget has a `maxUnavailable` of 0.
    setup: [parts/web-budget.yaml]
    patch: &closed
      PodDisruptionBudget/web: {spec: {maxUnavailable: 0}}
    expect: {symptom: present}
  - name: max-unavailable-fixed
    description: The fix covers such a budget too.
    karpenter: {version: v1.5.5}
    setup: [parts/web-budget.yaml]
    patch: *closed
    expect: {symptom: absent, nodes.launched: 1}
  - name: min-available
    description: A `minAvailable` of 1 blocks a single replica just as well, and the fix does not cover it.
    karpenter: {version: v1.14.1}
    setup: [parts/web-budget.yaml]
    patch:
      PodDisruptionBudget/web: {spec: {maxUnavailable: null, minAvailable: 1}}
    expect: {symptom: present}
  - name: max-unavailable-same-release
    description: On that release too, the same budget does no harm when it is written as a `maxUnavailable`.
    karpenter: {version: v1.14.1}
    setup: [parts/web-budget.yaml]
    patch: *closed
    expect: {symptom: absent, nodes.launched: 1}
