# Written by `cargo xtask ec2-catalog`, with the flavors in ec2.csv. Both sources are under the Apache License 2.0.
#   Instance types: AWS's descriptions, as recorded by moto 5.2.7 and 5.1.22, https://github.com/getmoto/moto
#   Prices, bandwidth and branch interfaces: the tables of karpenter-provider-aws v1.15.3,
#     copyright Amazon.com, Inc. or its affiliates, https://github.com/aws/karpenter-provider-aws
apiVersion: churnlab/v1
kind: Catalog
summary: EC2 types on EKS, from moto 5.2.7 and 5.1.22 and karpenter-provider-aws v1.15.3. On-demand prices of us-east-1 on 2026-07-20; spot prices are estimates.
currency: USD
zones: [us-east-1a, us-east-1b, us-east-1c]
spotDiscount: 0.6
wellKnownLabels:
  - karpenter.k8s.aws/capacity-reservation-id
  - karpenter.k8s.aws/capacity-reservation-interruptible
  - karpenter.k8s.aws/capacity-reservation-type
  - karpenter.k8s.aws/instance-accelerator-count
  - karpenter.k8s.aws/instance-accelerator-manufacturer
  - karpenter.k8s.aws/instance-accelerator-name
  - karpenter.k8s.aws/instance-capability-flex
  - karpenter.k8s.aws/instance-category
  - karpenter.k8s.aws/instance-cpu
  - karpenter.k8s.aws/instance-cpu-manufacturer
  - karpenter.k8s.aws/instance-cpu-sustained-clock-speed-mhz
  - karpenter.k8s.aws/instance-ebs-bandwidth
  - karpenter.k8s.aws/instance-encryption-in-transit-supported
  - karpenter.k8s.aws/instance-family
  - karpenter.k8s.aws/instance-generation
  - karpenter.k8s.aws/instance-gpu-count
  - karpenter.k8s.aws/instance-gpu-manufacturer
  - karpenter.k8s.aws/instance-gpu-memory
  - karpenter.k8s.aws/instance-gpu-name
  - karpenter.k8s.aws/instance-hypervisor
  - karpenter.k8s.aws/instance-local-nvme
  - karpenter.k8s.aws/instance-memory
  - karpenter.k8s.aws/instance-network-bandwidth
  - karpenter.k8s.aws/instance-size
  - karpenter.k8s.aws/instance-tenancy
  - karpenter.k8s.aws/placement-group-id
  - karpenter.k8s.aws/placement-group-partition
  - node.kubernetes.io/windows-build
  - topology.k8s.aws/zone-id
  - topology.kubernetes.io/region
defaults:
  reserve: eks
  estimated: true
  capacity: {ephemeral-storage: 20Gi}
  advertised: {}
  labels: {karpenter.k8s.aws/instance-hypervisor: "", karpenter.k8s.aws/instance-tenancy: default}
