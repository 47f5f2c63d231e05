apiVersion: churnlab/v1
kind: Scenario
name: spread-misses-earlier-pod
summary: >
  Two pods share a spread over hosts, and only the second selects an architecture. Its spread does not count the
  first pod, whose claim names no architecture yet, so Karpenter buys one node for both, and then another.
links:
  - https://github.com/kubernetes-sigs/karpenter/issues/3472

# The thread was not read. Upstream's property tests in v1.16.0 name the issue, and the case is a reconstruction.
karpenter: {version: v1.16.0, settings: {batch-idle-duration: 5s}}
# The first node is still booting when the next pass notices the mistake.
cloud: {catalog: parts/sizes.yaml, flavors: [small, medium], boot: 30s}
setup: [parts/main-pool.yaml]
patch:
  # Karpenter places the larger pod first.
  Deployment/api:
    spec:
      template:
        metadata: {labels: {tier: front}}
        spec:
          containers: [{name: main, resources: {requests: {cpu: 1600m}}}]
          topologySpreadConstraints:
            - &spread
              topologyKey: kubernetes.io/hostname
              maxSkew: 1
              whenUnsatisfiable: DoNotSchedule
              labelSelector: {matchLabels: {tier: front}}
  Deployment/web:
    spec:
      template:
        metadata: {labels: {tier: front}}
        spec:
          nodeSelector: {kubernetes.io/arch: amd64}
          topologySpreadConstraints: [*spread]

steps:
  - phase: first-pass
  - apply: [parts/api.yaml, parts/web.yaml]
  - until: {nodeclaims.created: ">= 1", timeout: 1m}
  - wait: 3s
  - phase: later
  - until: {pods.running: 2, timeout: 2m}

symptom: {phase.first-pass.nodeclaims.created: 1, flavor.medium.launched: 1}

expect: {nodes.launched: 2}

variants:
  - name: reported
    description: The first node is twice the size that one pod needs.
    expect: {symptom: present}
  - name: pool-names-architecture
    description: The pool requires the architecture, so the first pod is counted and each gets a small node.
    patch:
      NodePool/main:
        spec:
          template:
            spec:
              requirements:
                - {key: karpenter.sh/capacity-type, operator: In, values: [on-demand]}
                - {key: kubernetes.io/arch, operator: In, values: [amd64]}
    expect: {symptom: absent, phase.first-pass.nodeclaims.created: 2, flavor.small.launched: 2}
