//! What the lab knows of each kind of object. A kind that is not among [`KINDS`] never reaches the cluster.

use serde_json::Value;

use crate::autoscaler::AUTOSCALER;

#[derive(Debug, Clone, Copy)]
pub struct Kind {
    pub api_version: &'static str,
    pub name: &'static str,
    pub plural: &'static str,
    /// kubectl's abbreviation, for the kinds that `explain` takes.
    pub short_name: Option<&'static str>,
    pub namespaced: bool,
    /// Its objects can exist without a manifest of the scenario's.
    pub is_generated: bool,
    /// The kind whose controller makes such objects, and names them after their owner. Pods have many.
    pub made_by: Option<&'static str>,
    pub has_replicas: bool,
    /// A `scale` step can set its `spec.replicas`.
    pub is_scalable: bool,
    pub workload: Option<Workload>,
    /// The controllers that it needs beyond those that always run. None takes the whole control plane.
    pub controllers: Option<&'static [&'static str]>,
}

/// How a kind makes pods.
#[derive(Debug, Clone, Copy)]
pub struct Workload {
    /// The JSON pointer to what holds the `metadata` and `spec` of its pod.
    pub pod: &'static str,
    pub size: Size,
    /// Its pods name it as their owner, with no ReplicaSet or Job in between.
    pub owns_pods: bool,
    /// It replaces its pods when its template changes.
    pub rolls_out: bool,
}

/// What says how many pods a workload has.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Size {
    /// It is the pod.
    One,
    Replicas,
    /// The Job's `spec` at this JSON pointer.
    Parallelism(&'static str),
    OnePerNode,
}

pub const AUTOSCALER_CONTROLLER: &str = "horizontal-pod-autoscaler-controller";
pub const JOB_CONTROLLER: &str = "job-controller";
pub const VOLUME_CONTROLLERS: &[&str] = STATEFUL_CONTROLLERS.split_at(1).1;
const STATEFUL_CONTROLLERS: &[&str] = &[
    "statefulset-controller",
    "ephemeral-volume-controller",
    "persistentvolume-attach-detach-controller",
    "persistentvolume-binder-controller",
    "persistentvolume-protection-controller",
    "persistentvolumeclaim-protection-controller",
];
const TEMPLATE: &str = "/spec/template";

