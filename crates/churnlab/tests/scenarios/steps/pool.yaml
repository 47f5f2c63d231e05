apiVersion: karpenter.sh/v1
kind: NodePool
metadata: {name: workers}
spec:
  disruption:
    consolidateAfter: 10s
    budgets: [{nodes: 100%}]
  template: {spec: {requirements: []}}
