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

symptom: {flavor.medium.launched: ">= 1"}

variants:
  - name: reported
    description: The pod fits a small node, but not beside an agent that only large nodes get.
    expect: {symptom: present, nodes.launched: 1}
  - name: fixed
    description: Overhead is worked out for each instance type.
    karpenter: {version: v1.14.0}
    expect: {symptom: absent, nodes.launched: 1, flavor.small.launched: 1}
  - name: fix-incomplete
    description: >
      With no DaemonSet on every size, the fix fails more often than not: `addDaemonRequests` takes an empty overhead
      for one not yet set. Twelve launches make sure that it shows.
    karpenter: {version: v1.14.0}
    omit: [DaemonSet/proxy]
    steps: &many
      - apply: parts/web.yaml
      - repeat: {times: 12, every: 15s, steps: [{scale: {Deployment/web: "${INDEX}"}}]}
      - wait: 15s
    expect: {symptom: present}
  - name: fixed-many
    description: With one on every size, as real clusters have, it holds for every launch.
    karpenter: {version: v1.14.0}
    steps: *many
    expect: {symptom: absent, flavor.small.launched: 12}