#[rustfmt::skip]
pub const KINDS: &[Kind] = &[
    namespaced("v1", "Pod", "pods").short("po").makes("", Size::One).generated().needs(&[]),
    namespaced("apps/v1", "Deployment", "deployments").short("deploy").makes(TEMPLATE, Size::Replicas).rolling().needs(&["deployment-controller"]),
    namespaced("apps/v1", "DaemonSet", "daemonsets").short("ds").owns(Size::OnePerNode).rolling().needs(&[]),
    namespaced("apps/v1", "StatefulSet", "statefulsets").short("sts").owns(Size::Replicas).rolling().needs(STATEFUL_CONTROLLERS),
    namespaced("apps/v1", "ReplicaSet", "replicasets").short("rs").owns(Size::Replicas).made_by("Deployment").needs(&[]),
    namespaced("v1", "ReplicationController", "replicationcontrollers").short("rc").owns(Size::Replicas),
    namespaced("batch/v1", "Job", "jobs").owns(Size::Parallelism("/spec")).made_by("CronJob")
        .needs(&[JOB_CONTROLLER, "ttl-after-finished-controller"]),
    namespaced("batch/v1", "CronJob", "cronjobs").short("cj").makes("/spec/jobTemplate/spec/template", Size::Parallelism("/spec/jobTemplate/spec"))
        .needs(&["cronjob-controller", JOB_CONTROLLER, "ttl-after-finished-controller"]),
    namespaced("v1", "ConfigMap", "configmaps").needs(&[]),
    namespaced("v1", "Secret", "secrets").needs(&[]),
    namespaced("v1", "Service", "services"),
    namespaced("v1", "ServiceAccount", "serviceaccounts"),
    namespaced("v1", "LimitRange", "limitranges").needs(&[]),
    namespaced("v1", "ResourceQuota", "resourcequotas"),
    namespaced("v1", "PodTemplate", "podtemplates"),
    cluster_wide("v1", "Namespace", "namespaces").generated().needs(&["namespace-controller"]),
    cluster_wide("v1", "Node", "nodes").short("no").generated().needs(&[]),
    namespaced("policy/v1", "PodDisruptionBudget", "poddisruptionbudgets").needs(&["disruption-controller"]),
    namespaced("autoscaling/v2", AUTOSCALER, "horizontalpodautoscalers").needs(&[AUTOSCALER_CONTROLLER]),
    cluster_wide("scheduling.k8s.io/v1", "PriorityClass", "priorityclasses").needs(&[]),
    cluster_wide("node.k8s.io/v1", "RuntimeClass", "runtimeclasses"),
    namespaced("v1", "PersistentVolumeClaim", "persistentvolumeclaims").generated().needs(VOLUME_CONTROLLERS),
    cluster_wide("v1", "PersistentVolume", "persistentvolumes").generated().needs(VOLUME_CONTROLLERS),
    cluster_wide("storage.k8s.io/v1", "StorageClass", "storageclasses").needs(VOLUME_CONTROLLERS),
    cluster_wide("storage.k8s.io/v1", "CSIDriver", "csidrivers").needs(VOLUME_CONTROLLERS),
    cluster_wide("storage.k8s.io/v1", "CSINode", "csinodes").generated().needs(VOLUME_CONTROLLERS),
    cluster_wide("storage.k8s.io/v1", "VolumeAttachment", "volumeattachments").generated().needs(VOLUME_CONTROLLERS),
    namespaced("resource.k8s.io/v1", "ResourceClaim", "resourceclaims").generated(),
    namespaced("resource.k8s.io/v1", "ResourceClaimTemplate", "resourceclaimtemplates"),
    cluster_wide("resource.k8s.io/v1", "DeviceClass", "deviceclasses"),
    cluster_wide("resource.k8s.io/v1", "ResourceSlice", "resourceslices"),
    cluster_wide("admissionregistration.k8s.io/v1", "ValidatingAdmissionPolicy", "validatingadmissionpolicies"),
    cluster_wide("admissionregistration.k8s.io/v1", "ValidatingAdmissionPolicyBinding", "validatingadmissionpolicybindings"),
    cluster_wide("karpenter.sh/v1", "NodePool", "nodepools").scalable().needs(&[]),
    cluster_wide("karpenter.sh/v1", "NodeClaim", "nodeclaims").made_by("NodePool").needs(&[]),
    cluster_wide("karpenter.sh/v1alpha1", "NodeOverlay", "nodeoverlays").needs(&[]),
    namespaced("autoscaling.x-k8s.io/v1beta1", "CapacityBuffer", "capacitybuffers").replicated(),
];

pub const EC2_NODE_CLASS: Kind =
    cluster_wide("karpenter.k8s.aws/v1", "EC2NodeClass", "ec2nodeclasses");
/// The class of upstream's kwok provider, which also stands in for those that the lab does not read.
pub const KWOK_NODE_CLASS: Kind =
    cluster_wide("karpenter.kwok.sh/v1alpha1", "KWOKNodeClass", "kwoknodeclasses");

pub const OF_NO_USE: &str = "the lab has no use for this kind";
const CALLS_OUT: &str = "this kind can make the control plane call out";

/// Kinds of the groups that Kubernetes serves, with why they are left out. The core group is the empty one.
#[rustfmt::skip]
pub const LEFT_OUT: &[(&str, &[&str], &str)] = &[
    ("", &["Endpoints", "Event", "Binding", "ComponentStatus"], OF_NO_USE),
    ("apps", &["ControllerRevision"], OF_NO_USE),
    ("policy", &["PodSecurityPolicy"], OF_NO_USE),
    ("extensions", &["Ingress"], OF_NO_USE),
    ("storage.k8s.io", &["CSIStorageCapacity", "VolumeAttributesClass"], OF_NO_USE),
    ("rbac.authorization.k8s.io", &["Role", "RoleBinding", "ClusterRole", "ClusterRoleBinding"], OF_NO_USE),
    ("admissionregistration.k8s.io", &["MutatingAdmissionPolicy", "MutatingAdmissionPolicyBinding"], OF_NO_USE),
    ("admissionregistration.k8s.io", &["ValidatingWebhookConfiguration", "MutatingWebhookConfiguration"], CALLS_OUT),
    ("apiregistration.k8s.io", &["APIService"], CALLS_OUT),
    ("apiextensions.k8s.io", &["CustomResourceDefinition"], CALLS_OUT),
];

