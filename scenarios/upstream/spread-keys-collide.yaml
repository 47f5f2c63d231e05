apiVersion: churnlab/v1
kind: Scenario
name: spread-keys-collide
summary: >
  Two Deployments spread over hosts, and `matchLabelKeys` tells their pods apart. On Kubernetes 1.34 Karpenter takes
  the two spreads for one, and plans all pods of one Deployment onto a single node.
links:
  - https://github.com/kubernetes-sigs/karpenter/pull/2479
  - https://github.com/kubernetes-sigs/karpenter/pull/2471

# The long batch makes sure that the first pass sees all six pods.
karpenter: {version: v1.6.4, settings: {batch-idle-duration: 10s}}
cloud: {catalog: parts/sizes.yaml, flavors: [small], boot: 5s}
setup: [parts/main-pool.yaml, parts/spare-pool.yaml]
# Either Deployment may lose its spread. With a pool for each, the number of nodes shows it both ways.
patch:
  Deployment/web:
    spec:
      replicas: 3
      template:
        spec:
          nodeSelector: {karpenter.sh/nodepool: main}
          containers: &tiny [{name: main, resources: {requests: {cpu: 100m}}}]
          topologySpreadConstraints: &spread
            - topologyKey: kubernetes.io/hostname
              maxSkew: 1
              whenUnsatisfiable: DoNotSchedule
              labelSelector: {}
              matchLabelKeys: [app]
  Deployment/api:
    spec:
      replicas: 3
      template:
        spec:
          nodeSelector: {karpenter.sh/nodepool: spare}
          containers: *tiny
          topologySpreadConstraints: *spread

steps:
  - phase: first-pass
  - apply: [parts/web.yaml, parts/api.yaml]
  - until: {nodeclaims.created: ">= 1", timeout: 1m}
  - wait: 3s
  - phase: later
  - until: {pods.running: 6, timeout: 2m}

symptom: {phase.first-pass.nodeclaims.created: 4}

variants:
  - name: reported
    description: The API server and Karpenter each add the key to the selector, and the two copies cancel out in its hash.
    expect: {symptom: present}
  - name: fixed
    description: Each pod gets a node.
    karpenter: {version: v1.8.2}
    expect: {symptom: absent, phase.first-pass.nodeclaims.created: 6}
