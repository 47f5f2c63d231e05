# A made-up EKS cluster of four nodes, cut down from the form that `kubectl get -o yaml` prints.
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
apiVersion: v1
kind: Node
metadata:
  name: ip-10-0-3-10.ec2.internal
  creationTimestamp: "2026-03-02T09:02:00Z"
  labels:
    karpenter.sh/nodepool: general
    karpenter.sh/capacity-type: on-demand
    node.kubernetes.io/instance-type: m6i.xlarge
    kubernetes.io/arch: amd64
    kubernetes.io/os: linux
    topology.kubernetes.io/region: us-east-1
    topology.kubernetes.io/zone: us-east-1a
spec:
  providerID: aws:///us-east-1a/i-00000000000000003
status:
  capacity: {cpu: "4", memory: 15698Mi, pods: "58", ephemeral-storage: 20Gi}
  allocatable: {cpu: 3920m, memory: 14705Mi, pods: "58", ephemeral-storage: 17Gi}
---
apiVersion: v1
kind: Node
metadata:
  name: ip-10-0-4-10.ec2.internal
  creationTimestamp: "2026-03-02T09:03:00Z"
  labels:
    karpenter.sh/nodepool: general
    karpenter.sh/capacity-type: on-demand
    node.kubernetes.io/instance-type: m6i.xlarge
    kubernetes.io/arch: amd64
    kubernetes.io/os: linux
    topology.kubernetes.io/region: us-east-1
    topology.kubernetes.io/zone: us-east-1b
spec:
  providerID: aws:///us-east-1b/i-00000000000000004
status:
  capacity: {cpu: "4", memory: 15698Mi, pods: "58", ephemeral-storage: 20Gi}
  allocatable: {cpu: 3920m, memory: 14705Mi, pods: "58", ephemeral-storage: 17Gi}
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: kube-proxy, namespace: kube-system}
spec:
  selector: {matchLabels: {app: kube-proxy}}
  template:
    metadata: {labels: {app: kube-proxy}}
    spec:
      priorityClassName: system-node-critical
      tolerations: [{operator: Exists}]
      containers:
        - name: kube-proxy
          image: example.com/kube-proxy:1
          resources: {requests: {cpu: 100m}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, namespace: shop}
spec:
  replicas: 6
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      containers:
        - name: web
          image: example.com/web:1
          resources: {requests: {cpu: 1200m, memory: 3Gi}}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: web, namespace: shop}
spec:
  maxUnavailable: 1
  selector: {matchLabels: {app: web}}
---
apiVersion: v1
kind: Pod
metadata:
  name: web-7c9d5-p0
  namespace: shop
  labels: {app: web, pod-template-hash: 7c9d5}
  ownerReferences: [{kind: ReplicaSet, name: web-7c9d5, controller: true}]
spec:
  nodeName: ip-10-0-1-10.ec2.internal
  containers:
    - name: web
      image: example.com/web:1
      resources: {requests: {cpu: 1200m, memory: 3Gi}}
---
apiVersion: v1
kind: Pod
metadata:
  name: web-7c9d5-p1
  namespace: shop
  labels: {app: web, pod-template-hash: 7c9d5}
  ownerReferences: [{kind: ReplicaSet, name: web-7c9d5, controller: true}]
spec:
  nodeName: ip-10-0-1-10.ec2.internal
  containers:
    - name: web
      image: example.com/web:1
      resources: {requests: {cpu: 1200m, memory: 3Gi}}
---
apiVersion: v1
kind: Pod
metadata:
  name: web-7c9d5-p2
  namespace: shop
  labels: {app: web, pod-template-hash: 7c9d5}
  ownerReferences: [{kind: ReplicaSet, name: web-7c9d5, controller: true}]
spec:
  nodeName: ip-10-0-2-10.ec2.internal
  containers:
    - name: web
      image: example.com/web:1
      resources: {requests: {cpu: 1200m, memory: 3Gi}}
---
apiVersion: v1
kind: Pod
metadata:
  name: web-7c9d5-p3
  namespace: shop
  labels: {app: web, pod-template-hash: 7c9d5}
  ownerReferences: [{kind: ReplicaSet, name: web-7c9d5, controller: true}]
spec:
  nodeName: ip-10-0-2-10.ec2.internal
  containers:
    - name: web
      image: example.com/web:1
      resources: {requests: {cpu: 1200m, memory: 3Gi}}
---
apiVersion: v1
kind: Pod
metadata:
  name: web-7c9d5-p4
  namespace: shop
  labels: {app: web, pod-template-hash: 7c9d5}
  ownerReferences: [{kind: ReplicaSet, name: web-7c9d5, controller: true}]