pub const fn cluster_wide(
    api_version: &'static str,
    name: &'static str,
    plural: &'static str,
) -> Kind {
    Kind {
        api_version,
        name,
        plural,
        short_name: None,
        namespaced: false,
        is_generated: false,
        made_by: None,
        has_replicas: false,
        is_scalable: false,
        workload: None,
        controllers: None,
    }
}

const fn namespaced(api_version: &'static str, name: &'static str, plural: &'static str) -> Kind {
    Kind { namespaced: true, ..cluster_wide(api_version, name, plural) }
}

impl Kind {
    const fn short(self, name: &'static str) -> Self {
        Self { short_name: Some(name), ..self }
    }

    const fn generated(self) -> Self {
        Self { is_generated: true, ..self }
    }

    const fn made_by(self, kind: &'static str) -> Self {
        Self { made_by: Some(kind), ..self.generated() }
    }

    const fn replicated(self) -> Self {
        Self { has_replicas: true, ..self }
    }

    const fn scalable(self) -> Self {
        Self { is_scalable: true, ..self.replicated() }
    }

    const fn needs(self, controllers: &'static [&'static str]) -> Self {
        Self { controllers: Some(controllers), ..self }
    }

    const fn makes(self, pod: &'static str, size: Size) -> Self {
        let workload = Some(Workload { pod, size, owns_pods: false, rolls_out: false });
        Self { workload, ..if matches!(size, Size::Replicas) { self.scalable() } else { self } }
    }

    const fn owns(self, size: Size) -> Self {
        let workload = Some(Workload { pod: TEMPLATE, size, owns_pods: true, rolls_out: false });
        Self { workload, ..self.makes(TEMPLATE, size) }
    }

    const fn rolling(self) -> Self {
        let workload = self.workload.expect("only a workload rolls out");
        Self { workload: Some(Workload { rolls_out: true, ..workload }), ..self }
    }

    pub fn find(name: &str) -> Option<&'static Self> {
        KINDS.iter().find(|kind| kind.name == name)
    }

    /// For constants, where an unknown name fails the build.
    pub const fn named(name: &str) -> &'static Self {
        let mut index = 0;
        while !KINDS[index].name.eq_ignore_ascii_case(name) {
            index += 1;
        }
        &KINDS[index]
    }

    pub fn group(&self) -> &'static str {
        group_of(self.api_version)
    }

    pub fn version(&self) -> &'static str {
        self.api_version.rsplit('/').next().unwrap_or_default()
    }
}

/// Empty for the core group.
pub fn group_of(api_version: &str) -> &str {
    api_version.split_once('/').unwrap_or_default().0
}

pub fn workload(kind: &str) -> Option<Workload> {
    Kind::find(kind)?.workload
}

/// The JSON pointer to what holds the `metadata` and `spec` of this kind's pod.
pub fn pod_path(kind: &str) -> Option<&'static str> {
    workload(kind).map(|workload| workload.pod)
}

/// The keys of this kind's own `spec` that count pods or nodes. The first says how many there are at once.
pub fn count_keys(kind: &str) -> &'static [&'static str] {
    match Kind::find(kind) {
        Some(Kind { has_replicas: true, .. }) => &["replicas"],
        Some(Kind {
            workload: Some(Workload { size: Size::Parallelism("/spec"), .. }), ..
        }) => &["parallelism", "completions"],
        Some(_) | None => &[],
    }
}

/// How many pods an object has at once: for a CronJob those of one Job, and for a DaemonSet none.
pub fn pods_at_once(object: &Value) -> u64 {
    let spec = &object["spec"];
    match object["kind"].as_str().and_then(workload).map(|workload| workload.size) {
        None | Some(Size::OnePerNode) => 0,
        Some(Size::One) => 1,
        Some(Size::Replicas) => spec["replicas"].as_u64().unwrap_or(1),
        Some(Size::Parallelism(_)) if spec["suspend"] == true => 0,
        Some(Size::Parallelism(job)) => {
            let count = |key| object.pointer(job)?.get(key)?.as_u64();
            count("parallelism").unwrap_or(1).min(count("completions").unwrap_or(u64::MAX))
        }
    }
}

/// Whether a name is the pattern, or begins with it where that ends in `*`.
pub fn name_matches(pattern: &str, name: &str) -> bool {
    pattern.strip_suffix('*').map_or(pattern == name, |prefix| name.starts_with(prefix))
}

pub fn is_node_class(kind: &str) -> bool {
    kind.ends_with("NodeClass")
}
