//! The kinds of object that an import reads.

use churnlab_fields::stand_ins::{ROLLOUT, SCALED_OBJECT};
use churnlab_k8s::autoscaler::AUTOSCALER;
use churnlab_k8s::kinds::{self, EC2_NODE_CLASS, group_of, pod_path};
use serde_json::Value;

use crate::json::{items, text};

#[derive(Debug, Clone, Copy)]
pub struct Kind {
    pub api_version: &'static str,
    pub name: &'static str,
    pub plural: &'static str,
    pub(crate) namespaced: bool,
}

const fn kept(name: &str) -> Kind {
    of(kinds::Kind::named(name))
}

const fn of(kind: &kinds::Kind) -> Kind {
    let kinds::Kind { api_version, name, plural, namespaced, .. } = *kind;
    Kind { api_version, name, plural, namespaced }
}

#[rustfmt::skip]
pub const KINDS: &[Kind] = &[
    kept("NodePool"), kept("NodeClaim"), kept("NodeOverlay"),
    of(&EC2_NODE_CLASS),
    kept("Node"), kept("Namespace"), kept("Pod"), kept("ReplicationController"), kept("LimitRange"),
    kept("PersistentVolume"), kept("PersistentVolumeClaim"), kept("StorageClass"), kept("CSINode"),
    kept("DaemonSet"), kept("Deployment"), kept("ReplicaSet"), kept("StatefulSet"), kept("Job"), kept("CronJob"),
    kept("PodDisruptionBudget"), kept("PriorityClass"), kept("RuntimeClass"), kept(AUTOSCALER),
    Kind { api_version: "keda.sh/v1alpha1", name: SCALED_OBJECT, plural: "scaledobjects", namespaced: true },
    Kind { api_version: "argoproj.io/v1alpha1", name: ROLLOUT, plural: "rollouts", namespaced: true },
];

impl Kind {
    /// Without these, nothing can be said of a cluster.
    pub fn is_essential(&self) -> bool {
        ["NodePool", "Node", "Pod", "DaemonSet"].contains(&self.name)
    }

    /// Any version of the group will do. A kind that runs only by its stand-in is listed, but is never found.
    pub(crate) fn of(object: &Value) -> Option<&'static Self> {
        let own = group_of(text(&object["apiVersion"]));
        let mut kept = KINDS.iter().filter(|kind| ![ROLLOUT, SCALED_OBJECT].contains(&kind.name));
        kept.find(|kind| object["kind"] == kind.name && group_of(kind.api_version) == own)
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
