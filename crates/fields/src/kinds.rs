//! What the lab makes of an object as a whole. A kind that is listed nowhere is untested.

use churnlab_k8s::kinds::{EC2_NODE_CLASS, Kind, group_of};
use serde_json::Value;

use crate::record;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum KindUse {
    /// The table has a row for each of its fields.
    Listed,
    Harmless,
    Untested {
        decides_fit: bool,
    },
}

/// Groups with their kinds. A group without kinds stands for all of its own.
type Kinds = [(&'static str, &'static [&'static str])];

#[rustfmt::skip]
const HARMLESS: &Kinds = &[
    ("", &["ConfigMap", "Secret", "Service", "ServiceAccount", "Endpoints", "Event", "ComponentStatus"]),
    ("apps", &["ControllerRevision"]),
    ("extensions", &["Ingress"]),
    ("storage.k8s.io", &["VolumeAttachment", "VolumeAttributesClass"]),
    ("monitoring.coreos.com", &["ServiceMonitor", "PodMonitor", "Probe", "PrometheusRule", "AlertmanagerConfig", "ScrapeConfig"]),
    ("cilium.io", &["CiliumNetworkPolicy", "CiliumClusterwideNetworkPolicy"]),
    ("bitnami.com", &["SealedSecret"]),
    ("apiextensions.k8s.io", &[]), ("cert-manager.io", &[]), ("certificates.k8s.io", &[]), ("churnlab", &[]),
    ("coordination.k8s.io", &[]), ("discovery.k8s.io", &[]), ("elbv2.k8s.aws", &[]), ("events.k8s.io", &[]),
    ("external-secrets.io", &[]), ("externaldns.k8s.io", &[]), ("flowcontrol.apiserver.k8s.io", &[]),
    ("gateway.networking.k8s.io", &[]), ("networking.istio.io", &[]), ("networking.k8s.io", &[]),
    ("rbac.authorization.k8s.io", &[]), ("secrets-store.csi.x-k8s.io", &[]), ("security.istio.io", &[]), ("traefik.io", &[]),
];

#[rustfmt::skip]
const DECIDE_FIT: &Kinds = &[
    ("autoscaling.x-k8s.io", &["CapacityBuffer"]),
    ("resource.k8s.io", &["ResourceClaim", "ResourceClaimTemplate"]),
    ("vpcresources.k8s.aws", &["SecurityGroupPolicy"]),
];

pub fn use_of(object: &Value) -> KindUse {
    let [version, kind] =
        ["apiVersion", "kind"].map(|key| object[key].as_str().unwrap_or_default());
    let group = group_of(version);
    let is_among = |kinds: &Kinds| {
        kinds
            .iter()
            .any(|(own, names)| *own == group && (names.is_empty() || names.contains(&kind)))
    };
    let known = Kind::find(kind).or((kind == EC2_NODE_CLASS.name).then_some(&EC2_NODE_CLASS));
    if known.is_some_and(|known| known.group() == group) && !record(kind).is_empty() {
        KindUse::Listed
    } else if is_among(HARMLESS) {
        KindUse::Harmless
    } else {
        KindUse::Untested { decides_fit: is_among(DECIDE_FIT) }
    }
}
