apiVersion: churnlab/v1
kind: Scenario
name: ovh-installation
summary: >
  The batch cluster on OVHcloud that the ghost DaemonSet was written for: its pool, quota and
  agents, and two hours of Jobs, under each release's figures and with each kind of ghost.
  The Jobs' pace and run time are assumed.

karpenter: {version: v1.14.1}

cloud:
  catalog: ovh
  # Up to 32 vCPU and 256 GB, without GPUs.
  flavors: ["d2-*", "[bcr]2-*", "b3-{8,16,32,64,128}", "c3-{4,8,16,32,64}", "r3-{16,32,64,128,256}"]
  boot: 2m
  ready: 18s
  quota: {cpu: 32}  # the account's 34, less the system node

nodes:
  - {name: system, flavor: d2-4}

pods: {run: 4m}

vars:
  NODE_OVERHEAD_MI: 1840
  ROUNDS: 6  # of 20 minutes each

setup: [manifests/workers-pool.yaml, manifests/agents.yaml]

steps:
  - repeat:
      times: ${ROUNDS}
      every: 20m
      steps:
        - apply: manifests/tasks/default.yaml
        - wait: 5m
        - apply: manifests/tasks/light.yaml
        - wait: 5m
        - apply: manifests/tasks/heavy.yaml
        - wait: 10m

# A node is also wasted, harmlessly, when its task finds room elsewhere while it boots.
symptom: {nodes.wasted: ">= 3", pods.wait_max: "> 5m"}

matrix:
  figures:
    - name: provider-0.1
      description: Provider 0.1.0 takes a flavor's nominal size, less 100Mi.
      cloud: {advertise: ovh-provider-0.1}
    - name: provider-0.2
      description: Provider 0.2 estimates capacity and subtracts the true reserve.
      cloud: {advertise: ovh-provider-0.2}
    - name: patched
      description: Make the provider advertise each flavor's true figures.
      cloud: {advertise: actual}
      expect: {symptom: absent, pods.pending: 0}
  ghost:
    - name: plain
    - name: ghost
      description: Add a DaemonSet that requests what the kubelet reserves.
      setup: [manifests/ghost.yaml]
    - name: unscheduled-ghost
      description: Add a DaemonSet that requests what the kubelet reserves, and that is never scheduled.
      setup: [manifests/ghost.yaml]
      patch:
        DaemonSet/ghost: {spec: {template: {spec: {schedulerName: never-scheduled}}}}
