apiVersion: churnlab/v1
kind: Scenario
name: slow-launch-collected
summary: >
  CreateFleet takes over 30s to answer. The provider's garbage collection ends the new instance, because no claim names it yet.
  The launch then succeeds with a dead instance, and the pod waits until the claim's 15 minutes to register are over.
  The cause is in `pkg/controllers/nodeclaim/garbagecollection`, which spares an instance for 30s, and does not ask whether a claim is still launching.

karpenter: {version: v1.15.0}
cloud:
  provider: aws
  catalog: ec2
  flavors: [m5.large]
  boot: 10s
  faults: [{type: slow-call, call: CreateFleet, delay: "${DELAY}", count: 1}]
vars: {MEMORY: 1Gi, DELAY: 45s}
setup: [../aws/parts/pool.yaml]

# In its first minutes the provider collects every 10s. Later it does so every 2m, and the window is hit less often.
steps:
  - apply: ../aws/parts/web.yaml
  - wait: 17m

symptom: {nodes.removed.unregistered: 1, pods.wait_max: "> 15m"}

variants:
  - name: slow
    description: The reply takes 45s.
    expect: {symptom: present, log: {matches: garbage collected cloudprovider instance}}
  - name: prompt
    description: The reply takes 20s.
    vars: {DELAY: 20s}
    expect: {symptom: absent, nodes.launched: 1, pods.running: 1}
