apiVersion: churnlab/v1
kind: Scenario
name: image-lacks-architecture
summary: >
  The class has an image for amd64 alone, and the pool allows arm64. The provider offers arm64 types all the
  same, and their claims cannot launch.
links:
  - https://github.com/aws/karpenter-provider-aws/issues/7893

karpenter: {version: v1.14.4}
cloud: {provider: aws, catalog: ec2, flavors: [m6a.large, m6g.large], boot: 10s}
vars: {MEMORY: 1Gi}
setup: [parts/pool.yaml]
patch:
  Deployment/web: {spec: {template: {spec: {nodeSelector: {kubernetes.io/arch: arm64}}}}}

steps:
  - apply: parts/web.yaml
  - wait: 1m

symptom:
  nodeclaims.created: ">= 1"
  nodes.launched: 0
  log: {matches: no instance types satisfy requirements of amis}

variants:
  - name: reported
    patch:
      EC2NodeClass/main: {spec: {amiFamily: AL2023, amiSelectorTerms: [{name: golden-x86_64}]}}
    expect: {symptom: present}
  - name: alias
    description: An alias selects an image for each architecture.
    expect: {symptom: absent, pods.running: 1}
