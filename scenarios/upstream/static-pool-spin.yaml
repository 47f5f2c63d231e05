apiVersion: churnlab/v1
kind: Scenario
name: static-pool-spin
summary: >
  A static pool that finds no capacity creates and deletes claims with no back-off.
links:
  - https://github.com/Azure/karpenter-provider-azure/issues/1854
  - https://github.com/kubernetes-sigs/karpenter/issues/3176

# The reports also tell of a controller that wedges after days of this. That race is not reproduced here.
# A round of six claims takes two seconds. When the pool's controller hears of all six deletions before Karpenter's cluster state
# does, it finds the pool full and pauses for a minute. Ten minutes leave room for seven such pauses.
karpenter: {version: v1.14.1, featureGates: {StaticCapacity: true}}
cloud:
  catalog: parts/sizes.yaml
  flavors: [small]
  boot: 5s
  faults: [{type: insufficient-capacity}]

steps:
  - apply: [parts/main-pool.yaml, parts/web.yaml]
  - wait: 10m

# One try per node every ten seconds would make 366 at most.
symptom: &spin {nodeclaims.created: "> 370"}

expect: {nodes.launched: 0}

variants:
  - name: reported
    description: The pool asks for six nodes by `replicas`.
    patch:
      NodePool/main: {spec: {replicas: 6}}
      Deployment/web: {spec: {replicas: 0}}
    steps:
      - apply: [parts/main-pool.yaml, parts/web.yaml]
      - until: {<<: *spin, timeout: 10m}
    expect: {symptom: present}
  - name: dynamic
    description: Six pods ask an ordinary pool for the same nodes. It tries again every ten seconds.
    patch:
      Deployment/web: {spec: {replicas: 6}}
    expect: {symptom: absent, nodeclaims.created: ">= 180"}
