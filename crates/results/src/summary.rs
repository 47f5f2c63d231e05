//! `summary.json`. Other programs read it: add fields, and never rename one.

use std::collections::BTreeMap;
use std::fmt;

use churnlab_diagnosis::Finding;
use churnlab_journal::history::{Basis, PendingPods, rounded};
use churnlab_journal::{ClockKind, MOST_COUNTED, RunProvider};
use churnlab_plan::Coordinate;
use churnlab_plan::whatif::Unchanged;
use serde::{Deserialize, Serialize, Serializer};

use crate::effects::Effects;
use crate::impact::{Answer, Figure, GateOutcome, Impact};
use crate::metrics::json_number;
use crate::{ExpectMode, Gate, Metrics, Shard, Waiver};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Summary {
    pub format: u32,
    pub scenario: String,
    pub verdict: Verdict,
    pub directory: String,
    /// The scenario's own `summary`.
    pub description: String,
    pub links: Vec<String>,
    pub hash: String,
    pub expect: ExpectMode,
    /// The builds of Karpenter that the command line named, in order.
    pub karpenter: Vec<String>,
    pub shard: Option<Shard>,
    /// Planned runs that left no journal. In a shard, they include the other shards' runs.
    pub missing: Vec<String>,
    /// These are the missing runs that this folder should hold.
    #[serde(default)]
    pub lost: Vec<String>,
    pub variants: Vec<VariantSummary>,
    /// Only `whatif` writes this.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub whatif: Option<Whatif>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Whatif {
    pub gate: Gate,
    /// Those that were not tested come first, and then the worst. A variant has none unless both it and today have a valid run.
    #[serde(serialize_with = "with_outcomes")]
    pub answers: Vec<Answer>,
    /// The waivers that matched no harm and no doubt.
    #[serde(default)]
    pub unused_waivers: Vec<Waiver>,
}

/// An outcome follows from its answer, so it is written for other programs and never read back.
fn with_outcomes<S: Serializer>(answers: &[Answer], serializer: S) -> Result<S::Ok, S::Error> {
    #[derive(Serialize)]
    struct Written<'a> {
        outcome: GateOutcome,
        #[serde(flatten)]
        answer: &'a Answer,
    }
    serializer
        .collect_seq(answers.iter().map(|answer| Written { outcome: answer.outcome(), answer }))
}

/// Ordered so that the worst is the greatest.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[derive(strum::IntoStaticStr)]
#[strum(serialize_all = "lowercase")]
pub enum Verdict {
    Passed,
    Failed,
    #[default]
    Invalid,
}

/// The runs of one variant on one build of Karpenter.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct VariantSummary {
    pub name: String,
    pub verdict: Verdict,
    /// The name, with `@<karpenter>` when several builds are compared.
    pub label: String,
    pub karpenter: String,
    /// This is false when nothing was expected of the variant, so that it passes just by being valid.
    pub judged: bool,
    pub description: Option<String>,
    /// The variant has one of these for each axis of the scenario's `matrix`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub coordinates: Vec<Coordinate>,
    /// Equal for variants that make the same change under other variables. Empty if it is not known.
    #[serde(default)]
    pub change: String,
    /// The earlier variants that are this one without some change, the nearest first.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub twins: Vec<String>,
    pub vars: BTreeMap<String, serde_json::Value>,
    pub provider: RunProvider,
    pub patches: Vec<String>,
    pub advertise: String,
    /// The conditions that define the bug.
    pub symptom: Vec<String>,
    /// The metrics that those conditions are about.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub symptom_metrics: Vec<String>,
    pub runs: Vec<RunSummary>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct RunSummary {
    /// Runs count from 1.
    pub run: u32,
    pub verdict: Verdict,
    pub valid: bool,
    /// This is None if the scenario defines no symptom, or the run is invalid.
    pub reproduced: Option<bool>,
    pub backend: String,
    pub clock: ClockKind,
    pub karpenter: String,
    pub versions: BTreeMap<String, String>,
    pub started_at: String,
    pub boot_seconds: f64,
    pub lab_seconds: f64,
    pub wall_seconds: f64,
    pub metrics: Metrics,
    #[serde(flatten)]
    pub basis: Basis,
    /// The pods that are Pending at the end, by `namespace/workload`.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub pending: BTreeMap<String, PendingPods>,
    pub findings: Vec<Finding>,
    /// Only `whatif` writes this.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub impact: Option<Impact>,
    /// Cures are judged by the effects, so they are there only if the scenario defines a symptom.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub effects: Option<Effects>,
    /// What decided the verdict.
    pub checks: Vec<Outcome>,
    /// Why the run cannot be trusted.
    pub invalid: Vec<String>,
    /// The run ended on a mistake in its scenario.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub bad_input: bool,
    pub modelled: Vec<String>,
    pub notices: Vec<String>,
}

