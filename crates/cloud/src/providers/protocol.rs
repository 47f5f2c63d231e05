//! What the Go provider and the cloud say to each other, one line of JSON at a time.

use std::collections::{BTreeMap, BTreeSet};

use churnlab_catalog::Figures;
use churnlab_k8s::labels::Labels;
use churnlab_plan::Taint;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::LAYOUT_ANNOTATION;
use crate::ledger::{Joining, LaunchRequest, Target};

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
    pub(super) name: String,
    pub(super) uid: String,
    pub(super) pool: String,
    pub(super) labels: Labels,
    pub(super) annotations: Labels,
    pub(super) taints: Vec<Taint>,
    pub(super) startup_taints: Vec<Taint>,
}

/// What upstream's provider has chosen and launched by itself.
#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct UpstreamLaunch {
    pub(super) claim: Claim,
    pub(super) instance: String,
    pub(super) flavor: String,
    pub(super) zone: String,
    pub(super) capacity_type: String,
}

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Settings {
    pub(super) upstream: bool,
    pub(super) capacity_fix: bool,
    pub(super) label_keys: BTreeSet<String>,
    pub(super) storage_drivers: BTreeSet<String>,
    pub(super) reservation_label: &'static str,
    pub(super) revision_annotation: &'static str,
    pub(super) joining_conditions: Value,
}

#[derive(Debug, Serialize)]
pub(super) struct Listing {
    pub(super) generation: u64,
    /// Empty when the caller already knows this generation.
    pub(super) flavors: Vec<ListedFlavor>,
}

/// A flavor as Karpenter sees it. As a candidate for a launch, it has overlays applied.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct ListedFlavor {
    pub(super) name: String,
    #[serde(default)]
    pub(super) labels: Labels,
    pub(super) figures: Figures,
    pub(super) offerings: Vec<ListedOffering>,
    /// By label, the values among which a launch chooses. A candidate has those that were chosen as its labels.
    #[serde(skip_deserializing)]
    pub(super) choices: BTreeMap<&'static str, &'static [&'static str]>,
    #[serde(default, rename = "attachLimit")]
    pub(super) attach_limit: Option<u32>,
    #[serde(skip_deserializing)]
    pub(super) devices: BTreeMap<String, Vec<String>>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct ListedOffering {
    pub(super) zone: String,
    pub(super) capacity_type: String,
    pub(super) price: f64,
    #[serde(default)]
    pub(super) hidden: bool,
    #[serde(default, skip_serializing_if = "Labels::is_empty")]
    pub(super) labels: Labels,
    /// What remains of a reservation.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(super) left: Option<u32>,
}

/// What Karpenter is told of an instance, and copies onto its claim.
#[derive(Debug, Clone, Default, Serialize)]
pub(super) struct Description {
    pub(super) id: String,
    pub(super) labels: Labels,
    pub(super) figures: Figures,
}

impl Claim {
    pub(super) fn is_initial(&self) -> bool {
        self.annotations.contains_key(LAYOUT_ANNOTATION)
    }

    pub(super) fn request<'a>(
        &'a self,
        target: Target<'a>,
        joining: Joining<'a>,
    ) -> LaunchRequest<'a> {
        let startup_taints = self.startup_taints.iter().map(|it| it.key.clone()).collect();
        LaunchRequest {
            target,
            owner: &self.name,
            token: &self.uid,
            is_initial: self.is_initial(),
            startup_taints,
            joining,
        }
    }
}
