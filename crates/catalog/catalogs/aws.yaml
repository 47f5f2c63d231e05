# The flavors are rows of ec2.csv, which src/catalog/aws/common.rs chooses.
apiVersion: churnlab/v1
kind: Catalog
summary: Common EC2 types on EKS. Prices in USD per hour, on demand in us-east-1, July 2026.
currency: USD
# A type that lacks one of these labels has no such hardware.
wellKnownLabels:
  - karpenter.k8s.aws/instance-accelerator-count
  - karpenter.k8s.aws/instance-accelerator-manufacturer
  - karpenter.k8s.aws/instance-accelerator-name
  - karpenter.k8s.aws/instance-gpu-count
  - karpenter.k8s.aws/instance-gpu-manufacturer
  - karpenter.k8s.aws/instance-gpu-memory
  - karpenter.k8s.aws/instance-gpu-name

# No figure here was read from a node. Memory is the AWS provider's own estimate: the size as sold,
# less 64Mi on Graviton, less 7.5%. Pods are what the type's network interfaces allow.
defaults:
  reserve: eks
  estimated: true
  capacity: {ephemeral-storage: 20Gi}
