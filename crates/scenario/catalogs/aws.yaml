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

flavors:
  - {name: c5.large, price: 0.085, nominal: {vcpu: 2, memoryGB: 4}, capacity: {cpu: 2, memory: 3788Mi, pods: 29},
     labels: {karpenter.k8s.aws/instance-category: c, karpenter.k8s.aws/instance-family: c5, karpenter.k8s.aws/instance-generation: 5,
       karpenter.k8s.aws/instance-size: large, karpenter.k8s.aws/instance-cpu: 2, karpenter.k8s.aws/instance-memory: 4096, karpenter.k8s.aws/instance-hypervisor: nitro,
       karpenter.k8s.aws/instance-cpu-manufacturer: intel}}
  - {name: c5.xlarge, price: 0.17, nominal: {vcpu: 4, memoryGB: 8}, capacity: {cpu: 4, memory: 7577Mi, pods: 58},
     labels: {karpenter.k8s.aws/instance-category: c, karpenter.k8s.aws/instance-family: c5, karpenter.k8s.aws/instance-generation: 5,
       karpenter.k8s.aws/instance-size: xlarge, karpenter.k8s.aws/instance-cpu: 4, karpenter.k8s.aws/instance-memory: 8192, karpenter.k8s.aws/instance-hypervisor: nitro,
       karpenter.k8s.aws/instance-cpu-manufacturer: intel}}
  - {name: c5.2xlarge, price: 0.34, nominal: {vcpu: 8, memoryGB: 16}, capacity: {cpu: 8, memory: 15155Mi, pods: 58},
     labels: {karpenter.k8s.aws/instance-category: c, karpenter.k8s.aws/instance-family: c5, karpenter.k8s.aws/instance-generation: 5,
       karpenter.k8s.aws/instance-size: 2xlarge, karpenter.k8s.aws/instance-cpu: 8, karpenter.k8s.aws/instance-memory: 16384, karpenter.k8s.aws/instance-hypervisor: nitro,
       karpenter.k8s.aws/instance-cpu-manufacturer: intel}}
  - {name: c5.4xlarge, price: 0.68, nominal: {vcpu: 16, memoryGB: 32}, capacity: {cpu: 16, memory: 30310Mi, pods: 234},
     labels: {karpenter.k8s.aws/instance-category: c, karpenter.k8s.aws/instance-family: c5, karpenter.k8s.aws/instance-generation: 5,
       karpenter.k8s.aws/instance-size: 4xlarge, karpenter.k8s.aws/instance-cpu: 16, karpenter.k8s.aws/instance-memory: 32768, karpenter.k8s.aws/instance-hypervisor: nitro,
       karpenter.k8s.aws/instance-cpu-manufacturer: intel}}
  - {name: c6i.large, price: 0.085, nominal: {vcpu: 2, memoryGB: 4}, capacity: {cpu: 2, memory: 3788Mi, pods: 29},
     labels: {karpenter.k8s.aws/instance-category: c, karpenter.k8s.aws/instance-family: c6i, karpenter.k8s.aws/instance-generation: 6,
       karpenter.k8s.aws/instance-size: large, karpenter.k8s.aws/instance-cpu: 2, karpenter.k8s.aws/instance-memory: 4096, karpenter.k8s.aws/instance-hypervisor: nitro,
       karpenter.k8s.aws/instance-cpu-manufacturer: intel}}
  - {name: c6i.xlarge, price: 0.17, nominal: {vcpu: 4, memoryGB: 8}, capacity: {cpu: 4, memory: 7577Mi, pods: 58},
     labels: {karpenter.k8s.aws/instance-category: c, karpenter.k8s.aws/instance-family: c6i, karpenter.k8s.aws/instance-generation: 6,
       karpenter.k8s.aws/instance-size: xlarge, karpenter.k8s.aws/instance-cpu: 4, karpenter.k8s.aws/instance-memory: 8192, karpenter.k8s.aws/instance-hypervisor: nitro,
       karpenter.k8s.aws/instance-cpu-manufacturer: intel}}
  - {name: c6i.2xlarge, price: 0.34, nominal: {vcpu: 8, memoryGB: 16}, capacity: {cpu: 8, memory: 15155Mi, pods: 58},
     labels: {karpenter.k8s.aws/instance-category: c, karpenter.k8s.aws/instance-family: c6i, karpenter.k8s.aws/instance-generation: 6,
       karpenter.k8s.aws/instance-size: 2xlarge, karpenter.k8s.aws/instance-cpu: 8, karpenter.k8s.aws/instance-memory: 16384, karpenter.k8s.aws/instance-hypervisor: nitro,
       karpenter.k8s.aws/instance-cpu-manufacturer: intel}}
  - {name: c6i.4xlarge, price: 0.68, nominal: {vcpu: 16, memoryGB: 32}, capacity: {cpu: 16, memory: 30310Mi, pods: 234},
     labels: {karpenter.k8s.aws/instance-category: c, karpenter.k8s.aws/instance-family: c6i, karpenter.k8s.aws/instance-generation: 6,
       karpenter.k8s.aws/instance-size: 4xlarge, karpenter.k8s.aws/instance-cpu: 16, karpenter.k8s.aws/instance-memory: 32768, karpenter.k8s.aws/instance-hypervisor: nitro,
       karpenter.k8s.aws/instance-cpu-manufacturer: intel}}
  - {name: c6i.8xlarge, price: 1.36, nominal: {vcpu: 32, memoryGB: 64}, capacity: {cpu: 32, memory: 60620Mi, pods: 234},
     labels: {karpenter.k8s.aws/instance-category: c, karpenter.k8s.aws/instance-family: c6i, karpenter.k8s.aws/instance-generation: 6,
       karpenter.k8s.aws/instance-size: 8xlarge, karpenter.k8s.aws/instance-cpu: 32, karpenter.k8s.aws/instance-memory: 65536, karpenter.k8s.aws/instance-hypervisor: nitro,
       karpenter.k8s.aws/instance-cpu-manufacturer: intel}}
  - {name: c7g.large, price: 0.0725, arch: arm64, nominal: {vcpu: 2, memoryGB: 4}, capacity: {cpu: 2, memory: 3729Mi, pods: 29},
     labels: {karpenter.k8s.aws/instance-category: c, karpenter.k8s.aws/instance-family: c7g, karpenter.k8s.aws/instance-generation: 7,
       karpenter.k8s.aws/instance-size: large, karpenter.k8s.aws/instance-cpu: 2, karpenter.k8s.aws/instance-memory: 4096, karpenter.k8s.aws/instance-hypervisor: nitro,
       karpenter.k8s.aws/instance-cpu-manufacturer: aws}}
  - {name: c7g.xlarge, price: 0.145, arch: arm64, nominal: {vcpu: 4, memoryGB: 8}, capacity: {cpu: 4, memory: 7518Mi, pods: 58},
     labels: {karpenter.k8s.aws/instance-category: c, karpenter.k8s.aws/instance-family: c7g, karpenter.k8s.aws/instance-generation: 7,
       karpenter.k8s.aws/instance-size: xlarge, karpenter.k8s.aws/instance-cpu: 4, karpenter.k8s.aws/instance-memory: 8192, karpenter.k8s.aws/instance-hypervisor: nitro,
       karpenter.k8s.aws/instance-cpu-manufacturer: aws}}
  - {name: c7g.2xlarge, price: 0.29, arch: arm64, nominal: {vcpu: 8, memoryGB: 16}, capacity: {cpu: 8, memory: 15096Mi, pods: 58},
     labels: {karpenter.k8s.aws/instance-category: c, karpenter.k8s.aws/instance-family: c7g, karpenter.k8s.aws/instance-generation: 7,
       karpenter.k8s.aws/instance-size: 2xlarge, karpenter.k8s.aws/instance-cpu: 8, karpenter.k8s.aws/instance-memory: 16384, karpenter.k8s.aws/instance-hypervisor: nitro,
       karpenter.k8s.aws/instance-cpu-manufacturer: aws}}
  - {name: c7g.4xlarge, price: 0.58, arch: arm64, nominal: {vcpu: 16, memoryGB: 32}, capacity: {cpu: 16, memory: 30251Mi, pods: 234},
     labels: {karpenter.k8s.aws/instance-category: c, karpenter.k8s.aws/instance-family: c7g, karpenter.k8s.aws/instance-generation: 7,
       karpenter.k8s.aws/instance-size: 4xlarge, karpenter.k8s.aws/instance-cpu: 16, karpenter.k8s.aws/instance-memory: 32768, karpenter.k8s.aws/instance-hypervisor: nitro,
       karpenter.k8s.aws/instance-cpu-manufacturer: aws}}
  - {name: c7g.8xlarge, price: 1.16, arch: arm64, nominal: {vcpu: 32, memoryGB: 64}, capacity: {cpu: 32, memory: 60561Mi, pods: 234},
     labels: {karpenter.k8s.aws/instance-category: c, karpenter.k8s.aws/instance-family: c7g, karpenter.k8s.aws/instance-generation: 7,
       karpenter.k8s.aws/instance-size: 8xlarge, karpenter.k8s.aws/instance-cpu: 32, karpenter.k8s.aws/instance-memory: 65536, karpenter.k8s.aws/instance-hypervisor: nitro,
       karpenter.k8s.aws/instance-cpu-manufacturer: aws}}
  - {name: m5.large, price: 0.096, nominal: {vcpu: 2, memoryGB: 8}, capacity: {cpu: 2, memory: 7577Mi, pods: 29},
     labels: {karpenter.k8s.aws/instance-category: m, karpenter.k8s.aws/instance-family: m5, karpenter.k8s.aws/instance-generation: 5,
       karpenter.k8s.aws/instance-size: large, karpenter.k8s.aws/instance-cpu: 2, karpenter.k8s.aws/instance-memory: 8192, karpenter.k8s.aws/instance-hypervisor: nitro,
       karpenter.k8s.aws/instance-cpu-manufacturer: intel}}
  - {name: m5.xlarge, price: 0.192, nominal: {vcpu: 4, memoryGB: 16}, capacity: {cpu: 4, memory: 15155Mi, pods: 58},
     labels: {karpenter.k8s.aws/instance-category: m, karpenter.k8s.aws/instance-family: m5, karpenter.k8s.aws/instance-generation: 5,
       karpenter.k8s.aws/instance-size: xlarge, karpenter.k8s.aws/instance-cpu: 4, karpenter.k8s.aws/instance-memory: 16384, karpenter.k8s.aws/instance-hypervisor: nitro,
       karpenter.k8s.aws/instance-cpu-manufacturer: intel}}
  - {name: m5.2xlarge, price: 0.384, nominal: {vcpu: 8, memoryGB: 32}, capacity: {cpu: 8, memory: 30310Mi, pods: 58},
     labels: {karpenter.k8s.aws/instance-category: m, karpenter.k8s.aws/instance-family: m5, karpenter.k8s.aws/instance-generation: 5,
       karpenter.k8s.aws/instance-size: 2xlarge, karpenter.k8s.aws/instance-cpu: 8, karpenter.k8s.aws/instance-memory: 32768, karpenter.k8s.aws/instance-hypervisor: nitro,
       karpenter.k8s.aws/instance-cpu-manufacturer: intel}}
  - {name: m5.4xlarge, price: 0.768, nominal: {vcpu: 16, memoryGB: 64}, capacity: {cpu: 16, memory: 60620Mi, pods: 234},
     labels: {karpenter.k8s.aws/instance-category: m, karpenter.k8s.aws/instance-family: m5, karpenter.k8s.aws/instance-generation: 5,
       karpenter.k8s.aws/instance-size: 4xlarge, karpenter.k8s.aws/instance-cpu: 16, karpenter.k8s.aws/instance-memory: 65536, karpenter.k8s.aws/instance-hypervisor: nitro,
       karpenter.k8s.aws/instance-cpu-manufacturer: intel}}
  - {name: m5.8xlarge, price: 1.536, nominal: {vcpu: 32, memoryGB: 128}, capacity: {cpu: 32, memory: 121241Mi, pods: 234},
     labels: {karpenter.k8s.aws/instance-category: m, karpenter.k8s.aws/instance-family: m5, karpenter.k8s.aws/instance-generation: 5,
       karpenter.k8s.aws/instance-size: 8xlarge, karpenter.k8s.aws/instance-cpu: 32, karpenter.k8s.aws/instance-memory: 131072, karpenter.k8s.aws/instance-hypervisor: nitro,
       karpenter.k8s.aws/instance-cpu-manufacturer: intel}}
  - {name: m6i.large, price: 0.096, nominal: {vcpu: 2, memoryGB: 8}, capacity: {cpu: 2, memory: 7577Mi, pods: 29},
     labels: {karpenter.k8s.aws/instance-category: m, karpenter.k8s.aws/instance-family: m6i, karpenter.k8s.aws/instance-generation: 6,
       karpenter.k8s.aws/instance-size: large, karpenter.k8s.aws/instance-cpu: 2, karpenter.k8s.aws/instance-memory: 8192, karpenter.k8s.aws/instance-hypervisor: nitro,
       karpenter.k8s.aws/instance-cpu-manufacturer: intel}}
  - {name: m6i.xlarge, price: 0.192, nominal: {vcpu: 4, memoryGB: 16}, capacity: {cpu: 4, memory: 15155Mi, pods: 58},
     labels: {karpenter.k8s.aws/instance-category: m, karpenter.k8s.aws/instance-family: m6i, karpenter.k8s.aws/instance-generation: 6,
       karpenter.k8s.aws/instance-size: xlarge, karpenter.k8s.aws/instance-cpu: 4, karpenter.k8s.aws/instance-memory: 16384, karpenter.k8s.aws/instance-hypervisor: nitro,
       karpenter.k8s.aws/instance-cpu-manufacturer: intel}}
  - {name: m6i.2xlarge, price: 0.384, nominal: {vcpu: 8, memoryGB: 32}, capacity: {cpu: 8, memory: 30310Mi, pods: 58},
     labels: {karpenter.k8s.aws/instance-category: m, karpenter.k8s.aws/instance-family: m6i, karpenter.k8s.aws/instance-generation: 6,
       karpenter.k8s.aws/instance-size: 2xlarge, karpenter.k8s.aws/instance-cpu: 8, karpenter.k8s.aws/instance-memory: 32768, karpenter.k8s.aws/instance-hypervisor: nitro,
       karpenter.k8s.aws/instance-cpu-manufacturer: intel}}
  - {name: m6i.4xlarge, price: 0.768, nominal: {vcpu: 16, memoryGB: 64}, capacity: {cpu: 16, memory: 60620Mi, pods: 234},
     labels: {karpenter.k8s.aws/instance-category: m, karpenter.k8s.aws/instance-family: m6i, karpenter.k8s.aws/instance-generation: 6,
       karpenter.k8s.aws/instance-size: 4xlarge, karpenter.k8s.aws/instance-cpu: 16, karpenter.k8s.aws/instance-memory: 65536, karpenter.k8s.aws/instance-hypervisor: nitro,
       karpenter.k8s.aws/instance-cpu-manufacturer: intel}}
  - {name: m6i.8xlarge, price: 1.536, nominal: {vcpu: 32, memoryGB: 128}, capacity: {cpu: 32, memory: 121241Mi, pods: 234},
     labels: {karpenter.k8s.aws/instance-category: m, karpenter.k8s.aws/instance-family: m6i, karpenter.k8s.aws/instance-generation: 6,
       karpenter.k8s.aws/instance-size: 8xlarge, karpenter.k8s.aws/instance-cpu: 32, karpenter.k8s.aws/instance-memory: 131072, karpenter.k8s.aws/instance-hypervisor: nitro,
       karpenter.k8s.aws/instance-cpu-manufacturer: intel}}
  - {name: m7g.large, price: 0.0816, arch: arm64, nominal: {vcpu: 2, memoryGB: 8}, capacity: {cpu: 2, memory: 7518Mi, pods: 29},
     labels: {karpenter.k8s.aws/instance-category: m, karpenter.k8s.aws/instance-family: m7g, karpenter.k8s.aws/instance-generation: 7,
       karpenter.k8s.aws/instance-size: large, karpenter.k8s.aws/instance-cpu: 2, karpenter.k8s.aws/instance-memory: 8192, karpenter.k8s.aws/instance-hypervisor: nitro,
       karpenter.k8s.aws/instance-cpu-manufacturer: aws}}
  - {name: m7g.xlarge, price: 0.1632, arch: arm64, nominal: {vcpu: 4, memoryGB: 16}, capacity: {cpu: 4, memory: 15096Mi, pods: 58},
     labels: {karpenter.k8s.aws/instance-category: m, karpenter.k8s.aws/instance-family: m7g, karpenter.k8s.aws/instance-generation: 7,
       karpenter.k8s.aws/instance-size: xlarge, karpenter.k8s.aws/instance-cpu: 4, karpenter.k8s.aws/instance-memory: 16384, karpenter.k8s.aws/instance-hypervisor: nitro,
       karpenter.k8s.aws/instance-cpu-manufacturer: aws}}
  - {name: m7g.2xlarge, price: 0.3264, arch: arm64, nominal: {vcpu: 8, memoryGB: 32}, capacity: {cpu: 8, memory: 30251Mi, pods: 58},
     labels: {karpenter.k8s.aws/instance-category: m, karpenter.k8s.aws/instance-family: m7g, karpenter.k8s.aws/instance-generation: 7,
       karpenter.k8s.aws/instance-size: 2xlarge, karpenter.k8s.aws/instance-cpu: 8, karpenter.k8s.aws/instance-memory: 32768, karpenter.k8s.aws/instance-hypervisor: nitro,
       karpenter.k8s.aws/instance-cpu-manufacturer: aws}}
  - {name: m7g.4xlarge, price: 0.6528, arch: arm64, nominal: {vcpu: 16, memoryGB: 64}, capacity: {cpu: 16, memory: 60561Mi, pods: 234},
     labels: {karpenter.k8s.aws/instance-category: m, karpenter.k8s.aws/instance-family: m7g, karpenter.k8s.aws/instance-generation: 7,
       karpenter.k8s.aws/instance-size: 4xlarge, karpenter.k8s.aws/instance-cpu: 16, karpenter.k8s.aws/instance-memory: 65536, karpenter.k8s.aws/instance-hypervisor: nitro,
       karpenter.k8s.aws/instance-cpu-manufacturer: aws}}
  - {name: m7g.8xlarge, price: 1.3056, arch: arm64, nominal: {vcpu: 32, memoryGB: 128}, capacity: {cpu: 32, memory: 121182Mi, pods: 234},
     labels: {karpenter.k8s.aws/instance-category: m, karpenter.k8s.aws/instance-family: m7g, karpenter.k8s.aws/instance-generation: 7,
       karpenter.k8s.aws/instance-size: 8xlarge, karpenter.k8s.aws/instance-cpu: 32, karpenter.k8s.aws/instance-memory: 131072, karpenter.k8s.aws/instance-hypervisor: nitro,
       karpenter.k8s.aws/instance-cpu-manufacturer: aws}}
  - {name: r5.large, price: 0.126, nominal: {vcpu: 2, memoryGB: 16}, capacity: {cpu: 2, memory: 15155Mi, pods: 29},
     labels: {karpenter.k8s.aws/instance-category: r, karpenter.k8s.aws/instance-family: r5, karpenter.k8s.aws/instance-generation: 5,
       karpenter.k8s.aws/instance-size: large, karpenter.k8s.aws/instance-cpu: 2, karpenter.k8s.aws/instance-memory: 16384, karpenter.k8s.aws/instance-hypervisor: nitro,
       karpenter.k8s.aws/instance-cpu-manufacturer: intel}}
  - {name: r5.xlarge, price: 0.252, nominal: {vcpu: 4, memoryGB: 32}, capacity: {cpu: 4, memory: 30310Mi, pods: 58},
     labels: {karpenter.k8s.aws/instance-category: r, karpenter.k8s.aws/instance-family: r5, karpenter.k8s.aws/instance-generation: 5,
       karpenter.k8s.aws/instance-size: xlarge, karpenter.k8s.aws/instance-cpu: 4, karpenter.k8s.aws/instance-memory: 32768, karpenter.k8s.aws/instance-hypervisor: nitro,
       karpenter.k8s.aws/instance-cpu-manufacturer: intel}}
  - {name: r5.2xlarge, price: 0.504, nominal: {vcpu: 8, memoryGB: 64}, capacity: {cpu: 8, memory: 60620Mi, pods: 58},
     labels: {karpenter.k8s.aws/instance-category: r, karpenter.k8s.aws/instance-family: r5, karpenter.k8s.aws/instance-generation: 5,
       karpenter.k8s.aws/instance-size: 2xlarge, karpenter.k8s.aws/instance-cpu: 8, karpenter.k8s.aws/instance-memory: 65536, karpenter.k8s.aws/instance-hypervisor: nitro,
       karpenter.k8s.aws/instance-cpu-manufacturer: intel}}
  - {name: r5.4xlarge, price: 1.008, nominal: {vcpu: 16, memoryGB: 128}, capacity: {cpu: 16, memory: 121241Mi, pods: 234},
     labels: {karpenter.k8s.aws/instance-category: r, karpenter.k8s.aws/instance-family: r5, karpenter.k8s.aws/instance-generation: 5,
       karpenter.k8s.aws/instance-size: 4xlarge, karpenter.k8s.aws/instance-cpu: 16, karpenter.k8s.aws/instance-memory: 131072, karpenter.k8s.aws/instance-hypervisor: nitro,
       karpenter.k8s.aws/instance-cpu-manufacturer: intel}}
  - {name: r5.8xlarge, price: 2.016, nominal: {vcpu: 32, memoryGB: 256}, capacity: {cpu: 32, memory: 242483Mi, pods: 234},
     labels: {karpenter.k8s.aws/instance-category: r, karpenter.k8s.aws/instance-family: r5, karpenter.k8s.aws/instance-generation: 5,
       karpenter.k8s.aws/instance-size: 8xlarge, karpenter.k8s.aws/instance-cpu: 32, karpenter.k8s.aws/instance-memory: 262144, karpenter.k8s.aws/instance-hypervisor: nitro,
       karpenter.k8s.aws/instance-cpu-manufacturer: intel}}
  - {name: r6i.large, price: 0.126, nominal: {vcpu: 2, memoryGB: 16}, capacity: {cpu: 2, memory: 15155Mi, pods: 29},
     labels: {karpenter.k8s.aws/instance-category: r, karpenter.k8s.aws/instance-family: r6i, karpenter.k8s.aws/instance-generation: 6,
       karpenter.k8s.aws/instance-size: large, karpenter.k8s.aws/instance-cpu: 2, karpenter.k8s.aws/instance-memory: 16384, karpenter.k8s.aws/instance-hypervisor: nitro,
       karpenter.k8s.aws/instance-cpu-manufacturer: intel}}
  - {name: r6i.xlarge, price: 0.252, nominal: {vcpu: 4, memoryGB: 32}, capacity: {cpu: 4, memory: 30310Mi, pods: 58},
     labels: {karpenter.k8s.aws/instance-category: r, karpenter.k8s.aws/instance-family: r6i, karpenter.k8s.aws/instance-generation: 6,
       karpenter.k8s.aws/instance-size: xlarge, karpenter.k8s.aws/instance-cpu: 4, karpenter.k8s.aws/instance-memory: 32768, karpenter.k8s.aws/instance-hypervisor: nitro,
       karpenter.k8s.aws/instance-cpu-manufacturer: intel}}
  - {name: r6i.2xlarge, price: 0.504, nominal: {vcpu: 8, memoryGB: 64}, capacity: {cpu: 8, memory: 60620Mi, pods: 58},
     labels: {karpenter.k8s.aws/instance-category: r, karpenter.k8s.aws/instance-family: r6i, karpenter.k8s.aws/instance-generation: 6,
       karpenter.k8s.aws/instance-size: 2xlarge, karpenter.k8s.aws/instance-cpu: 8, karpenter.k8s.aws/instance-memory: 65536, karpenter.k8s.aws/instance-hypervisor: nitro,
       karpenter.k8s.aws/instance-cpu-manufacturer: intel}}
  - {name: r6i.4xlarge, price: 1.008, nominal: {vcpu: 16, memoryGB: 128}, capacity: {cpu: 16, memory: 121241Mi, pods: 234},
     labels: {karpenter.k8s.aws/instance-category: r, karpenter.k8s.aws/instance-family: r6i, karpenter.k8s.aws/instance-generation: 6,
       karpenter.k8s.aws/instance-size: 4xlarge, karpenter.k8s.aws/instance-cpu: 16, karpenter.k8s.aws/instance-memory: 131072, karpenter.k8s.aws/instance-hypervisor: nitro,
       karpenter.k8s.aws/instance-cpu-manufacturer: intel}}
  - {name: r6i.8xlarge, price: 2.016, nominal: {vcpu: 32, memoryGB: 256}, capacity: {cpu: 32, memory: 242483Mi, pods: 234},
     labels: {karpenter.k8s.aws/instance-category: r, karpenter.k8s.aws/instance-family: r6i, karpenter.k8s.aws/instance-generation: 6,
       karpenter.k8s.aws/instance-size: 8xlarge, karpenter.k8s.aws/instance-cpu: 32, karpenter.k8s.aws/instance-memory: 262144, karpenter.k8s.aws/instance-hypervisor: nitro,
       karpenter.k8s.aws/instance-cpu-manufacturer: intel}}
  - {name: r7g.large, price: 0.1071, arch: arm64, nominal: {vcpu: 2, memoryGB: 16}, capacity: {cpu: 2, memory: 15096Mi, pods: 29},
     labels: {karpenter.k8s.aws/instance-category: r, karpenter.k8s.aws/instance-family: r7g, karpenter.k8s.aws/instance-generation: 7,
       karpenter.k8s.aws/instance-size: large, karpenter.k8s.aws/instance-cpu: 2, karpenter.k8s.aws/instance-memory: 16384, karpenter.k8s.aws/instance-hypervisor: nitro,
       karpenter.k8s.aws/instance-cpu-manufacturer: aws}}
  - {name: r7g.xlarge, price: 0.2142, arch: arm64, nominal: {vcpu: 4, memoryGB: 32}, capacity: {cpu: 4, memory: 30251Mi, pods: 58},
     labels: {karpenter.k8s.aws/instance-category: r, karpenter.k8s.aws/instance-family: r7g, karpenter.k8s.aws/instance-generation: 7,
       karpenter.k8s.aws/instance-size: xlarge, karpenter.k8s.aws/instance-cpu: 4, karpenter.k8s.aws/instance-memory: 32768, karpenter.k8s.aws/instance-hypervisor: nitro,
       karpenter.k8s.aws/instance-cpu-manufacturer: aws}}
  - {name: r7g.2xlarge, price: 0.4284, arch: arm64, nominal: {vcpu: 8, memoryGB: 64}, capacity: {cpu: 8, memory: 60561Mi, pods: 58},
     labels: {karpenter.k8s.aws/instance-category: r, karpenter.k8s.aws/instance-family: r7g, karpenter.k8s.aws/instance-generation: 7,
       karpenter.k8s.aws/instance-size: 2xlarge, karpenter.k8s.aws/instance-cpu: 8, karpenter.k8s.aws/instance-memory: 65536, karpenter.k8s.aws/instance-hypervisor: nitro,
       karpenter.k8s.aws/instance-cpu-manufacturer: aws}}
  - {name: r7g.4xlarge, price: 0.8568, arch: arm64, nominal: {vcpu: 16, memoryGB: 128}, capacity: {cpu: 16, memory: 121182Mi, pods: 234},
     labels: {karpenter.k8s.aws/instance-category: r, karpenter.k8s.aws/instance-family: r7g, karpenter.k8s.aws/instance-generation: 7,
       karpenter.k8s.aws/instance-size: 4xlarge, karpenter.k8s.aws/instance-cpu: 16, karpenter.k8s.aws/instance-memory: 131072, karpenter.k8s.aws/instance-hypervisor: nitro,
       karpenter.k8s.aws/instance-cpu-manufacturer: aws}}
  - {name: r7g.8xlarge, price: 1.7136, arch: arm64, nominal: {vcpu: 32, memoryGB: 256}, capacity: {cpu: 32, memory: 242424Mi, pods: 234},
     labels: {karpenter.k8s.aws/instance-category: r, karpenter.k8s.aws/instance-family: r7g, karpenter.k8s.aws/instance-generation: 7,
       karpenter.k8s.aws/instance-size: 8xlarge, karpenter.k8s.aws/instance-cpu: 32, karpenter.k8s.aws/instance-memory: 262144, karpenter.k8s.aws/instance-hypervisor: nitro,
       karpenter.k8s.aws/instance-cpu-manufacturer: aws}}
  - {name: t3.medium, price: 0.0416, nominal: {vcpu: 2, memoryGB: 4}, capacity: {cpu: 2, memory: 3788Mi, pods: 17},
     labels: {karpenter.k8s.aws/instance-category: t, karpenter.k8s.aws/instance-family: t3, karpenter.k8s.aws/instance-generation: 3,
       karpenter.k8s.aws/instance-size: medium, karpenter.k8s.aws/instance-cpu: 2, karpenter.k8s.aws/instance-memory: 4096, karpenter.k8s.aws/instance-hypervisor: nitro,
       karpenter.k8s.aws/instance-cpu-manufacturer: intel}}
  - {name: t3.large, price: 0.0832, nominal: {vcpu: 2, memoryGB: 8}, capacity: {cpu: 2, memory: 7577Mi, pods: 35},
     labels: {karpenter.k8s.aws/instance-category: t, karpenter.k8s.aws/instance-family: t3, karpenter.k8s.aws/instance-generation: 3,
       karpenter.k8s.aws/instance-size: large, karpenter.k8s.aws/instance-cpu: 2, karpenter.k8s.aws/instance-memory: 8192, karpenter.k8s.aws/instance-hypervisor: nitro,
       karpenter.k8s.aws/instance-cpu-manufacturer: intel}}
  - {name: t3.xlarge, price: 0.1664, nominal: {vcpu: 4, memoryGB: 16}, capacity: {cpu: 4, memory: 15155Mi, pods: 58},
     labels: {karpenter.k8s.aws/instance-category: t, karpenter.k8s.aws/instance-family: t3, karpenter.k8s.aws/instance-generation: 3,
       karpenter.k8s.aws/instance-size: xlarge, karpenter.k8s.aws/instance-cpu: 4, karpenter.k8s.aws/instance-memory: 16384, karpenter.k8s.aws/instance-hypervisor: nitro,
       karpenter.k8s.aws/instance-cpu-manufacturer: intel}}
  - {name: t3.2xlarge, price: 0.3328, nominal: {vcpu: 8, memoryGB: 32}, capacity: {cpu: 8, memory: 30310Mi, pods: 58},
     labels: {karpenter.k8s.aws/instance-category: t, karpenter.k8s.aws/instance-family: t3, karpenter.k8s.aws/instance-generation: 3,
       karpenter.k8s.aws/instance-size: 2xlarge, karpenter.k8s.aws/instance-cpu: 8, karpenter.k8s.aws/instance-memory: 32768, karpenter.k8s.aws/instance-hypervisor: nitro,
       karpenter.k8s.aws/instance-cpu-manufacturer: intel}}
  - {name: t4g.medium, price: 0.0336, arch: arm64, nominal: {vcpu: 2, memoryGB: 4}, capacity: {cpu: 2, memory: 3729Mi, pods: 17},
     labels: {karpenter.k8s.aws/instance-category: t, karpenter.k8s.aws/instance-family: t4g, karpenter.k8s.aws/instance-generation: 4,
       karpenter.k8s.aws/instance-size: medium, karpenter.k8s.aws/instance-cpu: 2, karpenter.k8s.aws/instance-memory: 4096, karpenter.k8s.aws/instance-hypervisor: nitro,
       karpenter.k8s.aws/instance-cpu-manufacturer: aws}}
  - {name: t4g.large, price: 0.0672, arch: arm64, nominal: {vcpu: 2, memoryGB: 8}, capacity: {cpu: 2, memory: 7518Mi, pods: 35},
     labels: {karpenter.k8s.aws/instance-category: t, karpenter.k8s.aws/instance-family: t4g, karpenter.k8s.aws/instance-generation: 4,
       karpenter.k8s.aws/instance-size: large, karpenter.k8s.aws/instance-cpu: 2, karpenter.k8s.aws/instance-memory: 8192, karpenter.k8s.aws/instance-hypervisor: nitro,
       karpenter.k8s.aws/instance-cpu-manufacturer: aws}}
  - {name: t4g.xlarge, price: 0.1344, arch: arm64, nominal: {vcpu: 4, memoryGB: 16}, capacity: {cpu: 4, memory: 15096Mi, pods: 58},
     labels: {karpenter.k8s.aws/instance-category: t, karpenter.k8s.aws/instance-family: t4g, karpenter.k8s.aws/instance-generation: 4,
       karpenter.k8s.aws/instance-size: xlarge, karpenter.k8s.aws/instance-cpu: 4, karpenter.k8s.aws/instance-memory: 16384, karpenter.k8s.aws/instance-hypervisor: nitro,
       karpenter.k8s.aws/instance-cpu-manufacturer: aws}}
  - {name: t4g.2xlarge, price: 0.2688, arch: arm64, nominal: {vcpu: 8, memoryGB: 32}, capacity: {cpu: 8, memory: 30251Mi, pods: 58},
     labels: {karpenter.k8s.aws/instance-category: t, karpenter.k8s.aws/instance-family: t4g, karpenter.k8s.aws/instance-generation: 4,
       karpenter.k8s.aws/instance-size: 2xlarge, karpenter.k8s.aws/instance-cpu: 8, karpenter.k8s.aws/instance-memory: 32768, karpenter.k8s.aws/instance-hypervisor: nitro,
       karpenter.k8s.aws/instance-cpu-manufacturer: aws}}
