apiVersion: churnlab/v1
kind: Scenario
name: tag-replaces-nodes
summary: >
  One tag of an EC2NodeClass is changed, and every node is replaced, though a tag could be set on the running
  instances.
links:
  - https://github.com/aws/karpenter-provider-aws/issues/8251

karpenter: {version: v1.14.4}
cloud: {provider: aws, catalog: ec2, flavors: [m5.large], boot: 10s}
vars: {MEMORY: 1Gi}
setup: [parts/pool.yaml]
patch:
  Deployment/web: {spec: {replicas: 3}}
  EC2NodeClass/main: {spec: {tags: {team: shop}}}

symptom: {nodes.removed.drifted: 3}

expect: {pods.running: 3}

variants:
  - name: reported
    steps:
      - apply: parts/web.yaml
      - until: {pods.running: 3}
      - patch: {EC2NodeClass/main: {spec: {tags: {team: store}}}}
      - wait: 5m
    expect: {symptom: present}
  - name: label
    description: A label of the class changes instead.
    steps:
      - apply: parts/web.yaml
      - until: {pods.running: 3}
      - patch: {EC2NodeClass/main: {metadata: {labels: {team: store}}}}
      - wait: 5m
    expect: {symptom: absent, nodes.launched: 3}
