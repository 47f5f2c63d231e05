# Two workers with real kubelets beside kwok's nodes. A pod goes there only if it tolerates the
# taint churnlab.io/real-node, and it can select the label of the same name.
kind: Cluster
apiVersion: kind.x-k8s.io/v1alpha4
nodes:
  - role: control-plane
  - role: worker
  - role: worker
