apiVersion: churnlab/v1
kind: Change
patch:
  NodePool/general:
    spec:
      template:
        spec:
          requirements:
            - {key: karpenter.k8s.aws/instance-family, operator: In, values: [m6i]}
            - {key: karpenter.k8s.aws/instance-size, operator: In, values: [xlarge]}
            - {key: karpenter.sh/capacity-type, operator: In, values: [spot, on-demand]}
cloud: {interruptEvery: 2h}
