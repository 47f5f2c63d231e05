# A control plane and nothing else: every node that runs a scenario's pods is kwok's.
kind: Cluster
apiVersion: kind.x-k8s.io/v1alpha4
nodes:
  - role: control-plane
