apiVersion: churnlab/v1
kind: Scenario
name: short-loop
summary: >-
  A pod fits the advertised node and not the real one, so nodes are launched
  until the figures are true.
karpenter:
  version: latest
cloud:
  provider: lab
  pick: cheapest
  boot: 20s
  bootJitter: 0s
  ready: 2s
  idempotent: true
pods:
  startup: 2s
  run: forever
  fails: false
  shutdown: 0s
setup:
- apiVersion: karpenter.sh/v1
  kind: NodePool
  metadata:
    name: workers
  spec:
    disruption:
      consolidationPolicy: WhenEmpty
      consolidateAfter: 10s
    template:
      spec:
        requirements: []
        nodeClassRef:
          group: karpenter.kwok.sh
          kind: KWOKNodeClass
          name: default
steps:
- apply:
  - apiVersion: v1
    kind: Pod
    metadata:
      name: worker
      namespace: default
    spec:
      containers:
      - name: task
        image: registry.k8s.io/pause:3.10
        resources:
          requests:
            memory: 3Gi
- wait: 2m
symptom:
  nodes.wasted: ">= 3"
variants:
- name: loop
  cloud:
    advertise: listed
    flavors:
    - name: small
      capacity:
        cpu: "2"
        memory: 4Gi
        pods: "110"
      allocatable:
        memory: 2Gi
      advertised:
        capacity:
          cpu: "2"
          memory: 4Gi
          pods: "110"
        allocatable:
          cpu: "2"
          memory: 4Gi
          pods: "110"
      offerings:
      - zone: zone-a
        capacityType: on-demand
        price: 0.05
      labels:
        kubernetes.io/arch: amd64
        kubernetes.io/os: linux
    - name: large
      capacity:
        cpu: "2"
        memory: 8Gi
        pods: "110"
      offerings:
      - zone: zone-a
        capacityType: on-demand
        price: 0.1
      labels:
        kubernetes.io/arch: amd64
        kubernetes.io/os: linux
  expect:
    symptom: present
- name: cured
  description: Karpenter is told the true allocatable.
  cloud:
    advertise: actual
    flavors:
    - name: small
      capacity:
        cpu: "2"
        memory: 4Gi
        pods: "110"
      allocatable:
        memory: 2Gi
      offerings:
      - zone: zone-a
        capacityType: on-demand
        price: 0.05
      labels:
        kubernetes.io/arch: amd64
        kubernetes.io/os: linux
    - name: large
      capacity:
        cpu: "2"
        memory: 8Gi
        pods: "110"
      offerings:
      - zone: zone-a
        capacityType: on-demand
        price: 0.1
      labels:
        kubernetes.io/arch: amd64
        kubernetes.io/os: linux
  expect:
    symptom: absent
    nodes.launched: < variants.loop
