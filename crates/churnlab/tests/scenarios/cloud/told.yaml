apiVersion: churnlab/v1
kind: Scenario
name: told
summary: What Karpenter is told of a flavor beside its size.

karpenter: {version: latest}
cloud: {catalog: ec2, flavors: [m6a.large], boot: 30s}
setup:
  - {apiVersion: karpenter.sh/v1, kind: NodePool, metadata: {name: main}, spec: {template: {spec: {requirements: []}}}}

variants:
  - name: shared
    steps: &web [{apply: ../../../../../scenarios/upstream/parts/web.yaml}, {wait: 1m}]
    expect: {objects: {of: Node, labels: {karpenter.k8s.aws/instance-tenancy: default}, count: 1}}
  - name: dedicated
    patch: {Deployment/web: {spec: {template: {spec: {nodeSelector: {karpenter.k8s.aws/instance-tenancy: dedicated}}}}}}
    steps: *web
    expect: {objects: {of: Node, labels: {karpenter.k8s.aws/instance-tenancy: dedicated}, count: 1}}
  - name: unknown-attach-limit
    cloud: {flavors: [{from: m6a.large, attachLimit: 1}]}
    steps: &disks
      - apply:
          - {apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: disk}, provisioner: ebs.csi.aws.com, volumeBindingMode: WaitForFirstConsumer}
          - apiVersion: apps/v1
            kind: StatefulSet
            metadata: {name: db}
            spec:
              replicas: 3
              podManagementPolicy: Parallel
              selector: {matchLabels: {app: db}}
              template: {metadata: {labels: {app: db}}, spec: {containers: [{name: main, image: pause}]}}
              volumeClaimTemplates: [{metadata: {name: data}, spec: {storageClassName: disk, accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}]
      - wait: 25s
    expect: {nodeclaims.created: 1}
  - name: known-attach-limit
    cloud: {flavors: [{from: m6a.large, attachLimit: 1, advertised: {attachLimit: 1}}]}
    steps: *disks
    expect: {nodeclaims.created: 3}
