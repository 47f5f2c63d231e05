apiVersion: churnlab/v1
kind: Scenario
name: a
cloud: {flavors: [{name: s, price: 1, capacity: {cpu: 2, memory: 4Gi}}]}
steps: [fault: {type: quota, limit: {}}]
