apiVersion: churnlab/v1
kind: Scenario
name: bench
summary: The work that `cargo xtask bench` times. The expectations show that the work was done.
karpenter: {version: v1.14.1}
cloud:
  catalog: ovh
  flavors: [c3-4, b3-8, b3-16]
  advertise: actual
vars: {PODS: 1, CPU: 500m, MEMORY: 256Mi, WAIT: 1h}
setup:
  - apiVersion: karpenter.sh/v1
    kind: NodePool
    metadata: {name: workers}
    spec:
      disruption: {consolidationPolicy: WhenEmpty, consolidateAfter: 5m}
      template: {spec: {requirements: []}}
steps:
  - &deploy
    apply:
      apiVersion: apps/v1
      kind: Deployment
      metadata: {name: work}
      spec:
        replicas: ${PODS}
        selector: {matchLabels: {app: work}}
        template:
          metadata: {labels: {app: work}}
          spec:
            containers:
              - {name: work, image: pause, resources: {requests: {cpu: "${CPU}", memory: "${MEMORY}"}}}
  - wait: ${WAIT}
variants:
  - name: boot
    steps: [{wait: 1s}]
  - name: loop
    cloud: &wrong {advertise: raw-capacity, boot: 2m}
    vars: {MEMORY: 2500Mi}
    expect: {nodes.launched: 30}
  - name: quiet
    expect: {nodes.launched: 1, pods.running: 1}
  - name: quiet-day
    vars: {WAIT: 24h}
    expect: {nodes.launched: 1, pods.running: 1}
  - name: week
    patch:
      NodePool/workers: {spec: {template: {spec: {expireAfter: 168h}}}}
    # No step ends near the expiry, which would restore the small jumps. The journal shows how late it comes.
    steps: [*deploy, {wait: 167h30m}, {expect: {nodes.launched: 1}}, {wait: 1h}]
    expect: {nodes.removed.expired: 1, pods.running: 1}
  - name: burst
    cloud: {flavors: [b3-16]}
    vars: {PODS: 1000, CPU: 600m, WAIT: 2m}
    expect: {nodes.launched: 167, pods.running: 1000}
  - name: day
    cloud: *wrong
    vars: {MEMORY: 2500Mi, WAIT: 24h}
    expect: {nodes.launched: ">= 700"}
  - &scale
    name: pods-100
    cloud: {flavors: [b3-16]}
    vars: {PODS: 100, CPU: 380m}
    steps: [*deploy, {until: {pods.running: "${PODS}", timeout: 1h}}]
  - <<: *scale
    name: pods-1000
    vars: {PODS: 1000, CPU: 380m}
  - <<: *scale
    name: pods-10000
    vars: {PODS: 10000, CPU: 380m}
