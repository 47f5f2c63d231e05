//! The lines of `events.jsonl`. Stored runs must open forever: add fields with defaults, and never rename one.

use std::collections::BTreeMap;

use churnlab_catalog::{Figures, Flavor};
use churnlab_k8s::Resources;
use churnlab_k8s::labels::Labels;
use churnlab_plan::{Billing, Probe, Taint};
use serde::{Deserialize, Serialize};

use crate::{Check, Header, Owner, Step};

/// The version of the journal and the summary.
pub const FORMAT: u32 = 1;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Entry {
    /// Lab milliseconds since the cluster began to boot. Time zero is the `began` event.
    pub at: u64,
    #[serde(flatten)]
    pub event: Event,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "event", rename_all = "kebab-case", rename_all_fields = "camelCase")]
pub enum Event {
    /// This is always the first line.
    Started(Box<Header>),
    /// Time zero: the set-up is in place.
    Began {
        boot_seconds: f64,
    },
    /// The date in the cluster at this moment, in RFC 3339. Without it, the cluster keeps the machine's date.
    Date {
        date: String,
    },
    Step(Step),
    Phase {
        name: String,
    },
    MeasureChurn,
    /// The demand on a `Kind/namespace/name` from here on.
    Load {
        workload: String,
        metric: String,
        amount: f64,
    },
    /// What the cloud charges from here on, beyond its list prices.
    Billing(Billing),
    Checked(Check),
    /// A reading taken at the end, for the symptom and the final expectations.
    Observed {
        probe: Probe,
        value: f64,
    },
    /// The first of the objects behind the `observed` reading of this probe, or without one, behind the step that has just failed.
    Counted {
        probe: Option<Probe>,
        objects: Vec<String>,
    },
    /// Something that the lab models, where reality has a real component.
    Modelled {
        what: String,
    },
    Notice {
        message: String,
    },
    /// The run can no longer be trusted.
    Invalid {
        reason: String,
        /// The scenario is at fault, not the lab.
        #[serde(default, skip_serializing_if = "std::ops::Not::not")]
        bad_input: bool,
    },
    /// The steps are over, and metrics are taken here. Only `nodes-tried`, `invalid` and `closed` may follow.
    Ended {
        wall_seconds: f64,
    },
    /// Every component was proven to work at the end. A journal without it is incomplete.
    Closed,

    /// What Karpenter is told has changed, by a step or by learning.
    Catalog {
        flavors: Vec<Flavor>,
    },
    /// What Karpenter is told for one pool, whose node class changes the figures.
    PoolCatalog {
        pool: String,
        flavors: Vec<Flavor>,
    },
    Launched(Instance),
    LaunchFailed {
        claim: String,
        pool: String,
        reason: String,
    },
    Removed {
        instance: String,
        cause: RemovalCause,
    },
    Fault {
        effect: String,
        target: String,
    },
    Panicked(Panic),
    /// The provider has called AWS.
    Call {
        operation: String,
    },

    // An object is journalled when it appears, and whenever what is kept of it changes.
    Claim(ClaimState),
    ClaimGone {
        name: String,
    },
    Node(NodeState),
    NodeGone {
        name: String,
    },
    Pool(PoolState),
    PoolGone {
        name: String,
    },
    Pod(PodState),
    PodGone {
        uid: String,
    },
    /// At the end of a run of `whatif`, the API server would not admit another pod of this `Kind/namespace/name`.
    NextPodRefused {
        workload: String,
        message: String,
    },
    /// At the end of a run, the API server's last refusal of a claim, which only Karpenter's log holds.
    ClaimRefused {
        message: String,
    },
    /// After the end, the scheduler was offered nodes that the pools allow, and bound these waiting pods to them.
    NodesTried {
        taken: Vec<TakenPod>,
    },
    /// A Job has finished.
    JobEnded(JobEnd),
    Kubernetes(KubernetesEvent),
    Spec(Spec),
    /// What pods that name this `id` ask of a node: a pod template, cut down to what decides that.
    Shape {
        id: u32,
        template: serde_json::Value,
    },
}

/// A waiting pod, and the node that the scheduler would have given it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct TakenPod {
    pub uid: String,
    pub pool: String,
    pub flavor: String,
    pub zone: String,
}

/// The parts of an object that decide where pods can run, and whether they can move.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Spec {
    pub kind: String,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub namespace: String,
    pub name: String,
    /// This is null once the object is gone.
    pub object: serde_json::Value,
}

