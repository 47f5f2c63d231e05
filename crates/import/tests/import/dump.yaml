# A small EKS cluster. Every word that must not leave it holds "hunter", and every name "acme".
apiVersion: v1
items:
- apiVersion: karpenter.sh/v1
  kind: NodePool
  metadata: {name: acme-general, uid: hunter, annotations: {note: hunter}}
  spec:
    template:
      metadata: {labels: {acme.com/team: acme-shop, node-restriction.kubernetes.io/acme: acme}}
      spec:
        nodeClassRef: {group: karpenter.k8s.aws, kind: EC2NodeClass, name: acme-class}
        taints: [{key: acme.com/only, value: acme-shop, effect: NoSchedule}]
        requirements:
        - {key: karpenter.k8s.aws/instance-family, operator: In, values: [m5], minValues: 1}
  status: {resources: {cpu: "4"}}
- apiVersion: karpenter.k8s.aws/v1
  kind: EC2NodeClass
  metadata: {name: acme-class}
  spec: {role: acme, userData: hunter, kubelet: {maxPods: 40}}
- apiVersion: karpenter.sh/v1
  kind: NodeClaim
  metadata:
    name: acme-general-a
    creationTimestamp: "2026-05-01T10:00:00Z"
    labels: &large
      karpenter.sh/nodepool: acme-general
      karpenter.sh/capacity-type: on-demand
      node.kubernetes.io/instance-type: m5.large
      topology.kubernetes.io/zone: us-east-1a
      karpenter.k8s.aws/instance-family: m5
      karpenter.k8s.aws/instance-memory: "8192"
      acme.com/team: acme-shop
  status:
    nodeName: acme-node-a
    providerID: hunter
    capacity: {cpu: "2", memory: 7395Mi, pods: "40"}
    allocatable: {cpu: 1930m, memory: 6782Mi, pods: "40"}
    conditions: [{type: Launched, status: "True", lastTransitionTime: "2026-05-01T10:00:02Z"}]
- apiVersion: v1
  kind: Node
  metadata: {name: acme-node-a, creationTimestamp: "2026-05-01T10:00:22Z", labels: *large}
  status:
    capacity: {cpu: "2", memory: 7400Mi, pods: "40", hugepages-1Gi: "0", acme.com/dongle: "1"}
    allocatable: {cpu: 1930m, memory: 6605Mi, pods: "40", hugepages-1Gi: "0"}
    conditions: [{type: Ready, status: "True", lastTransitionTime: "2026-05-01T10:00:27Z"}]
- apiVersion: v1
  kind: Node
  metadata: {name: acme-node-b, labels: *large}
  status:
    capacity: {cpu: "2", memory: 7395Mi, pods: "40"}
    allocatable: {cpu: 1930m, memory: 6600Mi, pods: "40"}
- apiVersion: v1
  kind: Node
  metadata: {name: ip-10-0-7-217.acme, labels: {node.kubernetes.io/instance-type: t3.small}}
  spec: {taints: [{key: CriticalAddonsOnly, effect: NoSchedule}]}
  status: {capacity: {cpu: "2", memory: 1900Mi, acme.com/dongle: "1"}, allocatable: {cpu: "2", memory: 1400Mi}}
- apiVersion: apps/v1
  kind: Deployment
  metadata: {name: acme-web, namespace: acme}
  spec:
    replicas: 1
    selector: {matchLabels: {app: acme-web}}
    template:
      metadata: {labels: {app: acme-web, app.kubernetes.io/acme: "true"}, annotations: {checksum: hunter}}
      spec:
        serviceAccountName: hunter
        nodeSelector: {topology.ebs.csi.aws.com/zone: us-east-1a}
        os: {name: linux}
        tolerations: &shop [{key: acme.com/only, value: acme-shop}]
        volumes: [{name: keys, secret: {secretName: hunter}}]
        containers:
        - &web
          name: acme-web
          image: hunter
          command: [hunter]
          env: [{name: PASSWORD, value: hunter}]
          resources: {requests: {cpu: 100m, memory: 1Gi}}
- apiVersion: v1
  kind: Pod
  metadata:
    name: acme-web-5d8f-abcde
    namespace: acme
    labels: {app: acme-web, pod-template-hash: 5d8f}
    ownerReferences: [{kind: ReplicaSet, name: acme-web-5d8f, controller: true}]
  spec:
    nodeName: acme-node-a
    containers: [*web, {name: acme-proxy, resources: {requests: {memory: 128Mi}}}]
- apiVersion: apps/v1
  kind: StatefulSet
  metadata: {name: acme-db-12, namespace: acme}
  spec:
    selector: {matchLabels: {app: acme-db}}
    template:
      metadata: {labels: {app: acme-db}}
      spec: {priorityClassName: acme-high, tolerations: *shop, containers: [{name: acme-db}]}
    volumeClaimTemplates: [{metadata: {name: acme-data}}]
- apiVersion: v1
  kind: Pod
  metadata:
    name: acme-db-12-0
    namespace: acme
    ownerReferences: [{kind: StatefulSet, name: acme-db-12, controller: true}]
  spec: {nodeName: acme-node-a, priority: 500, containers: [{name: acme-db}]}
- apiVersion: v1
  kind: PersistentVolumeClaim
  metadata: {name: acme-data-acme-db-12-0, namespace: acme}
  spec: {volumeName: pvc-1}
- apiVersion: v1
  kind: PersistentVolume
  metadata: {name: pvc-1}
  spec:
    csi: {driver: ebs.csi.aws.com, volumeHandle: hunter}
    nodeAffinity:
      required:
        nodeSelectorTerms:
        - matchExpressions: [{key: topology.ebs.csi.aws.com/zone, operator: In, values: [us-east-1a]}]
- apiVersion: v1
  kind: Pod
  metadata:
    name: acme-agent-xyz
    namespace: kube-system
    labels: {app: acme-agent, controller-revision-hash: abc}
    ownerReferences: [{kind: DaemonSet, name: acme-agent, controller: true}]
  spec:
    nodeName: acme-node-a
    tolerations: [{operator: Exists}]
    affinity:
      nodeAffinity:
        requiredDuringSchedulingIgnoredDuringExecution:
          nodeSelectorTerms: [{matchFields: [{key: metadata.name, operator: In, values: [acme-node-a]}]}]
    containers: [{name: acme-agent, resources: {requests: {memory: 100Mi}}}]
- apiVersion: v1
  kind: Pod
  metadata: {name: acme-report, namespace: acme}
  spec:
    nodeSelector: {acme.com/team: acme-shop}
    tolerations: *shop
    containers: [{name: acme-report, resources: {limits: {memory: 6600Mi}}}]
  status: {phase: Pending}
- apiVersion: batch/v1
  kind: Job
  metadata: {name: acme-done, namespace: acme}
  spec: {template: {spec: {containers: [{name: hunter}]}}}
  status: {conditions: [{type: Complete, status: "True"}]}
- apiVersion: v1
  kind: Pod
  metadata: {name: hunter, annotations: {helm.sh/hook: test}}
  spec: {containers: [{name: hunter}]}
- {apiVersion: v1, kind: Namespace, metadata: {name: acme, labels: {pod-security.kubernetes.io/enforce: restricted}}}
- {apiVersion: v1, kind: Secret, metadata: {name: hunter}, data: {key: hunter}}
kind: List
