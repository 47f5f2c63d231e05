apiVersion: churnlab/v1
kind: Scenario
name: aws-images
summary: Each family of image makes its Node of the launch template's user data, also where that is news to the provider.

karpenter: {version: v1.14.4}
cloud: {provider: aws, flavors: [m6a.large], boot: 5s}
vars: {CLUSTER_NAME: shop, ALIAS_VERSION: v20260101}
setup: [parts/pool.yaml]
patch:
  Deployment/web: {spec: {replicas: 1, template: {spec: {tolerations: [{key: team, operator: Exists}]}}}}
  NodePool/default:
    spec:
      template:
        spec:
          taints: [{key: team, value: shop, effect: NoSchedule}]
          startupTaints: [{key: starting, effect: NoSchedule}]

steps:
  - apply: parts/web.yaml
  - until: {pods.running: 1}

variants:
  - name: al2023
    patch:
      EC2NodeClass/default:
        spec:
          kubelet: {maxPods: 40}
          blockDeviceMappings: [{deviceName: /dev/xvda, ebs: {volumeSize: 100Gi}}]
          userData: |
            MIME-Version: 1.0
            Content-Type: multipart/mixed; boundary="part"

            --part
            Content-Type: application/node.eks.aws

            apiVersion: node.eks.aws/v1alpha1
            kind: NodeConfig
            spec:
              kubelet:
                config: {maxPods: 7, systemReserved: {memory: 300Mi}}
                flags: ["--node-labels=made-by=user-data"]

            --part
            Content-Type: text/x-shellscript

            #!/bin/bash
            echo "$${HOME}"
            --part--
    expect:
      memory.gap: 300Mi
      objects:
        of: Node
        labels: {made-by: user-data}
        where: {status.capacity.pods: "40", status.capacity.ephemeral-storage: 100Gi, status.allocatable.memory: 6603Mi}
  - name: bottlerocket
    patch:
      EC2NodeClass/default:
        spec:
          amiSelectorTerms: [{alias: bottlerocket@v1.40.0}]
          kubelet: {maxPods: 40}
          userData: |
            [settings.kubernetes.node-labels]
            made-by = "user-data"
            [settings.kubernetes.system-reserved]
            memory = "200Mi"
    expect:
      memory.gap: 200Mi
      objects: {of: Node, labels: {made-by: user-data}, where: {status.capacity.pods: "40", status.allocatable.memory: 6582Mi}}
  - name: al2
    patch:
      EC2NodeClass/default:
        spec:
          amiFamily: AL2
          amiSelectorTerms: [{id: ami-0123456789abcdef0}]
          subnetSelectorTerms: [{id: subnet-0aaaaaaaaaaaaaaaa}, {id: subnet-0bbbbbbbbbbbbbbbb}]
          securityGroupSelectorTerms: [{id: sg-0aaaaaaaaaaaaaaaa}, {name: nodes}]
          kubelet: {maxPods: 40, systemReserved: {memory: 100Mi}}
    expect:
      - memory.gap: 0
      - objects: {of: Node, where: {status.capacity.pods: "40", status.allocatable.memory: 6803Mi}}
      - objects: {of: NodeClaim, where: {status.imageID: ami-0123456789abcdef0}}
