apiVersion: churnlab/v1
kind: Scenario
name: two-affinities-useless-node
summary: >
  A pod has two required affinity terms, for the pods of two workloads. The scheduler counts only a pod that matches both
  terms, and Karpenter counts each term by itself. So it buys a node on which the pod cannot run, and keeps planning it there.
links:
  - https://github.com/kubernetes/kubernetes/issues/130784

# The link is about the scheduler's rule. Karpenter makes a topology group for each term in `newForAffinities`, in
# pkg/controllers/provisioning/scheduling/topology.go.
karpenter: {version: v1.16.0}
cloud: {catalog: ../upstream/parts/sizes.yaml, flavors: [small], boot: 5s}
setup: [../upstream/parts/main-pool.yaml]

steps:
  - apply:
      - {apiVersion: v1, kind: Pod, metadata: {name: db, labels: {app: db}}, spec: &small {containers: [{name: main, image: pause, resources: {requests: {cpu: 500m}}}]}}
      - {apiVersion: v1, kind: Pod, metadata: {name: cache, labels: {app: cache}}, spec: *small}
  - until: {pods.running: 2}
  - apply:
      apiVersion: v1
      kind: Pod
      metadata: {name: web}
      spec:
        containers: [{name: main, image: pause, resources: {requests: {cpu: 1500m}}}]
        affinity:
          podAffinity:
            requiredDuringSchedulingIgnoredDuringExecution:
              - &db {topologyKey: topology.kubernetes.io/zone, labelSelector: {matchLabels: {app: db}}}
              - {topologyKey: topology.kubernetes.io/zone, labelSelector: {matchLabels: {app: cache}}}
  - wait: 3m

symptom: {nodes.wasted: 1, pods.pending: 1}

variants:
  - name: two-workloads
    expect: {symptom: present, finding: [pod-unschedulable, {kind: node-not-accepted, cause: affinity}]}
  - name: one-workload
    description: With one of the terms, the node is used.
    patch:
      Pod/web: {spec: {affinity: {podAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [*db]}}}}
    expect: {symptom: absent, nodes.launched: 2, pods.running: 3}
