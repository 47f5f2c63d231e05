apiVersion: churnlab/v1
kind: Scenario
name: second-image-drifts
summary: >
  A second image is added to a class's selectors. The provider keeps only the newest, and replaces the nodes of
  the first, which is still selected.
links:
  - https://github.com/aws/karpenter-provider-aws/issues/8055

karpenter: {version: v1.14.4}
cloud: {provider: aws, catalog: ec2, flavors: [m5.large], boot: 10s}
vars: {MEMORY: 1Gi}
setup: [parts/pool.yaml]
patch:
  EC2NodeClass/main:
    spec: {amiFamily: AL2023, amiSelectorTerms: [{id: ami-0aaaaaaaaaaaaaaaa}]}

steps:
  - apply: parts/web.yaml
  - until: {pods.running: 1}
  - patch: {EC2NodeClass/main: {spec: {amiSelectorTerms: [{id: ami-0aaaaaaaaaaaaaaaa}, {id: "${SECOND}"}]}}}
  - wait: 7m

symptom: {nodes.removed.drifted: 1}

expect: {pods.running: 1}

variants:
  - name: reported
    vars: {SECOND: ami-0bbbbbbbbbbbbbbbb}
    expect: {symptom: present}
  - name: same-image
    description: The second selector names the same image.
    vars: {SECOND: ami-0aaaaaaaaaaaaaaaa}
    expect: {symptom: absent, nodes.launched: 1}
