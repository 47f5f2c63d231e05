apiVersion: churnlab/v1
kind: Scenario
name: "starter"
summary: A pod that fits the advertised node and not the real one keeps Karpenter launching.

karpenter: {version: latest}

cloud:
  boot: 30s
  flavors:
    - name: small
      price: 0.05
      capacity: {cpu: 2, memory: 4Gi}
      allocatable: {cpu: 1900m, memory: 2Gi}
      advertised: {allocatable: {memory: 4Gi}}  # what Karpenter is told
    - name: large
      price: 0.10
      capacity: {cpu: 4, memory: 8Gi}
      allocatable: {cpu: 3900m, memory: 6Gi}

vars:  # override with --set POD_MEMORY=1Gi
  POD_MEMORY: 3Gi

setup:  # objects, or paths of manifest files and folders
  - apiVersion: karpenter.sh/v1
    kind: NodePool
    metadata: {name: workers}
    spec:
      template:
        spec:
          requirements:
            - {key: karpenter.sh/capacity-type, operator: In, values: [on-demand]}

steps:
  - apply:
      apiVersion: apps/v1
      kind: Deployment
      metadata: {name: app}
      spec:
        selector:
          matchLabels: {app: app}
        template:
          metadata:
            labels: {app: app}
          spec:
            containers:
              - name: app
                image: registry.k8s.io/pause:3.10
                resources:
                  requests: {cpu: 500m, memory: "${POD_MEMORY}"}
  - wait: 5m

symptom: {nodes.wasted: ">= 3"}

variants:
  - name: baseline
    expect: {symptom: present, pods.running: 0}
  - name: patched
    description: Make the provider report the true allocatable memory.
    cloud: {advertise: actual}
    expect: {symptom: absent, pods.running: 1, nodes.launched: "< variants.baseline"}
