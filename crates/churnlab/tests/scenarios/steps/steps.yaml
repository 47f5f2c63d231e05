apiVersion: churnlab/v1
kind: Scenario
name: steps
summary: Each step is followed by a check that would not hold without it.
karpenter: {version: v1.14.1}
cloud:
  boot: 5s
  flavors: [&small {name: small, price: 0.1, capacity: {cpu: 2, memory: 4Gi}}]
vars: {REPLICAS: 1, CPU: 1500m}
setup: [pool.yaml]
variants:
  - name: control
    steps: [{apply: web.yaml}, {wait: 30s}]
    expect: {nodes.launched: 1, nodes.removed: 0, nodes.churn_per_hour: "> 0"}

  - name: workloads
    steps:
      - apply: web.yaml
      - until: {pods.running: 1}
      - phase: growth
      - scale: {Deployment/web: 3}
      - until: {pods.running: 3}
      - expect: {nodes.launched: 3, phase.growth.nodes.launched: 2}
      - phase: rest
      - delete: {of: Pod, labels: {app: web}, count: 1}
      - until: {pods.running: 2}
      - until: {pods.running: 3}
      - patch: {Deployment/web: {spec: {template: {spec: {containers: [{name: web, resources: {requests: {cpu: 100m}}}]}}}}}
      - settle: 1m
      - expect:
          nodes.live: 1
          objects: {of: Pod, where: {"spec.containers[0].resources.requests.cpu": "< 1", "spec.containers[0].image": pause}, count: 3}
      - measure: churn
      - always: {nodes.live: 1, for: 30s}
      - never: {pods.pending: "> 0", for: 30s}
    expect:
      nodes.churn_per_hour: 0
      nodes.launched: "> variants.control"
      events: [{reason: Nominated, kind: Pod}, {reason: FailedMount, count: 0}]
      log: {matches: launched nodeclaim, count: ">= 3"}
      prometheus: {name: karpenter_nodeclaims_created_total, labels: {nodepool: workers}, value: ">= 3"}

  - name: arrivals
    pods: {run: 1s}
    steps:
      - repeat:
          times: 3
          every: 20s
          steps:
            - apply: &task
                apiVersion: v1
                kind: Pod
                metadata: {name: "paced-${INDEX}"}
                spec: {restartPolicy: Never, containers: [{name: task, image: pause}]}
      - expect: {pods.succeeded: 2, pods.pending: 1}
      - repeat:
          times: 4
          every: 5s
          arrivals: random
          steps: [{apply: {<<: *task, metadata: {name: "random-${INDEX}"}}}]
      - until: {pods.succeeded: 7}

  - name: cloud-changes
    vars: {CPU: 3000m}
    steps:
      - apply: web.yaml
      - always: {nodes.launched: 0, for: 20s}
      - cloud: {flavors: [*small, {name: large, price: 0.2, capacity: {cpu: 4, memory: 8Gi}}]}
      - until: {pods.running: 1, timeout: 1m}
      - delete: Deployment/web
      - until: {nodes.removed.empty: 1, timeout: 2m}
    expect: {flavor.large.launched: 1}

  - name: karpenter-down
    steps:
      - apply: web.yaml
      - restart: {down: 1m}
      - expect: {nodes.launched: 0}
      - until: {pods.running: 1, timeout: 1m}
    expect: {pods.wait_max: "> 1m"}

  - name: restart-mid-launch
    cloud: {idempotent: false}
    steps: &mid-launch [{apply: web.yaml}, {restart: {midLaunch: true}}, {until: {pods.running: 1}}]
    expect: {nodeclaims.created: 1, nodes.launched: 2}
  - name: restart-mid-launch-idempotent
    steps: *mid-launch
    expect: {nodeclaims.created: 1, nodes.launched: 1}

  - name: spread-layout
    vars: &three-small {REPLICAS: 3, CPU: 500m}
    setup: [web.yaml]
    layout: [{pool: workers, flavor: small, count: 3, pods: {Deployment/web: 1}}]
    steps: [{expect: {nodes.live: 3, pods.running: 3}}, {wait: 2m}]
    expect: {nodes.launched: 0, nodes.live: 1, pods.evicted: 2}
  - name: protected-layout
    vars: *three-small
    setup: [web.yaml]
    patch: {NodePool/workers: {spec: {template: {metadata: {annotations: {karpenter.sh/do-not-disrupt: "true"}}}}}}
    layout: [{pool: workers, flavor: small, count: 3, pods: {Deployment/web: 1}}]
    steps: [{wait: 2m}]
    expect: {nodes.launched: 0, nodes.live: 3, pods.evicted: 0}
  - name: packed-layout
    vars: *three-small
    setup: [web.yaml]
    layout: [{pool: workers, flavor: small, pods: {Deployment/web: 3}}]
    steps: [{wait: 2m}]
    expect: {nodes.launched: 0, nodes.live: 1, pods.evicted: 0}
