apiVersion: churnlab/v1
kind: Scenario
name: reserve-in-user-data
summary: >
  The image reserves less memory than the provider assumes. The provider never learns that, and buys a node of
  twice the size that a pod needs.
links:
  - https://github.com/aws/karpenter-provider-aws/issues/8497

karpenter: {version: v1.14.4}
cloud: {provider: aws, catalog: ec2, flavors: [m5.4xlarge, m5.8xlarge], boot: 10s}
vars: {MEMORY: 58500Mi}
setup: [parts/pool.yaml]

steps:
  - apply: parts/web.yaml
  - wait: 1m

symptom: {flavor.m5.8xlarge.launched: 1}

expect: {pods.running: 1}

variants:
  - name: reported
    description: A NodeConfig in the user data stands for the report's custom image.
    patch:
      EC2NodeClass/main:
        spec:
          userData: |
            apiVersion: node.eks.aws/v1alpha1
            kind: NodeConfig
            spec: {kubelet: {config: {kubeReserved: {memory: 500Mi}}}}
    expect: {symptom: present}
  - name: in-the-kubelet-block
    description: State the reserve under `spec.kubelet`, where the provider reads it.
    patch:
      EC2NodeClass/main: {spec: {kubelet: {kubeReserved: {memory: 500Mi}}}}
    expect: {symptom: absent, flavor.m5.4xlarge.launched: 1}
