# One object of each kind in an EKS cluster, with all that kubectl prints of it. `cargo xtask bench import` repeats them.
# @N@ numbers the object, @APP@ its workload and @NODE@ its node; @OWNER@ is the kind of a pod's controller.
NodePool:
  apiVersion: karpenter.sh/v1
  kind: NodePool
  metadata: {name: general}
  spec:
    template:
      spec:
        nodeClassRef: {group: karpenter.k8s.aws, kind: EC2NodeClass, name: default}
        requirements: [{key: karpenter.k8s.aws/instance-category, operator: In, values: [c, m, r]}]

NodeClaim:
  apiVersion: karpenter.sh/v1
  kind: NodeClaim
  metadata:
    annotations: &hashes {karpenter.sh/nodepool-hash: "6821555240594823858", karpenter.sh/nodepool-hash-version: v3}
    creationTimestamp: &launch "2026-05-01T10:00:00Z"
    finalizers: [karpenter.sh/termination]
    labels: &machine
      karpenter.k8s.aws/ec2nodeclass: default
      karpenter.k8s.aws/instance-category: m
      karpenter.k8s.aws/instance-cpu: "4"
      karpenter.k8s.aws/instance-cpu-manufacturer: intel
      karpenter.k8s.aws/instance-family: m5
      karpenter.k8s.aws/instance-generation: "5"
      karpenter.k8s.aws/instance-hypervisor: nitro
      karpenter.k8s.aws/instance-memory: "16384"
      karpenter.k8s.aws/instance-size: xlarge
      karpenter.sh/capacity-type: on-demand
      karpenter.sh/nodepool: general
      kubernetes.io/arch: amd64
      kubernetes.io/os: linux
      node.kubernetes.io/instance-type: m5.xlarge
      topology.k8s.aws/zone-id: use1-az1
      topology.kubernetes.io/region: us-east-1
      topology.kubernetes.io/zone: us-east-1a
    name: general-@N@
    uid: &uid 0f1e2d3c-4b5a-6978-8796-a5b4c3d2e1f0
  spec:
    nodeClassRef: {group: karpenter.k8s.aws, kind: EC2NodeClass, name: default}
    requirements:
      - {key: node.kubernetes.io/instance-type, operator: In, values: [m5.xlarge, m5.2xlarge, m5.4xlarge, m6i.xlarge, m6i.2xlarge, r5.xlarge]}
      - {key: karpenter.sh/nodepool, operator: In, values: [general]}
    resources: {requests: {cpu: 1200m, memory: 12Gi, pods: "10"}}
  status:
    allocatable: {cpu: 3920m, ephemeral-storage: 17Gi, memory: 14162Mi, pods: "58"}
    capacity: {cpu: "4", ephemeral-storage: 20Gi, memory: 15155Mi, pods: "58"}
    conditions:
      - &met {lastTransitionTime: *launch, message: "", observedGeneration: 1, reason: Launched, status: "True", type: Launched}
      - {<<: *met, reason: Registered, type: Registered}
      - {<<: *met, reason: Initialized, type: Initialized}
      - {<<: *met, reason: Ready, type: Ready}
    nodeName: node-@N@.ec2.internal
    providerID: &instance aws:///us-east-1a/i-0123456789abcdef0

Node:
  apiVersion: v1
  kind: Node
  metadata: {annotations: *hashes, creationTimestamp: "2026-05-01T10:00:25Z", labels: *machine, name: node-@N@.ec2.internal, uid: *uid}
  spec: {providerID: *instance}
  status:
    addresses: [{address: 10.0.1.17, type: InternalIP}, {address: node-@N@.ec2.internal, type: Hostname}]
    allocatable: {cpu: 3920m, ephemeral-storage: "18181869946", hugepages-1Gi: "0", hugepages-2Mi: "0", memory: 14344000Ki, pods: "58"}
    capacity: {cpu: "4", ephemeral-storage: 20893676Ki, hugepages-1Gi: "0", hugepages-2Mi: "0", memory: 15360832Ki, pods: "58"}
    conditions:
      - &health {lastHeartbeatTime: *launch, lastTransitionTime: "2026-05-01T10:00:40Z", message: kubelet is posting ready status,
          reason: KubeletReady, status: "True", type: Ready}
      - {<<: *health, status: "False", type: MemoryPressure}
      - {<<: *health, status: "False", type: DiskPressure}
      - {<<: *health, status: "False", type: PIDPressure}
    images:
      - &image
        names:
          - &digest registry.example/shop/app@sha256:9f86d081884c7d659a2feaa0c55ad015a3bf4f1b2b0b822cd15d6c15b0f00a08
          - &tag registry.example/shop/app:1.24.3
        sizeBytes: 123456789
      - *image
      - *image
      - *image
      - *image
      - *image
      - *image
      - *image
      - *image
      - *image
    nodeInfo: {architecture: amd64, bootID: *uid, containerRuntimeVersion: "containerd://2.1.4", kernelVersion: 6.12.40,
      kubeletVersion: v1.34.1, operatingSystem: linux, osImage: Amazon Linux 2023, systemUUID: *uid}