/// One expectation, and how it fared in one run.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Outcome {
    /// The step that made the check. None for an expectation at the end.
    pub step: Option<String>,
    pub expected: String,
    /// The observation is in words, with units.
    pub observed: String,
    /// The observed number, where the check has just one.
    #[serde(serialize_with = "optional_number")]
    pub value: Option<f64>,
    /// This is None if the check could not be made, and `observed` then says why.
    pub held: Option<bool>,
    /// Names the first few objects behind the number, if the expectation failed.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub counted: Vec<String>,
}

fn optional_number<S: Serializer>(value: &Option<f64>, serializer: S) -> Result<S::Ok, S::Error> {
    value.map(json_number).serialize(serializer)
}

impl fmt::Display for Outcome {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(step) = &self.step {
            write!(f, "{step}: ")?;
        }
        write!(f, "expected {}, observed {}", self.expected, self.observed)?;
        if self.counted.is_empty() {
            return Ok(());
        }
        let more = if self.counted.len() < MOST_COUNTED || self.value == Some(MOST_COUNTED as f64) {
            ""
        } else {
            " and more"
        };
        write!(f, ": {}{more}", self.counted.join(", "))
    }
}

impl Verdict {
    pub fn name(self) -> &'static str {
        self.into()
    }
}

impl Summary {
    /// What `whatif` says of this variant.
    pub fn answer(&self, variant: &VariantSummary) -> Option<&Answer> {
        self.whatif.as_ref()?.answers.iter().find(|answer| answer.variant == variant.label)
    }

    /// Set for a change of `whatif` that needed no run.
    pub fn unchanged(&self, variant: &VariantSummary) -> Option<&Unchanged> {
        self.whatif.as_ref()?.gate.unchanged.get(&variant.name)
    }

    pub fn is_untested(&self, variant: &VariantSummary) -> bool {
        self.answer(variant).is_some_and(|answer| answer.outcome() == GateOutcome::NotTested)
    }
}

impl RunSummary {
    /// The mean is over the time that `whatif` measured, or else over the whole run. Returns None if no time passed.
    pub fn mean_cost_per_hour(&self) -> Option<f64> {
        let of_the_run =
            || Some(rounded(self.metrics.get("cost.total")? * 3600.0 / self.lab_seconds));
        let measured = self.impact.as_ref().map(|impact| impact.value(Figure::CostPerHour, None));
        measured.or_else(of_the_run).filter(|cost| cost.is_finite())
    }
}

impl VariantSummary {
    /// The folder of its run of this number, below that of the batch.
    pub fn run_name(&self, run: u32) -> String {
        format!("{}/{run}", self.label)
    }

    /// Each valid run of `whatif` has an impact.
    pub fn impacts(&self) -> impl Iterator<Item = &Impact> {
        self.runs.iter().filter_map(|run| run.impact.as_ref())
    }

    /// Whether no node came or went by itself in any run of `whatif`, and no pod was evicted.
    pub fn is_still(&self) -> bool {
        self.impacts().all(|impact| impact.is_still && !impact.is_moved_by_drill)
    }

    pub fn valid_runs(&self) -> impl Iterator<Item = &RunSummary> {
        self.runs.iter().filter(|run| run.valid)
    }

    /// Gives the metric's value in each valid run.
    pub fn sample(&self, metric: &str) -> Vec<f64> {
        self.valid_runs().filter_map(|run| run.metrics.get(metric)).collect()
    }

    /// Joins the bases of the valid runs.
    pub fn basis(&self) -> Basis {
        self.valid_runs().map(|run| run.basis.clone()).collect()
    }

    /// Counts the runs in which the symptom was present, and the runs that could tell.
    pub fn reproduced(&self) -> (usize, usize) {
        let answers = || self.runs.iter().filter_map(|run| run.reproduced);
        (answers().filter(|present| *present).count(), answers().count())
    }
}
