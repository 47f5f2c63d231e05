apiVersion: churnlab/v1
kind: Scenario
name: relaxing-forgets-spread
summary: >
  Two pods must spread over hosts. Karpenter relaxes the second so that it tolerates a `PreferNoSchedule` taint, which
  starts the counts of its spread again. It plans both pods onto one node.
links:
  - https://github.com/kubernetes-sigs/karpenter/issues/3401

# The thread was not read. Upstream's property tests in v1.16.0 name the issue, and the case is a reconstruction.
karpenter: {version: v1.16.0, settings: {batch-idle-duration: 5s}}
cloud: {catalog: parts/sizes.yaml, flavors: [medium], boot: 5s}
setup: [parts/main-pool.yaml, parts/spare-pool.yaml]
patch:
  # The first pod uses up the main pool, so the second can have a node of its own only in the tainted one.
  NodePool/main: {spec: {weight: 100, limits: {cpu: 4}}}
  NodePool/spare: {spec: {template: {spec: {taints: [{key: example.com/spare, effect: PreferNoSchedule}]}}}}
  Deployment/web:
    spec:
      replicas: 2
      template:
        spec:
          topologySpreadConstraints:
            - topologyKey: kubernetes.io/hostname
              maxSkew: 1
              whenUnsatisfiable: DoNotSchedule
              labelSelector: {matchLabels: {app: web}}

steps:
  - apply: parts/web.yaml
  - until: {pods.running: 2, timeout: 2m}
  - wait: 30s

symptom: {nodes.launched: 1}

variants:
  - name: reported
    description: The scheduler sees only one host, and so lets both pods run on it.
    expect: {symptom: present}
  - name: tolerated
    description: The pods tolerate the taint from the start, so nothing is relaxed and a node is launched for each.
    patch:
      Deployment/web: {spec: {template: {spec: {tolerations: [{operator: Exists, effect: PreferNoSchedule}]}}}}
    expect: {symptom: absent, nodes.launched: 2}
