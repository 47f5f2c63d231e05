apiVersion: churnlab/v1
kind: Scenario
name: soft-eviction-subtracted
summary: >
  The provider takes the soft eviction threshold off the allocatable memory, which the kubelet does not. A pod
  that fits a small node gets one of twice the size.
links:
  - https://github.com/aws/karpenter-provider-aws/issues/8407

karpenter: {version: v1.6.2}
cloud: {provider: aws, catalog: ec2, flavors: [m5.large, m5.xlarge], boot: 10s}
vars: {MEMORY: 6200Mi}
setup: [parts/pool.yaml]
patch:
  EC2NodeClass/main:
    spec:
      kubelet:
        evictionHard: {memory.available: 500Mi}
        evictionSoft: {memory.available: 1Gi}
        evictionSoftGracePeriod: {memory.available: 1m}

steps:
  - apply: parts/web.yaml
  - wait: 1m

symptom: {flavor.m5.xlarge.launched: 1}

expect: {pods.running: 1, nodes.launched: 1}

variants:
  - name: reported
    expect: {symptom: present}
  - name: fixed
    description: Run a release that has the fix.
    karpenter: {version: v1.14.4}
    expect: {symptom: absent}
