apiVersion: churnlab/v1
kind: Scenario
name: affinity-group-splits
summary: >
  The pods of a group must share a zone. Karpenter leaves the first pod two zones and counts it in neither, so the
  next pod starts elsewhere, and nodes are launched in zones that the group cannot use.
links:
  - https://github.com/kubernetes-sigs/karpenter/issues/3470

# The thread was not read. Upstream's property tests in v1.16.0 name the issue, and the case is a reconstruction.
karpenter: {version: v1.16.0, settings: {batch-idle-duration: 5s}}
# Karpenter draws the zones by chance. With eight zones and six groups, it is all but certain that some group splits.
cloud:
  catalog: parts/sizes.yaml
  flavors: [small]
  zones: [zone-a, zone-b, zone-c, zone-d, zone-e, zone-f, zone-g, zone-h]
  boot: 5s
setup: [parts/main-pool.yaml]
patch:
  # Each group has nodes of its own, so that it cannot use those that another group left empty.
  NodePool/main: {spec: {template: {spec: {requirements: [{key: example.com/group, operator: Exists}]}}}}

steps:
  - repeat:
      times: 6
      steps:
        - apply:
            apiVersion: apps/v1
            kind: Deployment
            metadata: {name: "group-${INDEX}"}
            spec:
              replicas: 3
              selector: {matchLabels: {app: "group-${INDEX}"}}
              template:
                metadata: {labels: {app: "group-${INDEX}"}}
                spec:
                  nodeSelector: {example.com/group: "group-${INDEX}"}
                  affinity:
                    podAffinity:
                      requiredDuringSchedulingIgnoredDuringExecution:
                        - topologyKey: topology.kubernetes.io/zone
                          labelSelector: {matchLabels: {app: "group-${INDEX}"}}
                  containers:
                    - {name: main, image: registry.k8s.io/pause:3.10, resources: {requests: {cpu: 1500m}}}
  - until: {pods.running: 18, timeout: 3m}
  - wait: 1m

# Each of the 18 pods fills a node.
symptom: {nodes.launched: "> 18"}

variants:
  - name: reported
    description: The pods that were planned for another zone wait for a second node.
    expect: {symptom: present, finding: nodes-unused}
  - name: one-zone
    description: The pool allows one zone, so the first pod of each group is counted there.
    patch:
      NodePool/main:
        spec:
          template:
            spec:
              requirements:
                - {key: example.com/group, operator: Exists}
                - {key: topology.kubernetes.io/zone, operator: In, values: [zone-a]}
    expect: {symptom: absent, nodes.launched: 18}
