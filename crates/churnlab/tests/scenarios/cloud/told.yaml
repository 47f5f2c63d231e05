apiVersion: churnlab/v1
kind: Scenario
name: told
summary: What Karpenter is told of a flavor beside its size, and of the scheduler.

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
  - name: devices
    karpenter: {settings: {ignore-dra-requests: false}}
    cloud: {flavors: [m6a.large, {from: m6a.xlarge, devices: {gpu.example.com: 2}}]}
    setup:
      - {apiVersion: resource.k8s.io/v1, kind: DeviceClass, metadata: {name: gpu}, spec: {}}
      - apiVersion: resource.k8s.io/v1
        kind: ResourceClaimTemplate
        metadata: {name: gpu}
        spec: {spec: {devices: {requests: [{name: gpu, exactly: {deviceClassName: gpu}}]}}}
    patch:
      Deployment/web:
        spec:
          replicas: 3
          template:
            spec:
              resourceClaims: [{name: gpu, resourceClaimTemplateName: gpu}]
              containers: [{name: main, resources: {requests: {cpu: 100m}, claims: [{name: gpu}]}}]
    steps: *web
    expect: {objects: {of: ResourceSlice, count: 2}}
  - name: unknown-default-spread
    kubernetes: &spreading {defaultSpreads: {topologyKey: topology.kubernetes.io/zone, maxSkew: 1, whenUnsatisfiable: DoNotSchedule}}
    nodes: &full [{name: full, flavor: m6a.large, labels: {topology.kubernetes.io/zone: us-east-1c}, taints: ["full=true:NoSchedule"]}]
    patch: &three {Deployment/web: {spec: {replicas: 3, template: {spec: {containers: [{name: main, resources: {requests: {cpu: 100m}}}]}}}}}
    steps: *web
    expect: {events: {reason: FailedScheduling, message: topology spread}}
  - name: known-default-spread
    kubernetes: *spreading
    karpenter:
      settings:
        scheduler-config: "podTopologySpread: {defaultConstraints: [{topologyKey: topology.kubernetes.io/zone, maxSkew: 1, whenUnsatisfiable: DoNotSchedule}]}"
    nodes: *full
    patch: *three
    steps: *web
    expect: {nodeclaims.created: 3}
