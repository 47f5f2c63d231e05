apiVersion: churnlab/v1
kind: Scenario
name: readiness
summary: A Node is tainted until it is Ready, and the pods of the only Node are evicted when it stays down.

karpenter: {version: v1.14.1}
cloud:
  boot: 10s
  ready: 1m
  flavors: [{name: small, price: 1, capacity: {cpu: 2, memory: 4Gi}}]
pods: {startup: 20s}
setup: [parts/pool.yaml, parts/web.yaml]

variants:
  - name: joining
    setup:
      - apiVersion: apps/v1
        kind: DaemonSet
        metadata: {name: network}
        spec:
          selector: {matchLabels: {app: network}}
          template:
            metadata: {labels: {app: network}}
            spec: {hostNetwork: true, tolerations: [{operator: Exists}], containers: [{name: main, image: pause}]}
    steps:
      - wait: 50s
      - expect:
          objects:
            - {of: Node, where: {"status.conditions[type=Ready].status": "False", "spec.taints[key=node.kubernetes.io/not-ready].effect": NoSchedule}, count: 1}
            - {of: Pod, labels: {app: web}, where: {spec.nodeName: null}, count: 1}
            - {of: Pod, labels: {app: network}, where: {status.phase: Running}, count: 1}
      - until: {pods.running: 1}
    expect: {pods.wait_max: [">= 90s", "< 110s"], nodes.launched: 1}

  - name: not-ready
    steps: [{until: {pods.running: 1}}, {fault: not-ready}, {never: {pods.evicted: 1, for: 290s}}, {wait: 1m}]
    expect: {pods.evicted: 1, nodes.launched: 2}

  - name: brief-silence
    steps:
      - until: {pods.running: 1}
      - fault: {type: not-ready, status: Unknown, for: 2m}
      - always: {objects: {of: Node, where: {"status.conditions[type=Ready].status": "True"}}, for: 45s}
      - wait: 20s
      - expect:
          objects:
            - {of: Node, where: {"status.conditions[type=Ready].status": Unknown, "spec.taints[key=node.kubernetes.io/unreachable].effect": NoSchedule}}
            - {of: Pod, where: {"status.conditions[type=Ready].status": "False"}}
      - wait: 8m
    expect:
      pods.evicted: 0
      objects: {of: Pod, where: {"status.conditions[type=Ready].status": "True"}, count: 1}

  - name: silence
    steps: &silence [{until: {pods.running: 1}}, {fault: {type: not-ready, status: Unknown}}, {wait: 14m}]
    expect: {pods.evicted: 1, nodes.launched: 2, nodes.removed: 0}

  - name: repaired
    karpenter: {featureGates: {NodeRepair: true}}
    steps: *silence
    expect: {pods.evicted: 1, nodes.launched: 2, nodes.removed: 1, pods.running: 1}
