apiVersion: churnlab/v1
kind: Scenario
name: threshold-in-user-data
summary: >
  Bottlerocket's user data raises the eviction threshold. The provider passes that on without reading it, and
  keeps launching a type that the pod does not fit.
links:
  - https://github.com/aws/karpenter-provider-aws/issues/5104

karpenter: {version: v1.14.4}
cloud: {provider: aws, catalog: ec2, flavors: [m5.xlarge, m5.2xlarge], boot: 10s}
vars: {MEMORY: 13900Mi}
setup: [parts/pool.yaml]
patch:
  EC2NodeClass/main: {spec: {amiSelectorTerms: [{alias: bottlerocket@latest}]}}

steps:
  - apply: parts/web.yaml
  - wait: 5m

symptom: {flavor.m5.xlarge.launched: ">= 3", pods.running: 0}

variants:
  - name: reported
    patch:
      EC2NodeClass/main:
        spec:
          userData: |
            [settings.kubernetes.eviction-hard]
            "memory.available" = "10%"
    expect: {symptom: present, finding: [allocatable-overestimated, never-settles]}
  - name: in-the-kubelet-block
    description: State the threshold under `spec.kubelet`, where the provider reads it.
    patch:
      EC2NodeClass/main: {spec: {kubelet: {evictionHard: {memory.available: 10%}}}}
    expect: {symptom: absent, flavor.m5.2xlarge.launched: 1, pods.running: 1}
