apiVersion: churnlab/v1
kind: Scenario
name: static-pool-spin
summary: >
  A static pool that finds no capacity creates and deletes claims with no back-off.
links:
  - https://github.com/Azure/karpenter-provider-azure/issues/1854
  - https://github.com/kubernetes-sigs/karpenter/issues/3176

# The reports also tell of a controller that wedges after days of this. That race is not reproduced here.
# The spin sometimes pauses until the next re-check, a minute later. So it gets three minutes.
karpenter: {version: v1.14.1, featureGates: {StaticCapacity: true}}
cloud:
  catalog: parts/sizes.yaml
  flavors: [small]
  boot: 5s
  faults: [{type: insufficient-capacity}]

steps:
  - apply: [parts/main-pool.yaml, parts/web.yaml]
  - wait: 190s

# One try per node every ten seconds would make 120 at most.
symptom: &spin {nodeclaims.created: "> 130"}

expect: {nodes.launched: 0}

variants:
  - name: reported
    description: The pool asks for six nodes by `replicas`.
    patch:
      NodePool/main: {spec: {replicas: 6}}
      Deployment/web: {spec: {replicas: 0}}
    steps:
      - apply: [parts/main-pool.yaml, parts/web.yaml]
      - until: {<<: *spin, timeout: 190s}
    expect: {symptom: present}
  - name: dynamic
    description: Six pods ask an ordinary pool for the same nodes. It tries again every ten seconds.
    patch:
      Deployment/web: {spec: {replicas: 6}}
    expect: {symptom: absent, nodeclaims.created: ">= 60"}
