# The node has 4 CPUs, 4Gi, room for 4 pods and one example.com/gpu, and the labels disk=ssd and cores=4.
an exact fit:
  others: [{requests: {cpu: "3"}}]
  pod: {requests: {cpu: "1", memory: 4Gi}}
  verdict: admitted
one millicore too many:
  others: [{requests: {cpu: "3"}}]
  pod: {requests: {cpu: 1001m}}
  verdict: "OutOfcpu: Node didn't have enough resource: cpu, requested: 1001, used: 3000, capacity: 4000"
memory is reported in bytes:
  pod: {requests: {memory: 5Gi}}
  verdict: "OutOfmemory: Node didn't have enough resource: memory, requested: 5368709120, used: 0"
the pod count is checked first:
  others: [{}, {}, {}, {}]
  pod: {requests: {cpu: "9"}}
  verdict: OutOfpods
a resource that is not requested may be overdrawn:
  others: [{requests: {cpu: "9"}}]
  pod: {requests: {cpu: "0", memory: 1Gi}}
  verdict: admitted
an extended resource that is used up:
  others: [{requests: {example.com/gpu: "1"}}]
  pod: {requests: {example.com/gpu: "1"}}
  verdict: OutOfexample.com/gpu
an extended resource that the node does not list:
  pod: {requests: {example.com/licence: "1"}}
  verdict: admitted
huge pages that the node does not list:
  pod: {requests: {hugepages-2Mi: 2Mi}}
  verdict: OutOfhugepages-2Mi
an init container is not added to the others:
  pod: {requests: {cpu: "3"}, initContainers: [{name: i, resources: {requests: {cpu: "3"}}}]}
  verdict: admitted
a sidecar is:
  pod: {requests: {cpu: "3"}, initContainers: [{name: i, restartPolicy: Always, resources: {requests: {cpu: "3"}}}]}
  verdict: OutOfcpu
overhead counts:
  pod: {requests: {cpu: "4"}, overhead: {cpu: 1m}}
  verdict: OutOfcpu
pod-level requests count:
  pod: {resources: {requests: {cpu: "5"}}}
  verdict: OutOfcpu

a selector that does not match:
  pod: {nodeSelector: {disk: hdd}}
  verdict: NodeAffinity
one matching term is enough:
  pod:
    affinity:
      nodeAffinity:
        requiredDuringSchedulingIgnoredDuringExecution:
          nodeSelectorTerms:
            - matchExpressions: [{key: disk, operator: DoesNotExist}]
            - matchExpressions: [{key: cores, operator: Gt, values: ["3"]}, {key: rack, operator: NotIn, values: [a]}]
              matchFields: [{key: metadata.name, operator: In, values: [node]}]
  verdict: admitted
a term needs all of its expressions, and an empty one matches nothing:
  pod:
    affinity:
      nodeAffinity:
        requiredDuringSchedulingIgnoredDuringExecution:
          nodeSelectorTerms:
            - {}
            - matchExpressions: [{key: disk, operator: Exists}, {key: cores, operator: Lt, values: ["4"]}]
  verdict: NodeAffinity
a host port that is taken on every address:
  others: [{ports: [{containerPort: 1, hostPort: 80}]}]
  pod: {ports: [{containerPort: 1, hostPort: 80, hostIP: 10.0.0.1}]}
  verdict: NodePorts
a host port of another protocol or address:
  others: [{ports: [{containerPort: 1, hostPort: 80, protocol: UDP}, {containerPort: 2, hostPort: 80, hostIP: 10.0.0.2}]}]
  pod: {ports: [{containerPort: 1, hostPort: 80, hostIP: 10.0.0.1}]}
  verdict: admitted
a NoSchedule taint is not the kubelet's concern:
  taints: [{key: a, effect: NoSchedule}]
  pod: {}
  verdict: admitted
a NoExecute taint of another value:
  taints: [{key: a, value: b, effect: NoExecute}]
  pod: {tolerations: [{key: a, value: c}]}
  verdict: TaintToleration
a tolerated NoExecute taint:
  taints: [{key: a, value: b, effect: NoExecute}]
  pod: {tolerations: [{operator: Exists}]}
  verdict: admitted
another operating system:
  pod: {os: {name: windows}}
  verdict: PodOSNotSupported

a high priority is not yet critical:
  others: [{requests: {cpu: "4"}}]
  pod: {requests: {cpu: "1"}, priority: 1000000000}
  verdict: OutOfcpu
a critical pod takes the smallest pod that is enough:
  others: [{requests: {cpu: 500m}}, {requests: {cpu: 2500m}}, {requests: {cpu: "1"}}]
  pod: {requests: {cpu: "1"}, priority: 2000000000}
  verdict: preempts [2]
two burstable pods go before one guaranteed:
  others: [{requests: {cpu: "2"}, qos: Guaranteed}, {requests: {cpu: "1"}}, {requests: {cpu: "1"}}]
  pod: {requests: {cpu: "2"}, priority: 2000000000}
  verdict: preempts [1, 2]
a best-effort pod frees a place:
  others: [{}, {}, {qos: BestEffort}, {}]
  pod: {priority: 2000000000}
  verdict: preempts [2]
an equal is not preempted:
  others: [{requests: {cpu: "4"}, priority: 2000000000}]
  pod: {requests: {cpu: "1"}, priority: 2000000000}
  verdict: UnexpectedAdmissionError
nothing is preempted for a port:
  others: [{requests: {cpu: "4"}, ports: [{containerPort: 1, hostPort: 80}]}]
  pod: {requests: {cpu: "1"}, ports: [{containerPort: 1, hostPort: 80}], priority: 2000000000}
  verdict: NodePorts
