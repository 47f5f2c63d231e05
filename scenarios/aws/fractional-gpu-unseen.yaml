apiVersion: churnlab/v1
kind: Scenario
name: fractional-gpu-unseen
summary: >
  EC2 lists a g6f with no whole GPU. The provider then takes it for an ordinary type, and buys it for a pod that
  wants no GPU.
links:
  - https://github.com/aws/karpenter-provider-aws/issues/8368

karpenter: {version: v1.14.4}
cloud: {provider: aws, catalog: ec2, boot: 10s}
vars: {MEMORY: 1Gi}
setup: [parts/pool.yaml]

steps:
  - apply: parts/web.yaml
  - wait: 1m

symptom: {flavor.m5.4xlarge.launched: 0}

expect: {pods.running: 1}

variants:
  - name: reported
    cloud: {flavors: [g6f.xlarge, m5.4xlarge]}
    expect: {symptom: present}
  - name: whole-gpu
    description: The cheaper type has a whole GPU, so the provider passes it over.
    cloud: {flavors: [g4dn.xlarge, m5.4xlarge]}
    expect: {symptom: absent}
