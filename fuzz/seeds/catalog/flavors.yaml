apiVersion: churnlab/v1
kind: Catalog
summary: Our machines.
defaults: {reserve: gke, zones: [a, b]}
flavors:
  - name: small
    price: 0.05
    estimated: true
    spotPrice: 0.02
    nominal: {vcpu: 2, memoryGB: 8}
    advertised: {allocatable: {memory: 7Gi}}
    capacity: {cpu: 2, memory: 7940Mi}
  - {name: large, price: 1.25, capacity: {cpu: 16, memory: 64Gi}}
