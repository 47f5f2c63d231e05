apiVersion: churnlab/v1
kind: Scenario
name: pod-life
summary: Each rule changes one pod, and a pod without a rule is the control.

karpenter: {version: v1.14.1}

cloud:
  flavors:
    - {name: small, price: 1, capacity: {cpu: 2, memory: 4Gi}}
nodes:
  - {name: fixed, flavor: small}

pods:
  rules:
    - {of: Pod/slow, startup: 40s}
    - {of: Pod/restarting, run: 30s}
    - {of: Pod/failing, run: 30s, fails: true}
    - {of: Job/task, run: 30s}
    - {labels: {stops: slowly}, shutdown: 40s}

steps:
  - apply:
      - &pod
        apiVersion: v1
        kind: Pod
        metadata: {name: control}
        spec:
          restartPolicy: Never
          containers: &main [{name: main, image: pause}]
      - {<<: *pod, metadata: {name: slow}, spec: {containers: *main}}
      - {<<: *pod, metadata: {name: restarting}, spec: {containers: *main}}
      - {<<: *pod, metadata: {name: failing}, spec: {restartPolicy: Never, containers: *main}}
      - {<<: *pod, metadata: {name: graceful, labels: {stops: slowly}}, spec: {terminationGracePeriodSeconds: 3600, containers: *main}}
      - {<<: *pod, metadata: {name: hurried, labels: {stops: slowly}}, spec: {terminationGracePeriodSeconds: 20, containers: *main}}
      - apiVersion: batch/v1
        kind: Job
        metadata: {name: task}
        spec: {template: {spec: {restartPolicy: Never, containers: *main}}}
  - wait: 10s
  - until: {pods.running: 6, objects: {of: Pod/slow, where: {status.phase: Pending}}}
  - until:
      pods.succeeded: 1
      objects:
        - {of: Job/task, where: {"status.conditions[type=Complete].status": "True"}}
        - {of: Pod/failing, where: {status.phase: Failed}}
        - {of: Pod/control, where: {status.phase: Running}}
        - {of: Pod/slow, where: {status.phase: Running}}
        - {of: Pod/restarting, where: {status.phase: Running}}
  - delete: [Pod/control, Pod/graceful, Pod/hurried]
  - wait: 5s
  - until: {objects: [{of: Pod/control, count: 0}, Pod/hurried, Pod/graceful]}
  - until: {objects: [{of: Pod/hurried, count: 0}, Pod/graceful]}
  - until: {objects: {of: Pod/graceful, count: 0}}
