apiVersion: churnlab/v1
kind: Scenario
name: buffer-in-wrong-zone
summary: >
  A CapacityBuffer holds room for a pod whose volume can be made in one zone only. Karpenter drops the volume from the
  virtual pod and holds a node in another zone, so the real pod must wait for a new one.
links:
  - https://github.com/kubernetes-sigs/karpenter/issues/3189

karpenter: {version: v1.14.1, featureGates: {CapacityBuffer: true}}
cloud: {catalog: parts/sizes.yaml, flavors: [small], zones: [zone-a, zone-b], boot: 30s}
setup: [parts/main-pool.yaml, parts/disk.yaml, parts/web.yaml]
patch:
  StorageClass/disk:
    allowedTopologies: [{matchLabelExpressions: [{key: topology.kubernetes.io/zone, values: [zone-b]}]}]
  Deployment/web:
    spec:
      replicas: 0
      template:
        spec:
          volumes:
            - name: scratch
              ephemeral:
                volumeClaimTemplate:
                  spec: {accessModes: [ReadWriteOnce], storageClassName: disk, resources: {requests: {storage: 1Gi}}}

steps:
  - apply:
      apiVersion: autoscaling.x-k8s.io/v1beta1
      kind: CapacityBuffer
      metadata: {name: web}
      spec: {replicas: 1, scalableRef: {apiGroup: apps, kind: Deployment, name: web}}
  - wait: 2m
  - expect:
      nodes.live: 1
      objects: {of: CapacityBuffer, where: {"status.conditions[type=Provisioning].status": "True"}}
  - scale: {Deployment/web: 1}
  - until: {pods.running: 1, timeout: 2m}

symptom:
  pods.wait_max: "> 30s"
  objects: {of: Node, labels: {topology.kubernetes.io/zone: zone-a}}

variants:
  - name: reported
    description: The buffer's node may be in either zone, and the cloud takes the first.
    expect: {symptom: present}
  - name: zone-selected
    description: The pod also selects the volume's zone.
    patch:
      Deployment/web: {spec: {template: {spec: {nodeSelector: {topology.kubernetes.io/zone: zone-b}}}}}
    expect: {symptom: absent, pods.wait_max: "< 30s"}
