apiVersion: churnlab/v1
kind: Scenario
name: leak
summary: An instance outlives a claim whose finalizer was removed. A restart plays no part, unlike in the leak that the corpus knows.

karpenter: {version: v1.14.1}
cloud: {catalog: ../../../../scenarios/upstream/parts/sizes.yaml, boot: 5s}
setup: [../../../../scenarios/upstream/parts/main-pool.yaml, ../../../../scenarios/upstream/parts/web.yaml]
steps:
  - restart: karpenter
  - until: {pods.running: 1}
  # Karpenter would put the finalizer back.
  - fault: {type: stale-view, kind: NodeClaim, for: 20s}
  - patch: {of: NodeClaim, with: {metadata: {finalizers: null}}}
  - delete: NodeClaim
  - wait: 2m
