//! What befell the workloads of a run: harm, and consequences that are no harm. These types are part of `summary.json`.

use std::collections::{BTreeMap, BTreeSet};

use churnlab_k8s::Resources;
use churnlab_text::listed;
use itertools::Itertools;
use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Effects {
    /// The worst comes first.
    pub harms: Vec<Harm>,
    pub consequences: Vec<Consequence>,
    /// The limits of each pool at the end of the run.
    pub limits: BTreeMap<String, Resources>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Harm {
    pub kind: HarmKind,
    /// As `Kind/namespace/name`, each with how many pods or Jobs it befell where that counts. A pool is `NodePool/name`.
    pub workloads: BTreeMap<String, usize>,
    /// The evidence, in sentences.
    pub detail: String,
    #[serde(default, skip_serializing_if = "Extent::is_plain")]
    pub extent: Extent,
}

/// What tells a harm from a milder one of the same kind and workload.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Extent {
    /// The length of the longest outage or wait.
    pub seconds: u64,
    /// The harm had not ended when the run did.
    pub lasts: bool,
    /// Some pod has no node at the end, though Karpenter never planned one for it and no limit held it back.
    pub is_stranded: bool,
    /// The limits that a pool is past, or at which pods waited.
    pub limits: BTreeSet<Limit>,
    /// The most pods that waited at once for another reason than those limits.
    pub apart_from_limits: usize,
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Limit {
    pub pool: String,
    pub resource: String,
}

/// The worst comes first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum HarmKind {
    Unhostable,
    Outage,
    RefusedPods,
    PendingPods,
    Loop,
    FailedJobs,
    FailedPods,
    FailedLaunches,
    StuckDrift,
    Undrainable,
    OverLimit,
    Wait,
    Cost,
}

/// What a rule of the user's own asks for.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Consequence {
    pub kind: ConsequenceKind,
    /// The workloads are named in the same way as those of a harm.
    pub workloads: BTreeSet<String>,
    /// The evidence, in sentences.
    pub detail: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum ConsequenceKind {
    PodsAtLimit,
    DriftAwaitsWindow,
    PodsPreempted,
    ForcedDrain,
}

impl Effects {
    /// The harms and the consequences of several runs, each once.
    pub fn union(runs: impl IntoIterator<Item = Self>) -> Self {
        let (harms, consequences): (Vec<_>, Vec<_>) =
            runs.into_iter().map(|run| (run.harms, run.consequences)).unzip();
        let harms = harms.into_iter().flatten().sorted_by_key(|harm| harm.kind);
        let consequences = consequences.into_iter().flatten();
        Self {
            harms: harms.unique_by(|harm| (harm.kind, harm.workloads.keys().join(" "))).collect(),
            consequences: consequences.unique_by(|one| (one.kind, one.workloads.clone())).collect(),
            limits: BTreeMap::new(),
        }
    }
}

impl HarmKind {
    pub const ALL: [Self; 13] = [
        Self::Unhostable,
        Self::Outage,
        Self::RefusedPods,
        Self::PendingPods,
        Self::Loop,
        Self::FailedJobs,
        Self::FailedPods,
        Self::FailedLaunches,
        Self::StuckDrift,
        Self::Undrainable,
        Self::OverLimit,
        Self::Wait,
        Self::Cost,
    ];
}

impl Extent {
    fn is_plain(&self) -> bool {
        *self == Self::default()
    }
}

impl Harm {
    pub fn new(
        kind: HarmKind,
        workloads: impl IntoIterator<Item = String>,
        detail: String,
    ) -> Self {
        let workloads = workloads.into_iter().map(|name| (name, 1)).collect();
        Self { kind, workloads, detail, extent: Extent::default() }
    }

    /// The part that befell the chosen workloads. None if there are none.
    pub(crate) fn only(&self, is_chosen: impl Fn(&String, usize) -> bool) -> Option<Self> {
        let mut part = self.clone();
        part.workloads.retain(|name, count| is_chosen(name, *count));
        (!part.workloads.is_empty()).then_some(part)
    }

    /// Words it in sentences that begin with the workloads.
    pub fn message(&self) -> String {
        let names = quoted(self.workloads.keys());
        let lead = match self.kind {
            HarmKind::Unhostable => format!("Neither a pool nor a fixed node can host {names}. "),
            HarmKind::Outage => format!("There is an outage of {names}. "),
            HarmKind::PendingPods => format!("Pods of {names} stay pending. "),
            HarmKind::Loop => format!("Karpenter loops on {names}. "),
            HarmKind::FailedJobs => format!("Jobs of {names} fail. "),
            HarmKind::FailedPods => format!("Pods of {names} fail. "),
            HarmKind::FailedLaunches => "Launches fail. ".to_owned(),
            HarmKind::StuckDrift => format!("Drift is stuck for {names}. "),
            HarmKind::Undrainable => format!("A node that runs {names} cannot be drained. "),
            HarmKind::OverLimit => format!("{names} is past its limit. "),
            HarmKind::Wait => format!("Pods of {names} wait too long. "),
            HarmKind::RefusedPods | HarmKind::Cost => String::new(),
        };
        (lead + &self.detail).trim_end().to_owned()
    }
}

impl Consequence {
    pub fn message(&self) -> String {
        let names = quoted(&self.workloads);
        let lead = match self.kind {
            ConsequenceKind::PodsAtLimit => {
                format!("Pods of {names} wait at a limit that now holds.")
            }
            ConsequenceKind::DriftAwaitsWindow => {
                format!("The drift of {names} waits for its window.")
            }
            ConsequenceKind::PodsPreempted => {
                format!("Pods of {names} are preempted, as their priority allows.")
            }
            ConsequenceKind::ForcedDrain => format!("A drain takes the pods of {names} by force."),
        };
        format!("{lead} {}", self.detail).trim_end().to_owned()
    }
}

fn quoted<'a>(names: impl IntoIterator<Item = &'a String>) -> String {
    let names = listed(names.into_iter().map(|name| format!("`{name}`")), 10);
    if names.is_empty() { "the cluster".to_owned() } else { names }
}
