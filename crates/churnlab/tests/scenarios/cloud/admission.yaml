apiVersion: churnlab/v1
kind: Scenario
name: admission
summary: Pods that name their node bypass the scheduler, and meet the kubelet.

karpenter: {version: v1.14.1}

cloud:
  flavors:
    - name: sized
      price: 1
      capacity: {cpu: "${CPU}", memory: "${MEMORY}", example.com/gpu: "${GPUS}"}
nodes:
  - {name: shared, flavor: sized, labels: {disk: "${DISK}"}}
  - {name: contested, flavor: sized}
  - {name: crowded, flavor: {name: few, price: 1, capacity: {cpu: 1, memory: 1Gi, pods: "${PODS}"}}}
  - {name: tainted, flavor: sized, taints: [{key: example.com/closed, effect: "${EFFECT}"}]}

setup:
  - {apiVersion: node.k8s.io/v1, kind: RuntimeClass, metadata: {name: heavy}, handler: heavy, overhead: {podFixed: {cpu: "2"}}}

steps:
  - apply:
      - &pod
        apiVersion: v1
        kind: Pod
        metadata: {name: resident}
        spec:
          nodeName: shared
          containers:
            - name: main
              image: pause
              ports: [{containerPort: 80, hostPort: 80}]
              resources: {limits: {cpu: 1, memory: 1Gi, example.com/gpu: 1}}
      - {<<: *pod, metadata: {name: neighbour}, spec: {nodeName: crowded, containers: &idle [{name: main, image: pause}]}}
      - {<<: *pod, metadata: {name: victim}, spec: {nodeName: contested, containers: &two [{name: main, image: pause, resources: {requests: {cpu: 2}}}]}}
  - until: {pods.running: 3}
  - apply:
      - {<<: *pod, metadata: {name: modest}, spec: {nodeName: shared, containers: *idle}}
      - {<<: *pod, metadata: {name: cpu}, spec: {nodeName: shared, containers: *two}}
      - {<<: *pod, metadata: {name: memory}, spec: {nodeName: shared, containers: [{name: main, image: pause, resources: {requests: {memory: 2Gi}}}]}}
      - {<<: *pod, metadata: {name: gpu}, spec: {nodeName: shared, containers: [{name: main, image: pause, resources: {limits: {example.com/gpu: 1}}}]}}
      - <<: *pod
        metadata: {name: init}
        spec:
          nodeName: shared
          initContainers: [{name: init, image: pause, resources: {requests: {cpu: 2}}}]
          containers: *idle
      - <<: *pod
        metadata: {name: sidecar}
        spec:
          nodeName: shared
          initContainers: [{name: sidecar, image: pause, restartPolicy: Always, resources: {requests: {cpu: 1}}}]
          containers: [{name: main, image: pause, resources: {requests: {cpu: 1}}}]
      - {<<: *pod, metadata: {name: pod-level}, spec: {nodeName: shared, resources: {requests: {cpu: 2}}, containers: *idle}}
      - {<<: *pod, metadata: {name: selector}, spec: {nodeName: shared, nodeSelector: {disk: ssd}, containers: *idle}}
      - {<<: *pod, metadata: {name: os}, spec: {nodeName: shared, os: {name: "${OS}"}, containers: *idle}}
      - {<<: *pod, metadata: {name: port}, spec: {nodeName: shared, containers: [{name: main, image: pause, ports: [{containerPort: 80, hostPort: "${PORT}"}]}]}}
      - {<<: *pod, metadata: {name: count}, spec: {nodeName: crowded, containers: *idle}}
      - {<<: *pod, metadata: {name: intolerant}, spec: {nodeName: tainted, containers: *idle}}
      - {<<: *pod, metadata: {name: critical}, spec: {nodeName: contested, priorityClassName: system-node-critical, containers: *two}}
      - {<<: *pod, metadata: {name: overhead}, spec: {nodeName: shared, runtimeClassName: heavy, containers: *idle}}
  - until: {pods.pending: 0}
  - settle: 5s

expect:
  pods.preempted: ${STRUCK}
  events: {reason: OutOfmemory, message: "requested: 2147483648, used: 1073741824", count: "${STRUCK}"}
  objects:
    - {of: Pod/modest, where: {status.phase: Running}, count: 1}
    - {of: Pod/critical, where: {status.phase: Running}, count: 1}
    - {of: Pod/intolerant, where: {status.phase: Running}, count: "${SPARED}"}
    - {of: Pod/cpu, where: {status.reason: OutOfcpu}, count: "${STRUCK}"}
    - {of: Pod/memory, where: {status.reason: OutOfmemory}, count: "${STRUCK}"}
    - {of: Pod/gpu, where: {status.reason: OutOfexample.com/gpu}, count: "${STRUCK}"}
    - {of: Pod/init, where: {status.reason: OutOfcpu}, count: "${STRUCK}"}
    - {of: Pod/sidecar, where: {status.reason: OutOfcpu}, count: "${STRUCK}"}
    - {of: Pod/overhead, where: {status.reason: OutOfcpu}, count: "${STRUCK}"}
    - {of: Pod/pod-level, where: {status.reason: OutOfcpu}, count: "${STRUCK}"}
    - {of: Pod/selector, where: {status.reason: NodeAffinity}, count: "${STRUCK}"}
    - {of: Pod/os, where: {status.reason: PodOSNotSupported}, count: "${STRUCK}"}
    - {of: Pod/port, where: {status.reason: NodePorts}, count: "${STRUCK}"}
    - {of: Pod/count, where: {status.reason: OutOfpods}, count: "${STRUCK}"}
    - {of: Pod/victim, where: {status.reason: Preempting}, count: "${STRUCK}"}

variants:
  - name: control
    vars: {SPARED: 1, STRUCK: 0, CPU: 11, MEMORY: 3Gi, GPUS: 2, PODS: 2, DISK: ssd, OS: linux, PORT: 81, EFFECT: NoSchedule}
    expect: {pods.running: 17, pods.rejected: 0}
  - name: tight
    vars: {SPARED: 0, STRUCK: 1, CPU: 2, MEMORY: 2Gi, GPUS: 1, PODS: 1, DISK: hdd, OS: windows, PORT: 80, EFFECT: NoExecute}
    # The taint eviction controller may delete the intolerant pod before the kubelet has failed it.
    expect: {pods.running: 4, pods.rejected: ">= 11"}