/// A panic of Karpenter's, as its log shows it.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Panic {
    pub message: String,
    /// The innermost function that is not Go's own.
    pub place: String,
    /// The panic ended the process.
    pub is_fatal: bool,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Instance {
    /// The provider id, as on the claim and the Node.
    pub id: String,
    /// A launch on AWS names no claim. This is then one that waited for such an instance, until a claim names the `id`.
    pub claim: String,
    pub pool: String,
    pub flavor: String,
    pub zone: String,
    pub capacity_type: String,
    pub price: f64,
    pub actual: Figures,
    /// An instance of the starting layout is live, but is not counted as a launch.
    pub initial: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum RemovalCause {
    /// Karpenter asked; its claim says why.
    Deleted,
    Interrupted,
    Vanished,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ClaimState {
    pub name: String,
    pub pool: String,
    pub instance: Option<String>,
    pub node: Option<String>,
    pub flavor: Option<String>,
    pub requests: Resources,
    /// `status.capacity` and `status.allocatable`.
    pub status: Figures,
    pub conditions: BTreeMap<String, ConditionState>,
    pub expire_after_seconds: Option<f64>,
    pub deleting: bool,
    /// The claim is part of the starting layout.
    pub initial: bool,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct ConditionState {
    /// `True`, `False` or `Unknown`.
    pub status: String,
    #[serde(default)]
    pub reason: String,
    #[serde(default)]
    pub message: String,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct NodeState {
    pub name: String,
    /// The provider id. A fixed node's matches no launch.
    pub instance: Option<String>,
    pub labels: Labels,
    pub status: Figures,
    pub ready: bool,
    pub taints: Vec<Taint>,
    pub deleting: bool,
    /// The Node has Karpenter's `do-not-disrupt` annotation.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub protected: bool,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct PoolState {
    pub name: String,
    pub ready: bool,
    pub limits: Resources,
    /// `status.resources`: what Karpenter believes that the pool holds.
    pub reported: Resources,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct PodState {
    pub uid: String,
    pub namespace: String,
    pub name: String,
    /// A ReplicaSet is traced to its Deployment. A bare pod has no owner.
    pub owner: Option<Owner>,
    pub requests: Resources,
    pub node: Option<String>,
    /// The pod was created with `nodeName`, or with a selector on the host name.
    pub pinned: bool,
    pub phase: PodPhase,
    /// `status.reason`, such as `OutOfcpu`.
    pub reason: Option<String>,
    /// The scheduler's message, while it finds no node.
    pub unschedulable: Option<String>,
    /// The reason of the `DisruptionTarget` condition, such as `EvictionByEvictionAPI` or `PreemptionByScheduler`.
    pub disruption: Option<String>,
    pub deleting: bool,
    /// The pod is Running, but its Ready condition is not true.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub unready: bool,
    /// The `id` of an earlier `shape` event.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub shape: Option<u32>,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct JobEnd {
    pub namespace: String,
    pub name: String,
    /// The reason of its `Failed` condition, such as `BackoffLimitExceeded`. None if it succeeded.
    pub failure: Option<String>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum PodPhase {
    #[default]
    Pending,
    Running,
    Succeeded,
    Failed,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct KubernetesEvent {
    /// What it is about.
    pub kind: String,
    pub namespace: Option<String>,
    pub name: String,
    pub reason: String,
    pub message: String,
    pub warning: bool,
}

impl KubernetesEvent {
    /// Every node's disruption is blocked for these reasons, for a moment as it comes or goes.
    pub fn is_routine(&self) -> bool {
        let passing = [
            "associated node",
            "isn't initialized",
            "marked for deletion",
            "nominated for a pending pod",
        ];
        self.reason == "DisruptionBlocked"
            && passing.iter().any(|words| self.message.contains(words))
    }

    /// A workload's controller says this when the API server refuses its pod.
    pub fn is_failed_creation(&self) -> bool {
        self.reason == "FailedCreate"
    }

    /// What it is about, as `Kind/name` or `Kind/namespace/name`.
    pub fn object(&self) -> String {
        let namespace = self.namespace.iter().filter(|namespace| !namespace.is_empty());
        [&self.kind]
            .into_iter()
            .chain(namespace)
            .chain([&self.name])
            .map(String::as_str)
            .collect::<Vec<_>>()
            .join("/")
    }
}

/// A failed expectation names this many of the objects that it counted.
pub const MOST_COUNTED: usize = 10;
