//! The keys of well-known labels.

pub const POOL: &str = "karpenter.sh/nodepool";
pub const FLAVOR: &str = "node.kubernetes.io/instance-type";
pub const ZONE: &str = "topology.kubernetes.io/zone";
pub const REGION: &str = "topology.kubernetes.io/region";
pub const CAPACITY_TYPE: &str = "karpenter.sh/capacity-type";
pub const HOSTNAME: &str = "kubernetes.io/hostname";
pub const ARCH: &str = "kubernetes.io/arch";
pub const OS: &str = "kubernetes.io/os";
pub const INITIALIZED: &str = "karpenter.sh/initialized";
/// The AWS provider's label for the memory as sold, in MiB.
pub const AWS_MEMORY: &str = "karpenter.k8s.aws/instance-memory";
pub const AWS_HYPERVISOR: &str = "karpenter.k8s.aws/instance-hypervisor";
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
