apiVersion: churnlab/v1
kind: Scenario
name: buffer-ignores-anti-affinity
summary: >
  A CapacityBuffer holds room for three pods that must not share a node. Its virtual pods lack the template's labels,
  so they do not repel each other, and Karpenter holds one node for all three.
links:
  - https://github.com/kubernetes-sigs/karpenter/issues/3166
  - https://github.com/kubernetes-sigs/karpenter/pull/3174

karpenter: {version: v1.14.0, featureGates: {CapacityBuffer: true}}
cloud: {catalog: parts/sizes.yaml, flavors: [large], boot: 5s}
setup: [parts/main-pool.yaml, parts/web.yaml]
patch:
  Deployment/web:
    spec:
      replicas: 0
      template:
        spec:
          affinity:
            podAntiAffinity:
              requiredDuringSchedulingIgnoredDuringExecution:
                - {topologyKey: kubernetes.io/hostname, labelSelector: {matchLabels: {app: web}}}

steps:
  - apply:
      apiVersion: autoscaling.x-k8s.io/v1beta1
      kind: CapacityBuffer
      metadata: {name: web}
      spec: {replicas: 3, scalableRef: {apiGroup: apps, kind: Deployment, name: web}}
  - wait: 90s

symptom: {nodes.launched: 1}

expect:
  objects: {of: CapacityBuffer, where: {"status.conditions[type=Provisioning].status": "True"}}

variants:
  - name: reported
    description: The buffer reports that its room is there.
    expect: {symptom: present}
  - name: fixed
    description: The virtual pods have the labels, and get a node each.
    karpenter: {version: v1.14.1}
    expect: {symptom: absent, nodes.launched: 3}
