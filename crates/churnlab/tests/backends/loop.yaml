apiVersion: churnlab/v1
kind: Scenario
name: short-loop
summary: The OVH spin-up loop, short enough to run in real time.

karpenter: {version: v1.14.1}
cloud:
  catalog: ovh
  flavors: [c3-4, b3-8]
  advertise: raw-capacity
  boot: 5s

vars: {CPU_LIMIT: 32}
setup: [pool.yaml]

steps:
  - apply:
      apiVersion: apps/v1
      kind: Deployment
      metadata: {name: worker}
      spec:
        selector:
          matchLabels: {app: worker}
        template:
          metadata:
            labels: {app: worker}
          spec:
            # Neither of these may matter: the account does not exist, and kind's own node has room.
            serviceAccountName: absent
            tolerations: [{operator: Exists, effect: NoSchedule}]
            containers:
              - name: task
                image: pause
                resources:
                  requests: {cpu: 500m, memory: 2500Mi}
  - wait: 45s

symptom: {nodes.wasted: ">= 2"}

variants:
  - name: baseline
    expect: {symptom: present, flavor.b3-8.launched: 0, pods.running: 0, pods.pending: 1}
  - name: ghost
    setup: [ghost.yaml]
    expect: {symptom: absent, nodes.launched: 1, flavor.b3-8.launched: 1, pods.running: 1, pods.pending: 0}
  - name: patched
    cloud: {advertise: actual}
    # The claim holds the worker's requests and no others, so no system DaemonSet was counted.
    expect: {symptom: absent, nodes.launched: 1, flavor.b3-8.launched: 1, pods.running: 1, pods.pending: 0, cpu.requested: 0.5}
