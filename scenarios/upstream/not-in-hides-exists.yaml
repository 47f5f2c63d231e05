apiVersion: churnlab/v1
kind: Scenario
name: not-in-hides-exists
summary: >
  A pod needs a GPU label to exist, with any value but one. Karpenter keeps only the exclusion, and buys a type
  without the label, on which the pod cannot run.
links:
  - https://github.com/kubernetes-sigs/karpenter/issues/3425

# The thread was not read. Upstream's property tests in v1.16.0 name the issue, and the case is a reconstruction.
karpenter: {version: v1.14.1}
cloud:
  catalog: parts/sizes.yaml
  flavors: [small, {from: large, labels: {example.com/gpu: new}}]
  boot: 5s
setup: [parts/main-pool.yaml]
patch:
  Deployment/web:
    spec:
      template:
        spec:
          affinity:
            nodeAffinity:
              requiredDuringSchedulingIgnoredDuringExecution:
                nodeSelectorTerms:
                  - matchExpressions:
                      - {key: example.com/gpu, operator: Exists}
                      - {key: example.com/gpu, operator: NotIn, values: [old]}

steps:
  - apply: parts/web.yaml
  - wait: 3m

symptom: {flavor.small.launched: ">= 1", pods.pending: 1}

variants:
  - name: reported
    description: The cheapest type does not have the label.
    expect: {symptom: present, finding: [pod-unschedulable, {kind: node-not-accepted, cause: labels}]}
  - name: exists-alone
    description: The pod excludes no value, and gets the type with the label.
    patch:
      Deployment/web:
        spec:
          template:
            spec:
              affinity:
                nodeAffinity:
                  requiredDuringSchedulingIgnoredDuringExecution:
                    nodeSelectorTerms: [{matchExpressions: [{key: example.com/gpu, operator: Exists}]}]
    expect: {symptom: absent, flavor.large.launched: 1, pods.running: 1}