spec:
  nodeName: ip-10-0-3-10.ec2.internal
  containers:
    - name: web
      image: example.com/web:1
      resources: {requests: {cpu: 1200m, memory: 3Gi}}
---
apiVersion: v1
kind: Pod
metadata:
  name: web-7c9d5-p5
  namespace: shop
  labels: {app: web, pod-template-hash: 7c9d5}
  ownerReferences: [{kind: ReplicaSet, name: web-7c9d5, controller: true}]
spec:
  nodeName: ip-10-0-3-10.ec2.internal
  containers:
    - name: web
      image: example.com/web:1
      resources: {requests: {cpu: 1200m, memory: 3Gi}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: api, namespace: shop}
spec:
  replicas: 3
  selector: {matchLabels: {app: api}}
  template:
    metadata: {labels: {app: api}}
    spec:
      containers:
        - name: api
          image: example.com/api:1
          resources: {requests: {cpu: 1200m, memory: 3Gi}}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: api, namespace: shop}
spec:
  maxUnavailable: 1
  selector: {matchLabels: {app: api}}
---
apiVersion: v1
kind: Pod
metadata:
  name: api-7c9d5-p0
  namespace: shop
  labels: {app: api, pod-template-hash: 7c9d5}
  ownerReferences: [{kind: ReplicaSet, name: api-7c9d5, controller: true}]
spec:
  nodeName: ip-10-0-1-10.ec2.internal
  containers:
    - name: api
      image: example.com/api:1
      resources: {requests: {cpu: 1200m, memory: 3Gi}}
---
apiVersion: v1
kind: Pod
metadata:
  name: api-7c9d5-p1
  namespace: shop
  labels: {app: api, pod-template-hash: 7c9d5}
  ownerReferences: [{kind: ReplicaSet, name: api-7c9d5, controller: true}]
spec:
  nodeName: ip-10-0-2-10.ec2.internal
  containers:
    - name: api
      image: example.com/api:1
      resources: {requests: {cpu: 1200m, memory: 3Gi}}
---
apiVersion: v1
kind: Pod
metadata:
  name: api-7c9d5-p2
  namespace: shop
  labels: {app: api, pod-template-hash: 7c9d5}
  ownerReferences: [{kind: ReplicaSet, name: api-7c9d5, controller: true}]
spec:
  nodeName: ip-10-0-4-10.ec2.internal
  containers:
    - name: api
      image: example.com/api:1
      resources: {requests: {cpu: 1200m, memory: 3Gi}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: worker, namespace: shop}
spec:
  replicas: 2
  selector: {matchLabels: {app: worker}}
  template:
    metadata: {labels: {app: worker}}
    spec:
      containers:
        - name: worker
          image: example.com/worker:1
          resources: {requests: {cpu: 1200m, memory: 3Gi}}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: worker, namespace: shop}
spec:
  maxUnavailable: 1
  selector: {matchLabels: {app: worker}}
---
apiVersion: v1
kind: Pod
metadata:
  name: worker-7c9d5-p0
  namespace: shop
  labels: {app: worker, pod-template-hash: 7c9d5}
  ownerReferences: [{kind: ReplicaSet, name: worker-7c9d5, controller: true}]
spec:
  nodeName: ip-10-0-3-10.ec2.internal
  containers:
    - name: worker
      image: example.com/worker:1
      resources: {requests: {cpu: 1200m, memory: 3Gi}}
---
apiVersion: v1
kind: Pod
metadata:
  name: worker-7c9d5-p1
  namespace: shop
  labels: {app: worker, pod-template-hash: 7c9d5}
  ownerReferences: [{kind: ReplicaSet, name: worker-7c9d5, controller: true}]
spec:
  nodeName: ip-10-0-4-10.ec2.internal
  containers:
    - name: worker
      image: example.com/worker:1
      resources: {requests: {cpu: 1200m, memory: 3Gi}}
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
        - name: billing
          image: example.com/billing:1
          resources: {requests: {cpu: 1200m, memory: 3Gi}}
      nodeSelector: {kubernetes.io/arch: amd64}
---
apiVersion: v1
kind: Pod
metadata:
  name: billing-7c9d5-p0
  namespace: shop
  labels: {app: billing, pod-template-hash: 7c9d5}
  ownerReferences: [{kind: ReplicaSet, name: billing-7c9d5, controller: true}]
spec:
  nodeName: ip-10-0-4-10.ec2.internal
  containers:
    - name: billing
      image: example.com/billing:1
      resources: {requests: {cpu: 1200m, memory: 3Gi}}
  nodeSelector: {kubernetes.io/arch: amd64}
