//! What a batch of `whatif` says of each candidate.

use std::time::Duration;

use churnlab_journal::history::{Basis, Pod, RunHistory, rounded};
use churnlab_plan::whatif::TODAY;
use churnlab_results::impact::{self, Figure, GateOutcome, Impact};
use churnlab_results::stats::median;
use churnlab_results::{Summary, VariantSummary};
use serde::Serialize;

/// A smaller saving is not worth a change.
const LEAST_SAVING: f64 = 0.01;
/// The evictions must fall by this share.
const LEAST_CALMING: f64 = 0.25;

/// Each is the median of the runs.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Figures {
    pub cost_per_hour: f64,
    pub evictions_per_day: f64,
    /// In seconds, of the worst workload.
    pub wait_p95: f64,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case", tag = "outcome", content = "why")]
pub enum Verdict {
    #[default]
    Passed,
    /// More runs may still let it pass.
    InDoubt(String),
    Stopped(String),
    NotTested(String),
}

#[derive(Debug, Clone, Default, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Measured {
    pub name: String,
    #[serde(flatten)]
    pub figures: Figures,
    #[serde(flatten)]
    pub verdict: Verdict,
    pub runs: usize,
    /// The page of its runs, from the folder of the search.
    pub report: String,
    /// These figures differ from today's by more than chance.
    #[serde(skip)]
    pub clear: Vec<Figure>,
    /// These are the cost and the evictions in the stretch of load that the search did not see.
    #[serde(skip)]
    pub unseen: Option<Figures>,
    /// What the change sets off at once.
    pub rollout_evictions: f64,
}

#[derive(Debug, Clone, Default)]
pub struct Round {
    pub today: Measured,
    pub changes: Vec<Measured>,
    pub basis: Basis,
}

impl Figures {
    /// The cost and the evictions of a run, from so long after its measuring began.
    pub fn after(seen: Duration, history: &RunHistory, impact: &Impact) -> Self {
        let at = |seconds: f64| history.zero + ((impact.measured_from + seconds) * 1e3) as u64;
        let span = at(seen.as_secs_f64())..at(impact.measured_seconds);
        let hours = span.end.saturating_sub(span.start).max(1) as f64 / 3.6e6;
        let is_evicted =
            |pod: &&Pod| pod.is_workload() && pod.evicted.is_some_and(|at| span.contains(&at));
        Self {
            cost_per_hour: history.bill(history.machines.iter(), span.start, span.end) / hours,
            evictions_per_day: history.pods.values().filter(is_evicted).count() as f64 * 24.0
                / hours,
            wait_p95: 0.0,
        }
    }

    pub fn mean(all: &[Self]) -> Self {
        let mean = |of: fn(&Self) -> f64| all.iter().map(of).sum::<f64>() / all.len().max(1) as f64;
        Self {
            cost_per_hour: mean(|it| it.cost_per_hour),
            evictions_per_day: mean(|it| it.evictions_per_day),
            wait_p95: mean(|it| it.wait_p95),
        }
    }

    pub(crate) fn is_cheaper_than(&self, other: &Self) -> bool {
        self.cost_per_hour < other.cost_per_hour * (1.0 - LEAST_SAVING)
    }

    pub(crate) fn is_calmer_than(&self, other: &Self) -> bool {
        self.evictions_per_day < other.evictions_per_day * (1.0 - LEAST_CALMING)
    }

    /// Whether more runs could show a gain that is not yet clear.
    pub fn may_show_a_gain(answer: &impact::Answer) -> bool {
        let may_fall = |figure, least: f64| {
            answer.total(figure).is_some_and(|it| !it.clear && it.value < it.today * (1.0 - least))
        };
        answer.outcome() == GateOutcome::Passed
            && (may_fall(Figure::CostPerHour, 3.0 * LEAST_SAVING)
                || may_fall(Figure::EvictionsPerDay, 2.0 * LEAST_CALMING))
    }
}

impl Round {
    /// `folder` is the batch's, from that of the search. Gives None if today has no valid run.
    pub fn of(summary: &Summary, folder: &str) -> Option<Self> {
        let today =
            summary.variants.iter().find(|it| it.name == TODAY && it.impacts().next().is_some())?;
        let changes = summary.variants.iter().filter(|it| it.name != TODAY && !it.runs.is_empty());
        let change = |variant| {
            let answer = summary.answer(variant);
            let differences = answer.iter().flat_map(|answer| &answer.differences);
            Measured {
                verdict: verdict(variant, answer),
                clear: differences
                    .filter(|it| it.clear && it.part.is_none())
                    .map(|it| it.figure)
                    .collect(),
                ..measured(variant, folder)
            }
        };
        Some(Self {
            today: measured(today, folder),
            changes: changes.map(change).collect(),
            basis: summary.variants.iter().map(VariantSummary::basis).collect(),
        })
    }
}

fn measured(variant: &VariantSummary, folder: &str) -> Measured {
    let of = |figure| {
        let all: Vec<_> =
            variant.impacts().map(|impact: &Impact| impact.value(figure, None)).collect();
        rounded(median(&all).unwrap_or_default())
    };
    Measured {
        name: variant.name.clone(),
        figures: Figures {
            cost_per_hour: of(Figure::CostPerHour),
            evictions_per_day: of(Figure::EvictionsPerDay),
            wait_p95: of(Figure::WaitP95),
        },
        runs: variant.impacts().count(),
        report: format!("{folder}/report.html#variant={}", variant.label),
        rollout_evictions: of(Figure::RolloutEvictions),
        ..Measured::default()
    }
}

fn verdict(variant: &VariantSummary, answer: Option<&impact::Answer>) -> Verdict {
    let invalid = variant.runs.iter().flat_map(|run| &run.invalid).next();
    let Some(answer) = answer.filter(|_| invalid.is_none()) else {
        return Verdict::NotTested(format!(
            "A run was invalid: {}",
            invalid.map_or("", String::as_str)
        ));
    };
    match (answer.harms.first(), answer.untested.first()) {
        (Some(harm), _) => Verdict::Stopped(harm.message()),
        (None, Some(doubt)) if answer.is_partial() => Verdict::NotTested(doubt.detail.clone()),
        (None, Some(doubt)) => Verdict::InDoubt(doubt.detail.clone()),
        (None, None) => Verdict::Passed,
    }
}
