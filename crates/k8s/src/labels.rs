//! The keys of well-known labels.

use std::collections::BTreeMap;

use serde_json::Value;

pub const POOL: &str = "karpenter.sh/nodepool";
pub const FLAVOR: &str = "node.kubernetes.io/instance-type";
pub const ZONE: &str = "topology.kubernetes.io/zone";
pub const REGION: &str = "topology.kubernetes.io/region";
pub const CAPACITY_TYPE: &str = "karpenter.sh/capacity-type";
pub const HOSTNAME: &str = "kubernetes.io/hostname";
pub const ARCH: &str = "kubernetes.io/arch";
pub const OS: &str = "kubernetes.io/os";
pub const REGISTERED: &str = "karpenter.sh/registered";
pub const INITIALIZED: &str = "karpenter.sh/initialized";
/// The AWS provider's label for the memory as sold, in MiB.
pub const AWS_MEMORY: &str = "karpenter.k8s.aws/instance-memory";
pub const AWS_CPU: &str = "karpenter.k8s.aws/instance-cpu";
pub const AWS_RESERVATION_ID: &str = "karpenter.k8s.aws/capacity-reservation-id";
pub const AWS_NODE_CLASS: &str = "karpenter.k8s.aws/ec2nodeclass";
pub const AWS_HYPERVISOR: &str = "karpenter.k8s.aws/instance-hypervisor";
pub const AWS_TENANCY: &str = "karpenter.k8s.aws/instance-tenancy";
pub const AWS_ZONE_ID: &str = "topology.k8s.aws/zone-id";
/// The labels of an ordinary capacity reservation.
pub const AWS_RESERVATION_DEFAULTS: [(&str, &str); 2] = [
    ("karpenter.k8s.aws/capacity-reservation-type", "default"),
    ("karpenter.k8s.aws/capacity-reservation-interruptible", "false"),
];
pub const WINDOWS_BUILD: &str = "node.kubernetes.io/windows-build";

/// The API server gives these to a Job's pods, and refuses a Job that brings another's.
pub const OF_JOBS: [&str; 4] = [
    "controller-uid",
    "job-name",
    "batch.kubernetes.io/controller-uid",
    "batch.kubernetes.io/job-name",
];

/// The standard key for a node label that has an older spelling, or one of a storage driver's own.
pub fn standard_label(key: &str) -> &str {
    match key {
        "beta.kubernetes.io/arch" => ARCH,
        "beta.kubernetes.io/os" => OS,
        "beta.kubernetes.io/instance-type" => FLAVOR,
        "failure-domain.beta.kubernetes.io/region" => REGION,
        "failure-domain.beta.kubernetes.io/zone"
        | "topology.cinder.csi.openstack.org/zone"
        | "topology.disk.csi.azure.com/zone"
        | "topology.ebs.csi.aws.com/zone"
        | "topology.gke.io/zone" => ZONE,
        _ => key,
    }
}

/// Gives each node label in a pod's spec its [`standard_label`]. A real Node has both, and the lab's only that one.
pub fn standardise_node_keys(spec: &mut Value) {
    spec.as_array_mut().into_iter().flatten().for_each(standardise_node_keys);
    for (field, inner) in spec.as_object_mut().into_iter().flatten() {
        match (field.as_str(), inner) {
            ("nodeSelector", Value::Object(selector)) => {
                let entries = std::mem::take(selector).into_iter();
                *selector =
                    entries.map(|(key, value)| (standard_label(&key).to_owned(), value)).collect();
            }
            ("key" | "topologyKey", Value::String(key)) => *key = standard_label(key).to_owned(),
            (field, _) if NO_NODE_KEYS.contains(&field) => {}
            (_, inner) => standardise_node_keys(inner),
        }
    }
}

/// EKS Auto Mode has the AWS provider's labels of an instance type under a domain of its own.
pub fn respell_auto_mode(value: &mut Value) {
    const OWN: &str = "eks.amazonaws.com/instance-";
    let usual = |key: &str| Some(format!("karpenter.k8s.aws/instance-{}", key.strip_prefix(OWN)?));
    match value {
        Value::String(text) => usual(text).into_iter().for_each(|key| *text = key),
        Value::Array(items) => items.iter_mut().for_each(respell_auto_mode),
        Value::Object(map) => {
            if map.keys().any(|key| key.starts_with(OWN)) {
                let entries = std::mem::take(map).into_iter();
                *map = entries.map(|(key, value)| (usual(&key).unwrap_or(key), value)).collect();
            }
            map.values_mut().for_each(respell_auto_mode);
        }
        Value::Null | Value::Bool(_) | Value::Number(_) => {}
    }
}

/// The fields of a pod's spec whose keys are not a Node's labels.
pub const NO_NODE_KEYS: [&str; 6] = [
    "tolerations",
    "labelSelector",
    "namespaceSelector",
    "volumes",
    "containers",
    "initContainers",
];

pub type Labels = BTreeMap<String, String>;
