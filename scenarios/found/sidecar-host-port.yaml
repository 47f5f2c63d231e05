apiVersion: churnlab/v1
kind: Scenario
name: sidecar-host-port
summary: >
  Two pods have a sidecar with the same host port. The scheduler keeps them apart, but Karpenter takes the second to fit beside the first,
  and never launches a node for it. The cause is in `GetHostPorts`, which reads a pod's `containers`, and not the init containers that keep running.

karpenter: {version: v1.15.2}
cloud: {catalog: ../upstream/parts/sizes.yaml, flavors: [small], boot: 5s}
# A host port of 0 is none.
vars: {ON_SIDECAR: 9000, ON_MAIN: 0}
setup:
  - ../upstream/parts/main-pool.yaml
  - apiVersion: apps/v1
    kind: Deployment
    metadata: {name: web}
    spec:
      replicas: 2
      selector:
        matchLabels: {app: web}
      template:
        metadata:
          labels: {app: web}
        spec:
          initContainers:
            - name: proxy
              image: registry.k8s.io/pause:3.10
              restartPolicy: Always
              ports: [{containerPort: 9001, hostPort: "${ON_SIDECAR}"}]
          containers:
            - name: main
              image: registry.k8s.io/pause:3.10
              resources: {requests: {cpu: 100m}}
              ports: [{containerPort: 9002, hostPort: "${ON_MAIN}"}]

steps:
  - wait: 10m

symptom: {pods.pending: 1}

variants:
  - name: on-sidecar
    description: The sidecar has the port.
    expect: {symptom: present, nodes.launched: 1, finding: [pod-stranded, {kind: node-not-accepted, cause: host-port}]}
  - name: on-main
    description: The main container has the port.
    vars: {ON_SIDECAR: 0, ON_MAIN: 9000}
    expect: {symptom: absent, nodes.launched: 2, pods.running: 2}
