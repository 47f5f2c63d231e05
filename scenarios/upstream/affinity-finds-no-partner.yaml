apiVersion: churnlab/v1
kind: Scenario
name: affinity-finds-no-partner
summary: >
  A pod must share a host with another pod, and its affinity matches none. Karpenter counts zero on every host, calls
  the constraint unsatisfiable and launches nothing.
links:
  - https://github.com/aws/karpenter-provider-aws/issues/8000

# The thread was read only in excerpts, which show the message and its counts of zero, but no cause.
# That the other pod runs in another namespace is a reconstruction.
karpenter: {version: v1.14.1}
cloud: {catalog: parts/sizes.yaml, flavors: [medium], boot: 5s}
setup:
  - parts/main-pool.yaml
  - {apiVersion: v1, kind: Namespace, metadata: {name: backend}}
  - apiVersion: apps/v1
    kind: Deployment
    metadata: {name: cache, namespace: backend}
    spec:
      selector: {matchLabels: {app: cache}}
      template:
        metadata: {labels: {app: cache}}
        spec:
          containers:
            - {name: main, image: registry.k8s.io/pause:3.10, resources: {requests: {cpu: 1}}}
patch:
  Deployment/web:
    spec:
      template:
        spec:
          affinity:
            podAffinity:
              requiredDuringSchedulingIgnoredDuringExecution:
                - {topologyKey: kubernetes.io/hostname, labelSelector: {matchLabels: {app: cache}}}
layout:
  - {pool: main, flavor: medium, pods: {Deployment/backend/cache: 1}}

steps:
  - apply: parts/web.yaml
  - wait: 1m

symptom:
  pods.pending: 1
  events: {reason: FailedScheduling, kind: Pod, message: unsatisfiable topology constraint for pod affinity}

expect: {nodes.launched: 0}

variants:
  - name: reported
    description: A term that names no namespace looks only in that of its own pod.
    expect: {symptom: present, finding: pod-unschedulable}
  - name: names-namespace
    description: The term names the namespace of the other pod.
    patch:
      Deployment/web:
        spec:
          template:
            spec:
              affinity:
                podAffinity:
                  requiredDuringSchedulingIgnoredDuringExecution:
                    - {topologyKey: kubernetes.io/hostname, namespaces: [backend], labelSelector: {matchLabels: {app: cache}}}
    expect: {symptom: absent, pods.running: 2}
