apiVersion: churnlab/v1
kind: Catalog
summary: Three made-up sizes, advertised truthfully.
flavors:
  - {name: small, price: 0.05, capacity: {cpu: 2, memory: 8Gi}, allocatable: {cpu: 1900m, memory: 7Gi}}
  - {name: medium, price: 0.10, capacity: {cpu: 4, memory: 16Gi}, allocatable: {cpu: 3900m, memory: 15Gi}}
  - {name: large, price: 0.20, capacity: {cpu: 8, memory: 32Gi}, allocatable: {cpu: 7900m, memory: 31Gi}}
