apiVersion: churnlab/v1
kind: Scenario
name: containers
summary: Pods turn Ready after their probes, restart on failure, and need an address.

karpenter: {version: v1.14.1}
cloud:
  flavors: [{name: small, price: 1, capacity: {cpu: 2, memory: 4Gi}, podAddresses: 3}]
nodes: [{name: base, flavor: small}]

variants:
  - name: probes
    setup: [parts/web.yaml]
    patch:
      Deployment/web: {spec: {template: {spec: {containers: [{name: web, readinessProbe: {tcpSocket: {port: 80}, initialDelaySeconds: 60}}]}}}}
    steps:
      - until: {pods.running: 1}
      - always: {objects: {of: Pod, where: {"status.conditions[type=Ready].status": "False"}}, for: 55s}
      - wait: 10s
    expect: {objects: {of: Deployment/web, where: {status.readyReplicas: 1}}}

  - name: restarts
    pods: {rules: [{of: CronJob/flaky, run: 20s, fails: true}, {of: CronJob/sound, run: 20s}]}
    setup:
      - &cron
        apiVersion: batch/v1
        kind: CronJob
        metadata: {name: flaky}
        spec:
          schedule: "1 12 * * *"
          jobTemplate:
            spec:
              backoffLimit: 3
              template: {spec: {restartPolicy: OnFailure, containers: [{name: main, image: pause}]}}
      - {<<: *cron, metadata: {name: sound}}
    steps:
      - until: {objects: {of: Pod/flaky-*, where: {"status.containerStatuses[0].state.waiting.reason": CrashLoopBackOff, "status.containerStatuses[0].restartCount": 1}}}
      - expect: {objects: {of: Pod/flaky-*, count: 1}}
      - wait: 3m
    expect: {jobs.failed: 1, jobs.succeeded: 1}

  - name: addresses
    setup:
      - parts/web.yaml
      - {apiVersion: v1, kind: Pod, metadata: {name: host}, spec: {hostNetwork: true, containers: [{name: main, image: pause}]}}
    patch: {Deployment/web: {spec: {replicas: 5}}}
    steps:
      - wait: 1m
      - expect:
          pods.running: 4
          objects: {of: Pod, where: {spec.nodeName: base, status.phase: Pending}, count: 2}
          events: {reason: FailedCreatePodSandBox, count: 2}
      - delete: {of: Pod, labels: {app: web}, count: 5}
      - wait: 1m
    expect: {pods.running: 4, pods.pending: 2}

  - name: admission
    kubernetes: {admission: [ExtendedResourceToleration]}
    cloud: &gpus
      flavors: [{name: small, price: 1, capacity: {cpu: 2, memory: 4Gi, example.com/gpu: 1}}]
    nodes: &tainted [{name: base, flavor: small, taints: ["example.com/gpu:NoSchedule"]}]
    setup: &training
      - {apiVersion: v1, kind: Pod, metadata: {name: train}, spec: {containers: [{name: main, image: pause, resources: {limits: {example.com/gpu: 1}}}]}}
    steps: [{wait: 30s}]
    expect: {pods.running: 1}

  - {name: no-admission, cloud: *gpus, nodes: *tainted, setup: *training, steps: [{wait: 30s}], expect: {pods.pending: 1}}
