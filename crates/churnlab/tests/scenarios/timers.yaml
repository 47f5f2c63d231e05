apiVersion: churnlab/v1
kind: Scenario
name: timers
summary: Five timers whose length is known, to show that fast-forward fires each on time.
karpenter: {version: v1.14.1}
cloud:
  boot: 5s
  flavors: [{name: small, price: 0.1, capacity: {cpu: 2, memory: 4Gi}}]
  faults: [{type: never-joins, pool: unregistered}]
nodes: [{name: fixed, flavor: small, labels: {role: fixed}}]
pods:
  rules: [{of: Pod/brief, run: 30s}]
setup:
  - &pool
    apiVersion: karpenter.sh/v1
    kind: NodePool
    metadata: {name: unregistered}
    spec: {template: {spec: {requirements: []}}}
  - <<: *pool
    metadata: {name: expiring}
    spec: {template: {spec: {requirements: [], expireAfter: 7m}}}
  - <<: *pool
    metadata: {name: emptied}
    spec:
      disruption: {consolidationPolicy: WhenEmpty, consolidateAfter: 3m}
      template: {spec: {requirements: []}}
steps:
  - apply:
      - &pod
        apiVersion: v1
        kind: Pod
        metadata: {name: stuck}
        spec: &spec
          nodeSelector: {karpenter.sh/nodepool: unregistered}
          restartPolicy: Never
          containers: [{name: main, image: pause}]
      - <<: *pod
        metadata: {name: lasting}
        spec: {<<: *spec, nodeSelector: {karpenter.sh/nodepool: expiring}}
      - <<: *pod
        metadata: {name: brief}
        spec: {<<: *spec, nodeSelector: {karpenter.sh/nodepool: emptied}}
      - apiVersion: batch/v1
        kind: Job
        metadata: {name: deadline}
        spec:
          activeDeadlineSeconds: 317
          template: &on-fixed
            spec: {<<: *spec, nodeSelector: {role: fixed}}
      - apiVersion: batch/v1
        kind: CronJob
        metadata: {name: cron}
        spec:
          schedule: "*/5 * * * *"
          jobTemplate: {spec: {template: *on-fixed}}
  - wait: 15m30s
expect: {nodes.removed.empty: 1, nodes.removed.expired: 1, nodes.removed.unregistered: 1}
