apiVersion: churnlab/v1
kind: Scenario
name: launch-template-churn
summary: >
  With no pod and no change, the provider makes a real launch template for each validation of a node class, and
  deletes it minutes later.
links:
  - https://github.com/aws/karpenter-provider-aws/issues/8754

karpenter: {version: v1.14.4}
cloud: {provider: aws, catalog: ec2, flavors: [m5.large]}
setup: [parts/pool.yaml]

steps:
  - wait: 70m

symptom: {aws.calls.DeleteLaunchTemplate: ">= 2"}

expect: {nodes.launched: 0}

variants:
  - name: reported
    expect: {symptom: present}
  - name: no-dry-run
    description: Turn the validation off with `--disable-dry-run`.
    karpenter: {settings: {disable-dry-run: true}}
    expect: {symptom: absent, aws.calls.CreateLaunchTemplate: 0}
