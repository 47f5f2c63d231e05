apiVersion: churnlab/v1
kind: Scenario
name: ovh-spin-up-loop
summary: >
  Karpenter is told that a c3-4 has 3815Mi for pods when it has 1975Mi, so it keeps launching
  nodes for a pod between the two. A ghost DaemonSet cures large pods and breaks small ones.

karpenter: {version: v1.14.1}

cloud:
  catalog: ovh
  flavors: [c3-4, b3-8, b3-16]
  advertise: raw-capacity
  boot: 2m

vars:
  POD_CPU: 500m
  POD_MEMORY: 2500Mi
  NODE_OVERHEAD_MI: 1840

setup: [manifests/workers-pool.yaml]

steps:
  - apply: manifests/worker.yaml
  - wait: 20m

symptom: {nodes.wasted: ">= 3"}

variants:
  - name: baseline
    description: The provider advertises all of a node's capacity as allocatable.
    expect: {symptom: present, nodes.launched: ">= 8", flavor.b3-8.launched: 0, pods.running: 0}
  - name: ghost
    description: Add a DaemonSet that requests the 1840Mi that the kubelet reserves. It only moves the loop to smaller pods, as small-pod-ghost shows.
    setup: [manifests/ghost.yaml]
    expect: &one-b3-8 {symptom: absent, nodes.launched: 1, flavor.b3-8.launched: 1, pods.running: 1}
  - name: unscheduled-ghost
    description: Add a DaemonSet that requests the 1840Mi that the kubelet reserves, with a schedulerName that nothing serves. Karpenter counts it, and it takes no room.
    setup: [manifests/ghost.yaml]
    patch: &never-scheduled
      DaemonSet/ghost: {spec: {template: {spec: {schedulerName: never-scheduled}}}}
    expect: *one-b3-8
  - name: patched
    description: Make the provider advertise each flavor's true allocatable.
    cloud: {advertise: actual}
    expect: *one-b3-8

  - name: small-pod
    description: A 1500Mi pod fits a real c3-4, so the wrong figure does no harm.
    vars: &small {POD_MEMORY: 1500Mi}
    expect: &one-c3-4 {symptom: absent, nodes.launched: 1, flavor.c3-4.launched: 1, pods.running: 1}
  - name: small-pod-ghost
    description: The ghost's own pod fills the real node, so now the small pod loops.
    vars: *small
    setup: [manifests/ghost.yaml]
    expect: {symptom: present, nodes.launched: ">= 8", pods.running: 0}
  - name: small-pod-unscheduled-ghost
    description: A ghost that is never scheduled leaves the room to the small pod.
    vars: *small
    setup: [manifests/ghost.yaml]
    patch: *never-scheduled
    expect: {symptom: absent, nodes.launched: "<= 2", pods.running: 1}
  - name: small-pod-patched
    description: With true figures the small pod gets the cheapest node that holds it.
    vars: *small
    cloud: {advertise: actual}
    expect: *one-c3-4
  - name: small-pod-patched-ghost
    description: A ghost left in place after the fix buys a larger node than the pod needs.
    vars: *small
    cloud: {advertise: actual}
    setup: [manifests/ghost.yaml]
    expect: *one-b3-8
