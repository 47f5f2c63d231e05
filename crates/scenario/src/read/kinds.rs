//! Which kinds of object reach the cluster. Anything not listed as applied never does.

use churnlab_text::nearest;

use crate::error::Result;
use crate::node_class::is_node_class;
use crate::tree::{At, Node};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Use {
    Namespaced,
    ClusterWide,
    /// The cluster makes these. Steps may look at them and change them.
    Observed,
    Skipped,
    CallsOut,
}

/// By API group, the core one being empty.
#[rustfmt::skip]
const KINDS: &[(&str, Use, &[&str])] = &[
    ("", Use::Namespaced, &["Pod", "ConfigMap", "Secret", "Service", "ServiceAccount", "LimitRange", "ResourceQuota",
        "PersistentVolumeClaim", "ReplicationController"]),
    ("", Use::ClusterWide, &["Namespace", "PersistentVolume"]),
    ("apps", Use::Namespaced, &["Deployment", "DaemonSet", "StatefulSet", "ReplicaSet"]),
    ("batch", Use::Namespaced, &["Job", "CronJob"]),
    ("policy", Use::Namespaced, &["PodDisruptionBudget"]),
    ("scheduling.k8s.io", Use::ClusterWide, &["PriorityClass"]),
    ("node.k8s.io", Use::ClusterWide, &["RuntimeClass"]),
    ("storage.k8s.io", Use::ClusterWide, &["StorageClass", "CSIDriver", "CSINode", "VolumeAttachment"]),
    ("resource.k8s.io", Use::Namespaced, &["ResourceClaim", "ResourceClaimTemplate"]),
    ("resource.k8s.io", Use::ClusterWide, &["DeviceClass", "ResourceSlice"]),
    ("admissionregistration.k8s.io", Use::ClusterWide, &["ValidatingAdmissionPolicy", "ValidatingAdmissionPolicyBinding"]),
    ("karpenter.sh", Use::ClusterWide, &["NodePool", "NodeClaim", "NodeOverlay"]),
    ("autoscaling.x-k8s.io", Use::Namespaced, &["CapacityBuffer"]),
    ("", Use::Namespaced, &["PodTemplate"]),
    ("", Use::Observed, &["Node"]),
    ("", Use::Skipped, &["Endpoints", "Event", "Binding", "ComponentStatus"]),
    ("apps", Use::Skipped, &["ControllerRevision"]),
    ("policy", Use::Skipped, &["PodSecurityPolicy"]),
    ("autoscaling", Use::Skipped, &["HorizontalPodAutoscaler"]),
    ("extensions", Use::Skipped, &["Ingress"]),
    ("storage.k8s.io", Use::Skipped, &["CSIStorageCapacity", "VolumeAttributesClass"]),
    ("rbac.authorization.k8s.io", Use::Skipped, &["Role", "RoleBinding", "ClusterRole", "ClusterRoleBinding"]),
    ("admissionregistration.k8s.io", Use::Skipped, &["MutatingAdmissionPolicy", "MutatingAdmissionPolicyBinding"]),
    ("admissionregistration.k8s.io", Use::CallsOut, &["ValidatingWebhookConfiguration", "MutatingWebhookConfiguration"]),
    ("apiregistration.k8s.io", Use::CallsOut, &["APIService"]),
    ("apiextensions.k8s.io", Use::CallsOut, &["CustomResourceDefinition"]),
];

fn all() -> impl Iterator<Item = (&'static str, Use, &'static str)> {
    KINDS.iter().flat_map(|(group, usage, kinds)| kinds.iter().map(|kind| (*group, *usage, *kind)))
}

impl Use {
    /// Why such an object is skipped, if it is.
    pub(super) fn objection(self) -> Option<&'static str> {
        match self {
            Self::Namespaced | Self::ClusterWide => None,
            Self::Observed => Some("the lab makes its own; see `nodes` and `layout`"),
            Self::Skipped => Some("the lab has no use for this kind"),
            Self::CallsOut => Some("this kind can make the control plane call out"),
        }
    }
}

/// A kind from a foreign group is of no use; a slip in a kind or group that the lab knows is an error.
pub(super) fn classify(object: &Node) -> Result<Use> {
    let (version, kind) = (object.need("apiVersion")?, object.need("kind")?);
    let (group, _) = version.str()?.split_once('/').unwrap_or_default();
    let name = kind.str()?;
    if let Some((_, usage, _)) = all().find(|known| (known.0, known.2) == (group, name)) {
        let is_old =
            matches!(name, "NodePool" | "NodeClaim") && version.str()? != "karpenter.sh/v1";
        return if is_old { Err(version.expected("karpenter.sh/v1")) } else { Ok(usage) };
    }
    let is_built_in = !group.contains('.') || all().any(|known| known.0 == group);
    match all().find(|known| known.2 == name) {
        _ if group == "churnlab" => Ok(Use::Skipped),
        Some((home, ..)) if is_built_in || nearest(group, [home]).is_some() => {
            let home = if home.is_empty() { "the core group, v1" } else { home };
            Err(version.error(format!("a {name} belongs to {home}")))
        }
        None if is_built_in => {
            let error = kind.error(format!("unknown kind `{name}`"));
            Err(error.suggest(name, all().map(|known| known.2)))
        }
        _ => Ok(Use::Skipped),
    }
}

/// Steps and conditions may name only the kinds that can be in the cluster.
pub(super) fn check_usable(kind: &str, at: &At) -> Result<()> {
    match all().find(|known| known.2 == kind).map(|known| known.1) {
        Some(usage @ (Use::Skipped | Use::CallsOut)) => {
            let reason = usage.objection().unwrap_or_default();
            Err(at.error(format!("a {kind} never reaches the cluster: {reason}")))
        }
        Some(_) => Ok(()),
        None if is_node_class(kind) => Err(at
            .error(format!("a {kind} can only be applied, and patched or deleted by name"))
            .note("a stand-in takes its place in the cluster")),
        None => Err(at
            .error(format!("unknown kind `{kind}`"))
            .suggest(kind, all().map(|known| known.2))),
    }
}

/// Whether objects of this kind can exist without a manifest of the scenario's.
pub(super) fn is_generated(kind: &str) -> bool {
    let kinds = [
        "Pod",
        "Node",
        "NodeClaim",
        "ReplicaSet",
        "Job",
        "CSINode",
        "PersistentVolume",
        "PersistentVolumeClaim",
        "VolumeAttachment",
        "Namespace",
        "ResourceClaim",
    ];
    kinds.contains(&kind)
}
