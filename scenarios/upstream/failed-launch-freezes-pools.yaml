apiVersion: churnlab/v1
kind: Scenario
name: failed-launch-freezes-pools
summary: >
  One claim whose launch keeps failing stops provisioning in every pool, until that claim times out.
links:
  - https://github.com/kubernetes-sigs/karpenter/issues/1120
  - https://github.com/kubernetes-sigs/karpenter/pull/2349

karpenter: {version: v1.14.1}
cloud:
  catalog: parts/sizes.yaml
  boot: 5s
  faults: [{type: launch-error, pool: main}]
setup: [parts/main-pool.yaml, parts/spare-pool.yaml]
patch:
  Deployment/web: {spec: {template: {spec: {nodeSelector: {karpenter.sh/nodepool: main}}}}}
  Deployment/api: {spec: {template: {spec: {nodeSelector: {karpenter.sh/nodepool: spare}}}}}

steps:
  - apply: parts/web.yaml
  - until: {nodeclaims.created: ">= 1", timeout: 1m}
  - wait: 5s
  # The claim stays. With its pod gone, the longest wait is that of the healthy pool's pod.
  - delete: Deployment/web
  - apply: parts/api.yaml
  - until: {pods.running: 1, timeout: 20m}

symptom: {pods.wait_max: "> 1m"}

variants:
  - name: reported
    description: The claim holds everything up for the 15 minutes that it has to register.
    karpenter: {version: v1.6.4}
    expect: {symptom: present, pods.wait_max: ["> 14m", "< 17m"], finding: launches-refused}
  - name: launch-timeout
    description: A launch now times out by itself, after 5 minutes.
    expect: {symptom: present, pods.wait_max: ["> 4m", "< 7m"], finding: launches-refused}
  - name: no-capacity
    description: The provider calls the failure a lack of capacity, so the claim is deleted at once.
    cloud:
      faults: [{type: insufficient-capacity, pool: main}]
    expect: {symptom: absent}
