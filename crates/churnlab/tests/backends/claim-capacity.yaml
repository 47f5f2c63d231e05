apiVersion: churnlab/v1
kind: Scenario
name: short-claim-capacity
summary: Upstream's kwok provider overruns a pool's limit, short enough to run in real time.

karpenter: {version: v1.14.1}
cloud:
  provider: upstream-kwok
  boot: 5s
  flavors:
    - {name: medium, price: 0.10, capacity: {cpu: 4, memory: 16Gi}}

vars: {CPU_LIMIT: 10}
setup: [pool.yaml]

steps:
  - apply:
      apiVersion: apps/v1
      kind: Deployment
      metadata: {name: apart}
      spec:
        replicas: 4
        selector:
          matchLabels: {app: apart}
        template:
          metadata:
            labels: {app: apart}
          spec:
            containers:
              - name: task
                image: pause
                ports: [{containerPort: 80, hostPort: 80}]
                resources:
                  requests: {cpu: 600m}
  - wait: 40s

symptom: {cpu.over_limit: "> 0"}

variants:
  - name: upstream
    expect: {symptom: present, nodes.launched: 4, cpu.claimed: 2.4, cpu.actual: 16}
  - name: patched
    cloud: {patches: [pr-3206]}
    expect: {symptom: absent, nodes.launched: 2, cpu.claimed: 8, cpu.actual: 8}
