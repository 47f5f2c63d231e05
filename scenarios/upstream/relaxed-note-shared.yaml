apiVersion: churnlab/v1
kind: Scenario
name: relaxed-note-shared
summary: >
  One pass makes two claims in a pool, and relaxes `minValues` for only one. The claims share their annotations, so
  both say the same about whether it was relaxed.
links:
  - https://github.com/kubernetes-sigs/karpenter/issues/3469

# The thread was not read. Upstream's property tests in v1.16.0 name the issue, and the case is a reconstruction.
karpenter: {version: v1.14.1, settings: {min-values-policy: BestEffort, batch-idle-duration: 5s}}
cloud: {catalog: parts/sizes.yaml, boot: 5s}
setup: [parts/main-pool.yaml]
patch:
  NodePool/main:
    spec: {template: {spec: {requirements: [{key: node.kubernetes.io/instance-type, operator: Exists, minValues: 2}]}}}
  # Two types are left to the one pod, and only the large type holds the other.
  Deployment/web:
    spec:
      template:
        spec:
          affinity:
            nodeAffinity:
              requiredDuringSchedulingIgnoredDuringExecution:
                nodeSelectorTerms:
                  - matchExpressions: [{key: node.kubernetes.io/instance-type, operator: NotIn, values: [large]}]
  Deployment/api: {spec: {template: {spec: {containers: [{name: main, resources: {requests: {cpu: 7}}}]}}}}

steps:
  - apply: [parts/web.yaml, parts/api.yaml]
  - until: {pods.running: 2, timeout: 2m}

symptom:
  objects: {of: NodeClaim, where: {"metadata.annotations[karpenter.sh/nodeclaim-min-values-relaxed]": "true"}, count: "!= 1"}

expect: {flavor.small.launched: 1, flavor.large.launched: 1}

variants:
  - name: reported
    description: The pods arrive together.
    expect: {symptom: present}
  - name: one-by-one
    description: Each pod has a pass of its own.
    steps:
      - apply: parts/web.yaml
      - until: {pods.running: 1, timeout: 2m}
      - apply: parts/api.yaml
      - until: {pods.running: 2, timeout: 2m}
    expect: {symptom: absent}
