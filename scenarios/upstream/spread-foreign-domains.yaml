apiVersion: churnlab/v1
kind: Scenario
name: spread-foreign-domains
summary: >
  A topology spread counts the domains of a pool that its pods cannot use, so all but one stay Pending.
links:
  - https://github.com/kubernetes-sigs/karpenter/issues/2623
  - https://github.com/kubernetes-sigs/karpenter/issues/2227
  - https://github.com/kubernetes-sigs/karpenter/pull/2957

# v1.11.0 has a fix, which was then reverted.
karpenter: {version: v1.14.1}
cloud: {catalog: parts/sizes.yaml, flavors: [small], boot: 5s}
setup: [parts/main-pool.yaml, parts/spare-pool.yaml]
patch:
  NodePool/main:
    spec:
      template:
        metadata: {labels: {team: web}}
        spec: {requirements: [{key: example.com/slice, operator: In, values: ["1"]}]}
  NodePool/spare:
    spec:
      template:
        metadata: {labels: {team: other}}
        spec: {requirements: [{key: example.com/slice, operator: In, values: ["2", "3"]}]}
  Deployment/web:
    spec:
      replicas: 3
      template:
        spec:
          nodeSelector: {team: web}
          topologySpreadConstraints:
            - topologyKey: example.com/slice
              maxSkew: 1
              whenUnsatisfiable: DoNotSchedule
              nodeAffinityPolicy: Honor
              labelSelector: {matchLabels: {app: web}}

steps:
  - apply: parts/web.yaml
  - wait: 5m30s

symptom: {pods.running: 1, pods.pending: 2}

variants:
  - name: reported
    description: The pods select the pool of slice 1, yet slices 2 and 3 count as empty domains.
    expect: {symptom: present, nodes.launched: 1, finding: [pod-unschedulable, {kind: pod-stranded, cause: refused}]}
  - name: no-foreign-pool
    description: Without the other team's pool, slice 1 is the only domain.
    omit: [NodePool/spare]
    expect: {symptom: absent, pods.running: 3}
