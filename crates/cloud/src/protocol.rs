//! What the Go provider and the cloud say to each other, one line of JSON at a time.

use std::collections::BTreeSet;

use churnlab_scenario::{Figures, Labels, Taint};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

#[derive(Debug, Deserialize)]
pub(crate) struct Request {
    pub(crate) id: u64,
    pub(crate) call: Call,
}

#[derive(Debug, Deserialize)]
#[serde(tag = "method", content = "params", rename_all = "lowercase")]
pub(crate) enum Call {
    Settings,
    Catalog { pool: String, known: u64 },
    Create { claim: Claim, candidates: Vec<ListedFlavor> },
    Launched(UpstreamLaunch),
    Delete { instance: String },
    Get { instance: String },
    List,
    Drift { instance: String },
}

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Claim {
    pub(crate) name: String,
    pub(crate) uid: String,
    pub(crate) pool: String,
    pub(crate) labels: Labels,
    pub(crate) annotations: Labels,
    pub(crate) taints: Vec<Taint>,
    pub(crate) startup_taints: Vec<Taint>,
}

/// What upstream's provider has chosen and launched by itself.
#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct UpstreamLaunch {
    pub(crate) claim: Claim,
    pub(crate) instance: String,
    pub(crate) flavor: String,
    pub(crate) zone: String,
    pub(crate) capacity_type: String,
}

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Settings {
    pub(crate) upstream: bool,
    pub(crate) capacity_fix: bool,
    pub(crate) label_keys: BTreeSet<String>,
    pub(crate) reservation_label: &'static str,
    pub(crate) revision_annotation: &'static str,
    pub(crate) joining_conditions: Value,
}

#[derive(Debug, Serialize)]
pub(crate) struct Listing {
    pub(crate) generation: u64,
    /// Empty when the caller already knows this generation.
    pub(crate) flavors: Vec<ListedFlavor>,
}

/// A flavor as Karpenter sees it. As a candidate for a launch, it has overlays applied.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct ListedFlavor {
    pub(crate) name: String,
    #[serde(default)]
    pub(crate) labels: Labels,
    pub(crate) figures: Figures,
    pub(crate) offerings: Vec<ListedOffering>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct ListedOffering {
    pub(crate) zone: String,
    pub(crate) capacity_type: String,
    pub(crate) price: f64,
    #[serde(default)]
    pub(crate) hidden: bool,
    #[serde(default, skip_serializing_if = "Labels::is_empty")]
    pub(crate) labels: Labels,
    /// What remains of a reservation.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) left: Option<u32>,
}

/// What Karpenter is told of an instance, and copies onto its claim.
#[derive(Debug, Clone, Default, Serialize)]
pub(crate) struct Description {
    pub(crate) id: String,
    pub(crate) labels: Labels,
    pub(crate) figures: Figures,
}

/// The provider turns each kind into Karpenter's error of that meaning.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, thiserror::Error)]
#[serde(tag = "kind", content = "message", rename_all = "kebab-case")]
pub(crate) enum Refusal {
    #[error("{0}")]
    InsufficientCapacity(String),
    #[error("{0}")]
    NotFound(String),
    #[error("{0}")]
    Failed(String),
}

impl Refusal {
    pub(crate) fn no_instance(id: &str) -> Self {
        Self::NotFound(format!("there is no instance {id}"))
    }
}

/// Those of a Node whose kubelet has only just started. Without a time, the provider fills one in.
pub(crate) fn joining_conditions(now: Option<String>) -> Value {
    json!([{
        "type": "Ready", "status": "False", "reason": "KubeletNotReady",
        "lastHeartbeatTime": now, "lastTransitionTime": now,
    }])
}
