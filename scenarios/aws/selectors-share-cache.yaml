apiVersion: churnlab/v1
kind: Scenario
name: selectors-share-cache
summary: >
  One class selects security groups by either of two tags, and another by both together. The two selectors have the
  same key in the provider's cache, so one class gets the other's groups.
links:
  - https://github.com/aws/karpenter-provider-aws/issues/8619
  - https://github.com/aws/karpenter-provider-aws/pull/8632

# In the report one of the selectors finds nothing, and both classes stop being Ready. Here every selector finds a group.
karpenter: {version: v1.6.2}
cloud: {provider: aws, catalog: ec2, flavors: [m5.large]}
setup: [parts/pool.yaml, parts/spare-pool.yaml]
patch:
  EC2NodeClass/main: {spec: {securityGroupSelectorTerms: [{tags: {team: web}}, {tags: {tier: web}}]}}
  EC2NodeClass/spare: {spec: {securityGroupSelectorTerms: [{tags: {team: web, tier: web}}]}}

steps:
  - wait: 10s

# Only the first class should have a second group. Whichever is looked up first gives its answer to both.
symptom:
  objects: {of: EC2NodeClass, where: {"status.securityGroups[1].id": null}, count: "!= 1"}

expect:
  objects: {of: EC2NodeClass, where: {"status.conditions[type=Ready].status": "True"}, count: 2}

variants:
  - name: reported
    expect: {symptom: present}
  - name: fixed
    description: Run a release that has the fix.
    karpenter: {version: v1.14.4}
    expect:
      symptom: absent
      objects: {of: EC2NodeClass/spare, where: {"status.securityGroups[1].id": null}}
