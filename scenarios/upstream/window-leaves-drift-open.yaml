apiVersion: churnlab/v1
kind: Scenario
name: window-leaves-drift-open
summary: >
  A budget with a schedule is meant to confine drift to Monday night. Outside its window that budget limits nothing,
  so drift on a Thursday replaces every node.
links:
  - https://github.com/kubernetes-sigs/karpenter/issues/2183

# The thread was read only in excerpts. The budgets and the day are the reporter's, a fault stands for the new image,
# and the control is a reconstruction.
karpenter: {version: v1.14.1}
cloud: {catalog: parts/sizes.yaml, flavors: [small], boot: 5s}
start: Thu 14:50
setup: [parts/main-pool.yaml, parts/web.yaml]
patch:
  Deployment/web: {spec: {replicas: 3}}
  NodePool/main:
    spec:
      disruption:
        budgets:
          - {nodes: 35%, schedule: 0 1 * * mon, duration: 4h}
          - {nodes: 35%, reasons: [Empty]}
layout:
  - {pool: main, flavor: small, count: 3, pods: {Deployment/web: 1}}

steps:
  - fault: drift
  # Karpenter asks about drift every five minutes.
  - until: {objects: {of: NodeClaim, where: {"status.conditions[type=Drifted].status": "True"}}, timeout: 6m}
  - wait: 4m

symptom: {nodes.removed.drifted: ">= 1"}

expect: {pods.running: 3}

variants:
  - name: reported
    description: The only budget that is active on a Thursday is the one for empty nodes.
    expect: {symptom: present, nodes.removed.drifted: 3}
  - name: closed-all-week
    description: A budget of zero covers the 164 hours outside the window, and the drifted nodes wait.
    patch:
      NodePool/main:
        spec:
          disruption:
            budgets:
              - {nodes: 35%}
              - {nodes: "0", reasons: [Drifted, Underutilized], schedule: 0 5 * * mon, duration: 164h}
    expect: {symptom: absent, nodes.launched: 0, finding: drift-stuck}
