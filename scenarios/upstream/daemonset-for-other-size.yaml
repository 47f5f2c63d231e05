apiVersion: churnlab/v1
kind: Scenario
name: daemonset-for-other-size
summary: >
  A DaemonSet that runs on one instance type is charged to all of them, so a pod gets a larger node than it
  needs.
links:
  - https://github.com/kubernetes-sigs/karpenter/issues/715
  - https://github.com/kubernetes-sigs/karpenter/issues/2838
  - https://github.com/kubernetes-sigs/karpenter/pull/2975

karpenter: {version: v1.13.0}
cloud: {catalog: parts/sizes.yaml, boot: 5s}
setup:
  - parts/main-pool.yaml
  - parts/agent.yaml
  # The fix needs some DaemonSet on every size, as real clusters have. Without one, v1.14.0 still buys
  # a medium node in some runs: `addDaemonRequests` takes an empty overhead for one not yet set.
  - apiVersion: apps/v1
    kind: DaemonSet
    metadata: {name: proxy}
    spec:
      selector: {matchLabels: {app: proxy}}
      template:
        metadata: {labels: {app: proxy}}
        spec:
          containers: [{name: main, image: "registry.k8s.io/pause:3.10", resources: {requests: {cpu: 100m}}}]
patch:
  DaemonSet/agent: {spec: {template: {spec: {nodeSelector: {node.kubernetes.io/instance-type: large}}}}}

steps:
  - apply: parts/web.yaml
  - until: {pods.running: 1, timeout: 1m}

symptom: {flavor.medium.launched: 1}

expect: {nodes.launched: 1}

variants:
  - name: reported
    description: The pod fits a small node, but not beside an agent that only large nodes get.
    expect: {symptom: present}
  - name: fixed
    description: Overhead is worked out for each instance type.
    karpenter: {version: v1.14.0}
    expect: {symptom: absent, flavor.small.launched: 1}
