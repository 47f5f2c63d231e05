# A made-up EKS cluster of two nodes, with an autoscaler and a ScaledObject. It is cut down from the form that `kubectl get -o yaml` prints.
apiVersion: karpenter.k8s.aws/v1
kind: EC2NodeClass
metadata:
  name: default
spec:
  role: KarpenterNodeRole-shop
  amiSelectorTerms:
    - alias: al2023@v20260415
  subnetSelectorTerms:
    - tags: {karpenter.sh/discovery: shop}
  securityGroupSelectorTerms:
    - tags: {karpenter.sh/discovery: shop}
---
apiVersion: karpenter.sh/v1
kind: NodePool
metadata:
  name: general
spec:
  disruption:
    consolidationPolicy: WhenEmptyOrUnderutilized
    consolidateAfter: 1m
  template:
    spec:
      nodeClassRef: {group: karpenter.k8s.aws, kind: EC2NodeClass, name: default}
      requirements:
        - {key: kubernetes.io/arch, operator: In, values: [amd64]}
        - {key: karpenter.k8s.aws/instance-family, operator: In, values: [m6i]}
        - {key: karpenter.k8s.aws/instance-size, operator: In, values: [xlarge]}
        - {key: karpenter.sh/capacity-type, operator: In, values: [on-demand]}
---
apiVersion: v1
kind: Node
metadata:
  name: ip-10-0-1-10.ec2.internal
  creationTimestamp: "2026-03-02T09:00:00Z"
  labels:
    karpenter.sh/nodepool: general
    karpenter.sh/capacity-type: on-demand
    node.kubernetes.io/instance-type: m6i.xlarge
    kubernetes.io/arch: amd64
    kubernetes.io/os: linux
    topology.kubernetes.io/region: us-east-1
    topology.kubernetes.io/zone: us-east-1a
spec:
  providerID: aws:///us-east-1a/i-00000000000000001
status:
  capacity: {cpu: "4", memory: 15698Mi, pods: "58", ephemeral-storage: 20Gi}
  allocatable: {cpu: 3920m, memory: 14705Mi, pods: "58", ephemeral-storage: 17Gi}
---
apiVersion: v1
kind: Node
metadata:
  name: ip-10-0-2-10.ec2.internal
  creationTimestamp: "2026-03-02T09:01:00Z"
  labels:
    karpenter.sh/nodepool: general
    karpenter.sh/capacity-type: on-demand
    node.kubernetes.io/instance-type: m6i.xlarge
    kubernetes.io/arch: amd64
    kubernetes.io/os: linux
    topology.kubernetes.io/region: us-east-1
    topology.kubernetes.io/zone: us-east-1b
spec:
  providerID: aws:///us-east-1b/i-00000000000000002
status:
  capacity: {cpu: "4", memory: 15698Mi, pods: "58", ephemeral-storage: 20Gi}
  allocatable: {cpu: 3920m, memory: 14705Mi, pods: "58", ephemeral-storage: 17Gi}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, namespace: shop}
spec:
  replicas: 4
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      containers:
        - name: main
          image: shop/web:1
          resources: {requests: {cpu: "1", memory: 1Gi}, limits: {cpu: "1"}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: billing, namespace: shop}
spec:
  replicas: 1
  selector: {matchLabels: {app: billing}}
  template:
    metadata: {labels: {app: billing}}
    spec:
      containers:
        - name: main
          image: shop/billing:1
          resources: {requests: {cpu: "1", memory: 1Gi}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: mail, namespace: shop}
spec:
  replicas: 0
  selector: {matchLabels: {app: mail}}
  template:
    metadata: {labels: {app: mail}}
    spec:
      containers:
        - name: main
          image: shop/mail:1
          resources: {requests: {cpu: 500m, memory: 1Gi}}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: web, namespace: shop}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}
  minReplicas: 2
  maxReplicas: 40
  metrics: [{type: Resource, resource: {name: cpu, target: {type: Utilization, averageUtilization: 60}}}]
status:
  currentReplicas: 4
  desiredReplicas: 4
  currentMetrics: [{type: Resource, resource: {name: cpu, current: {averageUtilization: 50, averageValue: 500m}}}]
---
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata: {name: mail, namespace: shop}
spec:
  scaleTargetRef: {name: mail}
  maxReplicaCount: 10
  triggers: [{type: aws-sqs-queue, metadata: {queueURL: mail, queueLength: "50"}}]
---
apiVersion: v1
kind: Pod
metadata:
  name: web-7d4b9-a
  namespace: shop
  labels: {app: web, pod-template-hash: 7d4b9}
  ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: web-7d4b9, controller: true}]
spec:
  nodeName: ip-10-0-1-10.ec2.internal
  containers: [{name: main, image: "shop/web:1", resources: {requests: {cpu: "1", memory: 1Gi}, limits: {cpu: "1"}}}]
---
apiVersion: v1
kind: Pod
metadata:
  name: web-7d4b9-b
  namespace: shop
  labels: {app: web, pod-template-hash: 7d4b9}
  ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: web-7d4b9, controller: true}]
spec:
  nodeName: ip-10-0-1-10.ec2.internal
  containers: [{name: main, image: "shop/web:1", resources: {requests: {cpu: "1", memory: 1Gi}, limits: {cpu: "1"}}}]
---
apiVersion: v1
kind: Pod
metadata:
  name: web-7d4b9-c
  namespace: shop
  labels: {app: web, pod-template-hash: 7d4b9}
  ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: web-7d4b9, controller: true}]
spec:
  nodeName: ip-10-0-2-10.ec2.internal
  containers: [{name: main, image: "shop/web:1", resources: {requests: {cpu: "1", memory: 1Gi}, limits: {cpu: "1"}}}]
---
apiVersion: v1
kind: Pod
metadata:
  name: web-7d4b9-d
  namespace: shop
  labels: {app: web, pod-template-hash: 7d4b9}
  ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: web-7d4b9, controller: true}]
spec:
  nodeName: ip-10-0-2-10.ec2.internal
  containers: [{name: main, image: "shop/web:1", resources: {requests: {cpu: "1", memory: 1Gi}, limits: {cpu: "1"}}}]
---
apiVersion: v1
kind: Pod
metadata:
  name: billing-7d4b9-a
  namespace: shop
  labels: {app: billing, pod-template-hash: 7d4b9}
  ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: billing-7d4b9, controller: true}]
spec:
  nodeName: ip-10-0-1-10.ec2.internal
  containers: [{name: main, image: "shop/billing:1", resources: {requests: {cpu: "1", memory: 1Gi}}}]
