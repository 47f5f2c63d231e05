//! Baselines: what a scenario measured once, and the ranges that later runs must keep to.

mod check;
mod cost;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::{fmt, io};

use churnlab_journal::{Error as ReadError, FORMAT, read_json};
use churnlab_plan::{METRICS, Metric};
use churnlab_results::stats::Spread;
use churnlab_results::{Summary, VariantSummary, Verdict};
use churnlab_text::nearest;
use serde::{Deserialize, Deserializer, Serialize, de};
use serde_json::Value;

pub use check::{Checked, Status, check, markdown, render};
use cost::Cost;

/// Counts, which may vary with timing. Those of flavors, capacity types and Jobs are gated too, where a run has any.
const COUNTS: [&str; 9] = [
    "nodeclaims.created",
    "nodes.launched",
    "nodes.removed",
    "nodes.wasted",
    "nodes.peak",
    "pods.running",
    "pods.pending",
    "pods.evicted",
    "pods.rejected",
];

const JOBS: [&str; 2] = ["jobs.succeeded", "jobs.failed"];

/// Figures that follow from the flavors alone.
const EXACT: [&str; 2] = ["cpu.gap", "memory.gap"];

/// How far a count may stray, as a share of itself or of the variant's launches, whichever is more.
const TOLERANCE: f64 = 0.2;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Folder(#[from] crate::Error),
    #[error(
        "{directory} is one shard of a run; join the shards with `churnlab results merge` first"
    )]
    Shard { directory: String },
    #[error("{directory} cannot be a baseline: {reason}")]
    Unfit { directory: String, reason: &'static str },
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Baseline {
    format: u32,
    scenario: String,
    hash: String,
    variants: BTreeMap<String, Expected>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Expected {
    karpenter: String,
    runs: usize,
    /// None if there is no symptom, or it came and went.
    reproduced: Option<bool>,
    /// A flavor that is not listed may not be launched.
    #[serde(deserialize_with = "by_metric")]
    allowed: BTreeMap<String, Allowed>,
    /// Older baselines have none.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    cost: Option<Cost>,
}

/// Written `3`, `"3"` or `"8..12"`, both ends included.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "Value", into = "String")]
struct Allowed {
    low: f64,
    high: f64,
}

impl Baseline {
    /// Refuses a result that did not pass, or that compares builds of Karpenter.
    pub fn measure(summary: &Summary) -> Result<Self, Error> {
        refuse_shard(summary)?;
        let reason = match summary.verdict {
            Verdict::Invalid => "a run in it is invalid",
            Verdict::Failed => "an expectation failed",
            Verdict::Passed if summary.variants.iter().all(|variant| variant.runs.is_empty()) => {
                "it has no run"
            }
            Verdict::Passed if summary.karpenter.len() > 1 => {
                "it compares several builds of Karpenter"
            }
            Verdict::Passed => {
                let ran = summary.variants.iter().filter(|variant| !variant.runs.is_empty());
                let variants = ran.map(|v| (v.name.clone(), Expected::measure(v)));
                let (scenario, hash) = (summary.scenario.clone(), summary.hash.clone());
                return Ok(Self { format: FORMAT, scenario, hash, variants: variants.collect() });
            }
        };
        Err(Error::Unfit { directory: summary.directory.clone(), reason })
    }

    /// Returns the file. Variants that were not run keep their figures, as long as the scenario is unchanged.
    pub fn save(mut self, folder: &Path) -> Result<PathBuf, Error> {
        let old = Self::load(folder, &self.scenario).map_err(crate::Error::from)?;
        for (name, kept) in
            old.filter(|old| old.hash == self.hash).into_iter().flat_map(|old| old.variants)
        {
            self.variants.entry(name).or_insert(kept);
        }
        let path = file(folder, &self.scenario);
        crate::folder::write_json(&path, &self)?;
        Ok(path)
    }

    fn load(folder: &Path, scenario: &str) -> Result<Option<Self>, ReadError> {
        match read_json(&file(folder, scenario)) {
            Err(ReadError::Read { source, .. }) if source.kind() == io::ErrorKind::NotFound => {
                Ok(None)
            }
            read => read.map(Some),
        }
    }
}

/// Baselines are edited by hand, and a misspelt metric would read as zero for ever.
fn by_metric<'de, D: Deserializer<'de>>(json: D) -> Result<BTreeMap<String, Allowed>, D::Error> {
    let allowed = BTreeMap::<String, Allowed>::deserialize(json)?;
    let Some(unknown) = allowed.keys().find(|name| Metric::find(name).is_none()) else {
        return Ok(allowed);
    };
    let near = nearest(unknown, METRICS.iter().map(|metric| metric.name));
    let hint = near.map(|name| format!(" (did you mean `{name}`?)")).unwrap_or_default();
    Err(de::Error::custom(format!("unknown metric `{unknown}`{hint}")))
}

fn file(folder: &Path, scenario: &str) -> PathBuf {
    folder.join(format!("{}.json", scenario.replace(['/', '\\'], "-")))
}

fn refuse_shard(summary: &Summary) -> Result<(), Error> {
    match summary.shard {
        Some(_) if !summary.missing.is_empty() => {
            Err(Error::Shard { directory: summary.directory.clone() })
        }
        _ => Ok(()),
    }
}

fn launched_flavors(variant: &VariantSummary) -> impl Iterator<Item = &str> {
    let metrics = variant.valid_runs().flat_map(|run| run.metrics.iter());
    metrics
        .filter(|(name, count)| *count > 0.0 && Metric::flavor_of(name).is_some())
        .map(|(name, _)| name)
}

impl Expected {
    fn measure(variant: &VariantSummary) -> Self {
        let spread = |metric| Spread::of(&variant.sample(metric));
        let launches = spread("nodes.launched").map_or(0.0, |spread| spread.median);
        let has_jobs =
            JOBS.iter().flat_map(|metric| variant.sample(metric)).any(|count| count > 0.0);
        let gated = (COUNTS.into_iter().chain(EXACT).chain(launched_flavors(variant)))
            .chain(crate::table::capacity_types([variant]).into_iter().map(|(metric, _)| metric))
            .chain(JOBS.into_iter().filter(|_| has_jobs));
        let allowed = gated.filter_map(|metric| {
            let Spread { median, min, max } = spread(metric)?;
            let slack = if EXACT.contains(&metric) {
                0.0
            } else if JOBS.contains(&metric) {
                // However many nodes come and go, the first lost Job is news.
                (TOLERANCE * median).round()
            } else {
                (TOLERANCE * median.max(launches)).round()
            };
            Some((metric.to_owned(), Allowed { low: (min - slack).max(0.0), high: max + slack }))
        });
        let reproduced = match variant.reproduced() {
            (_, 0) => None,
            (present, runs) => (present == 0 || present == runs).then_some(present > 0),
        };
        let (karpenter, runs) = (variant.karpenter.clone(), variant.runs.len());
        Self {
            karpenter,
            runs,
            reproduced,
            allowed: allowed.collect(),
            cost: Cost::measure(variant),
        }
    }
}

impl fmt::Display for Allowed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { low, high } = self;
        if low == high { write!(f, "{low}") } else { write!(f, "{low}..{high}") }
    }
}

impl From<Allowed> for String {
    fn from(allowed: Allowed) -> Self {
        allowed.to_string()
    }
}

impl TryFrom<Value> for Allowed {
    type Error = String;

    fn try_from(written: Value) -> Result<Self, String> {
        let text = churnlab_k8s::spelled(&written);
        let (low, high) = text.split_once("..").unwrap_or((&text, &text));
        match (low.trim().parse(), high.trim().parse()) {
            (Ok(low), Ok(high)) if low <= high => Ok(Self { low, high }),
            _ => Err(format!("`{text}` is not a number or a range such as 8..12")),
        }
    }
}
