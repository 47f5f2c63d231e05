apiVersion: churnlab/v1
kind: Scenario
name: api-faults
summary: Faults between Karpenter and the API server. Each is over before the next begins.

karpenter: {version: latest}
cloud:
  boot: 2s
  flavors: [{name: small, price: 1, capacity: {cpu: 2, memory: 4Gi}}]
setup: [parts/pool.yaml, parts/web.yaml]
patch:
  Deployment/web: {spec: {replicas: 0, template: {spec: {containers: [{name: web, image: pause, resources: {requests: {cpu: 1500m}}}]}}}}

steps:
  - fault: {type: slow-delete, delay: 1m, optional: true}
  - fault: {type: stale-view, kind: Pod, for: 40s}
  - scale: {Deployment/web: 1}
  - always: {nodeclaims.created: 0, for: 38s}
  - until: {nodeclaims.created: 1, timeout: 10s}
  - until: {pods.running: 1}

  - fault: {type: write-error, kind: NodeClaim, for: 30s}
  - scale: {Deployment/web: 2}
  - always: {nodeclaims.created: 1, for: 28s}
  - until: {pods.running: 2}

  - fault: {type: write-error, kind: NodeClaim, applied: true, count: 1}
  - scale: {Deployment/web: 3}
  - until: {pods.running: 3}

  - fault: {type: delete-on-write, kind: NodeClaim, count: 1}
  - scale: {Deployment/web: 4}
  - until: {nodeclaims.created: 5, pods.running: 4}

  - fault: {type: slow-write, kind: NodeClaim, for: 20s, delay: 40s}
  - scale: {Deployment/web: 5}
  - until: {nodeclaims.created: 6, timeout: 10s}
  - always: {pods.running: 4, for: 30s}
  - until: {pods.running: 5}

  - fault: {type: crash-on-write, kind: NodeClaim, count: 1}
  - scale: {Deployment/web: 6}
  - until: {pods.running: 6}

expect:
  log: [{matches: the write failed}, {matches: the reply was lost}, {matches: discovered karpenter version, count: 2}]
  nodeclaims.created: 7
