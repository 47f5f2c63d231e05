apiVersion: churnlab/v1
kind: Scenario
name: lost-reply-passes-limit
summary: >
  The API server creates a NodeClaim, its reply is lost, and Karpenter's view of claims lags. Karpenter makes claims for the same pod again,
  and launches them all, past the pool's limit. The cause is in `Provisioner.Create`, which enters a claim in the cluster's state only
  when the reply arrives. Nothing checks the limit again at launch.

karpenter: {version: v1.15.2}
cloud: {catalog: ../upstream/parts/sizes.yaml, flavors: [small], boot: 5s}
vars: {APPLIED: true}
setup: [../upstream/parts/main-pool.yaml, ../upstream/parts/web.yaml]
patch:
  NodePool/main: {spec: {limits: {cpu: 4}}}

steps:
  - until: {pods.running: 1}
  - fault: {type: stale-view, kind: NodeClaim, for: 1m}
  - fault: {type: write-error, kind: NodeClaim, applied: "${APPLIED}", count: 3}
  - scale: {Deployment/web: 2}
  - wait: 2m

symptom: {cpu.over_limit: "> 0"}

variants:
  - name: reply-lost
    description: Three writes are made, and their replies are lost.
    expect: {symptom: present, finding: {kind: limit-exceeded, cause: resources}}
  - name: write-refused
    description: The same three writes fail, and are not made.
    vars: {APPLIED: false}
    expect: {symptom: absent, nodes.launched: 2, pods.running: 2}
