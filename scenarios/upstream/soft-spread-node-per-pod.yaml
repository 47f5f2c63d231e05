apiVersion: churnlab/v1
kind: Scenario
name: soft-spread-node-per-pod
summary: >
  A spread over hosts that is only a preference buys a node for every pod, and consolidation never packs them.
links:
  - https://github.com/aws/karpenter-provider-aws/issues/4907
  - https://github.com/kubernetes-sigs/karpenter/issues/666

karpenter: {version: v1.14.1}
cloud: {catalog: parts/sizes.yaml, boot: 5s}
setup: [parts/main-pool.yaml]
patch:
  NodePool/main: {spec: {disruption: {consolidationPolicy: WhenEmptyOrUnderutilized, consolidateAfter: 0s}}}
  Deployment/web:
    spec:
      replicas: 4
      template:
        spec:
          containers: [{name: main, resources: {requests: {cpu: 100m}}}]
          topologySpreadConstraints:
            - topologyKey: kubernetes.io/hostname
              maxSkew: 1
              whenUnsatisfiable: ScheduleAnyway
              labelSelector: {matchLabels: {app: web}}

steps:
  - apply: parts/web.yaml
  - until: {pods.running: 4, timeout: 1m}
  # The scheduler may have put every pod on the first node to turn Ready. Now it has them all to choose from.
  - delete: {of: Pod, labels: {app: web}}
  - wait: 4m

symptom: {nodes.live: "> 1"}

expect: {pods.running: 4}

variants:
  - name: reported
    description: Four 100m pods would fit one small node. Karpenter holds to the preference while it can buy more.
    expect: {symptom: present, nodes.launched: 4, finding: node-not-consolidated}
  - name: preferences-ignored
    description: Karpenter is told to leave preferences to the scheduler.
    karpenter: {settings: {preference-policy: Ignore}}
    expect: {symptom: absent, nodes.launched: 1}
