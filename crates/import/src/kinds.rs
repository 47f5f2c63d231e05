//! The kinds of object that an import reads.

use churnlab_scenario::pod_path;
use serde_json::Value;

use crate::json::{items, text};

#[derive(Debug, Clone, Copy)]
pub struct Kind {
    pub api_version: &'static str,
    pub name: &'static str,
    pub plural: &'static str,
    pub(crate) namespaced: bool,
    /// The keys of its `spec` that are kept as they are.
    pub(crate) spec: &'static [&'static str],
}

const fn kind(
    api_version: &'static str,
    name: &'static str,
    plural: &'static str,
    namespaced: bool,
    spec: &'static [&'static str],
) -> Kind {
    Kind { api_version, name, plural, namespaced, spec }
}

#[rustfmt::skip]
pub const KINDS: &[Kind] = &[
    kind("karpenter.sh/v1", "NodePool", "nodepools", false, &["disruption", "limits", "weight", "replicas"]),
    kind("karpenter.sh/v1", "NodeClaim", "nodeclaims", false, &[]),
    kind("karpenter.sh/v1alpha1", "NodeOverlay", "nodeoverlays", false,
        &["requirements", "price", "priceAdjustment", "capacity", "weight"]),
    kind("karpenter.k8s.aws/v1", "EC2NodeClass", "ec2nodeclasses", false, &[]),
    kind("v1", "Node", "nodes", false, &["taints", "unschedulable"]),
    kind("v1", "Namespace", "namespaces", false, &[]),
    kind("v1", "Pod", "pods", true, &[]),
    kind("v1", "ReplicationController", "replicationcontrollers", true, &["replicas", "selector"]),
    kind("v1", "LimitRange", "limitranges", true, &["limits"]),
    kind("v1", "PersistentVolume", "persistentvolumes", false, &[]),
    kind("v1", "PersistentVolumeClaim", "persistentvolumeclaims", true,
        &["volumeName", "storageClassName", "accessModes"]),
    kind("storage.k8s.io/v1", "StorageClass", "storageclasses", false, &[]),
    kind("storage.k8s.io/v1", "CSINode", "csinodes", false, &[]),
    kind("apps/v1", "DaemonSet", "daemonsets", true, &["selector"]),
    kind("apps/v1", "Deployment", "deployments", true, &["replicas", "selector"]),
    kind("apps/v1", "ReplicaSet", "replicasets", true, &["replicas", "selector"]),
    kind("apps/v1", "StatefulSet", "statefulsets", true, &["replicas", "selector", "podManagementPolicy", "ordinals"]),
    kind("batch/v1", "Job", "jobs", true, &[]),
    kind("batch/v1", "CronJob", "cronjobs", true, &["schedule", "timeZone", "suspend", "concurrencyPolicy"]),
    kind("policy/v1", "PodDisruptionBudget", "poddisruptionbudgets", true,
        &["selector", "minAvailable", "maxUnavailable", "unhealthyPodEvictionPolicy"]),
    kind("scheduling.k8s.io/v1", "PriorityClass", "priorityclasses", false, &[]),
    kind("node.k8s.io/v1", "RuntimeClass", "runtimeclasses", false, &[]),
];

impl Kind {
    /// Without these, nothing can be said of a cluster.
    pub fn is_essential(&self) -> bool {
        ["NodePool", "Node", "Pod", "DaemonSet"].contains(&self.name)
    }

    /// Any version of the group will do.
    pub(crate) fn of(object: &Value) -> Option<&'static Self> {
        let own = group(text(&object["apiVersion"]));
        KINDS.iter().find(|kind| object["kind"] == kind.name && group(kind.api_version) == own)
    }

    /// The field that an object cut short is likeliest to lack.
    pub(crate) fn missing_field(&self, object: &Value) -> Option<&'static str> {
        let metadata = &object["metadata"];
        if metadata["name"].is_null() && metadata["generateName"].is_null() {
            return Some("name");
        }
        if self.name == "NodePool" && !object["spec"]["template"].is_object() {
            return Some("template");
        }
        let pod = object.pointer(pod_path(self.name)?).unwrap_or(&Value::Null);
        items(&pod["spec"]["containers"]).is_empty().then_some("containers")
    }
}

fn group(api_version: &str) -> Option<&str> {
    api_version.split_once('/').map(|(group, _)| group)
}
