apiVersion: churnlab/v1
kind: Scenario
name: a
karpenter: {version: 1.14.1, featureGates: {A: true}, settings: {a-b: 5s}}
kubernetes: {version: 1.30}
cloud:
  zones: [a, b]
  advertise: ovh-provider-0.2
  flavors:
    - {name: s, price: 1, spotPrice: 0.5, reserve: eks, estimated: true, nominal: {vcpu: 2, memoryGB: 4},
       capacity: {cpu: 2, memory: 4Gi, a.b/gpu: 1}, labels: {karpenter.k8s.aws/instance-memory: 4096}}
  faults: [{type: insufficient-capacity, zone: a, hide: 3m}, {type: quota, flavor: "{s,t}*", limit: {cpu: 4}}]
nodes: [{name: n, flavor: s, taints: ["a=b:NoExecute"]}]
layout: [{pool: p, flavor: s, zone: b, count: 2}]
setup:
  - {apiVersion: karpenter.sh/v1, kind: NodePool, metadata: {name: p}, spec: {template: {spec: {nodeClassRef: {kind: EC2NodeClass, name: c}}}}}
  - {apiVersion: karpenter.k8s.aws/v1, kind: EC2NodeClass, metadata: {name: c}, spec: {kubelet: {maxPods: 20, evictionHard: {memory.available: 5%}}}}
steps:
  - cloud: {advertise: learned, quota: {cpu: 8}}
  - fault: {type: late-resource, resource: a.b/gpu, appears: 2m}