Workload:
  apiVersion: apps/v1
  kind: "@OWNER@"
  metadata: {creationTimestamp: *launch, generation: 7, name: app-@APP@, namespace: shop, uid: *uid}
  spec:
    replicas: 20
    selector: {matchLabels: {app.kubernetes.io/name: app-@APP@}}
    template:
      metadata:
        annotations: &scraping {checksum/config: 9f86d081884c7d659a2feaa0c55ad015, prometheus.io/port: "9090", prometheus.io/scrape: "true"}
        labels: &app {app.kubernetes.io/name: app-@APP@, app.kubernetes.io/part-of: shop, app.kubernetes.io/version: 1.24.3}
      spec: &pod
        containers:
          - args: [serve, --config=/etc/app/config.yaml]
            env:
              - {name: LOG_LEVEL, value: info}
              - {name: AWS_REGION, value: us-east-1}
              - {name: AWS_ROLE_ARN, value: "arn:aws:iam::111122223333:role/shop"}
              - {name: DATABASE_HOST, value: db.shop.svc.cluster.local}
              - {name: DATABASE_PASSWORD, valueFrom: {secretKeyRef: {key: password, name: database}}}
              - {name: POD_NAME, valueFrom: {fieldRef: {apiVersion: v1, fieldPath: metadata.name}}}
            image: *tag
            imagePullPolicy: IfNotPresent
            livenessProbe: &probe
              {failureThreshold: 3, httpGet: {path: /healthz, port: http, scheme: HTTP}, periodSeconds: 10, successThreshold: 1, timeoutSeconds: 1}
            name: app
            ports: [{containerPort: 8080, name: http, protocol: TCP}]
            readinessProbe: *probe
            resources: &size {limits: {memory: 1Gi}, requests: {cpu: 250m, memory: 1Gi}}
            securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}, readOnlyRootFilesystem: true}
            terminationMessagePath: /dev/termination-log
            terminationMessagePolicy: File
            volumeMounts: &mounts
              - {mountPath: /etc/app, name: config}
              - {mountPath: /var/run/secrets/kubernetes.io/serviceaccount, name: kube-api-access, readOnly: true}
        dnsPolicy: ClusterFirst
        restartPolicy: Always
        schedulerName: default-scheduler
        securityContext: {fsGroup: 1000, runAsNonRoot: true}
        serviceAccountName: shop
        terminationGracePeriodSeconds: 30
        tolerations:
          - {effect: NoExecute, key: node.kubernetes.io/not-ready, operator: Exists, tolerationSeconds: 300}
          - {effect: NoExecute, key: node.kubernetes.io/unreachable, operator: Exists, tolerationSeconds: 300}
        volumes:
          - {configMap: {defaultMode: 420, name: app-@APP@}, name: config}
          - name: kube-api-access
            projected:
              defaultMode: 420
              sources:
                - serviceAccountToken: {expirationSeconds: 3607, path: token}
                - configMap: {items: [{key: ca.crt, path: ca.crt}], name: kube-root-ca.crt}
                - downwardAPI: {items: [{fieldRef: {apiVersion: v1, fieldPath: metadata.namespace}, path: namespace}]}
  status: {availableReplicas: 20, observedGeneration: 7, readyReplicas: 20, replicas: 20, updatedReplicas: 20}

Pod:
  apiVersion: v1
  kind: Pod
  metadata:
    annotations: *scraping
    creationTimestamp: *launch
    labels: *app
    name: app-@APP@-@N@
    namespace: shop
    ownerReferences: [{apiVersion: apps/v1, blockOwnerDeletion: true, controller: true, kind: "@OWNER@", name: app-@APP@, uid: *uid}]
    resourceVersion: "123456789"
    uid: *uid
  spec: {<<: *pod, enableServiceLinks: true, nodeName: node-@NODE@.ec2.internal, preemptionPolicy: PreemptLowerPriority, priority: 0}
  status:
    conditions:
      - &step {lastProbeTime: null, lastTransitionTime: *launch, status: "True", type: PodReadyToStartContainers}
      - {<<: *step, type: Initialized}
      - {<<: *step, type: Ready}
      - {<<: *step, type: ContainersReady}
      - {<<: *step, type: PodScheduled}
    containerStatuses:
      - containerID: containerd://9f86d081884c7d659a2feaa0c55ad015a3bf4f1b2b0b822cd15d6c15b0f00a08
        image: *tag
        imageID: *digest
        lastState: {}
        name: app
        ready: true
        resources: *size
        restartCount: 0
        started: true
        state: {running: {startedAt: *launch}}
        volumeMounts: *mounts
    hostIP: 10.0.1.17
    hostIPs: [{ip: 10.0.1.17}]
    phase: Running
    podIP: 10.0.1.201
    podIPs: [{ip: 10.0.1.201}]
    qosClass: Burstable
    startTime: *launch
