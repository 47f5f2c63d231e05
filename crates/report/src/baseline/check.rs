//! Holds a result against its baseline.

use std::path::Path;

use churnlab_plan::Metric;
use churnlab_results::stats::median;
use churnlab_results::{CostLimit, Summary, VariantSummary, Verdict};
use churnlab_text::counted;
use itertools::Itertools;
use serde::Serialize;

use super::{Allowed, Baseline, Error, Expected, launched_flavors, refuse_shard};
use crate::markdown::escape;
use crate::remarks;
use crate::table::{self, Tone};
use crate::terminal::Page;

/// Without a limit, a greater rise is told and not gated.
const NOTABLE_RISE: CostLimit = CostLimit::percent(20);

/// Ordered so that the worst is the greatest.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Status {
    Unchanged,
    /// In the baseline, and not in the result.
    NotRun,
    /// The same scenario no longer shows its bug, on another build of Karpenter.
    FixedUpstream,
    /// Nothing that is gated has changed, but it costs notably more.
    Costlier,
    NoBaseline,
    Regression,
    BrokenLab,
}

/// The status of one variant.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Checked {
    pub scenario: String,
    pub variant: String,
    pub status: Status,
    pub reasons: Vec<String>,
}

/// Compares a summary with its scenario's file in the folder `baselines`. A cost that rises past the limit is a regression too.
pub fn check(
    summary: &Summary,
    baselines: &Path,
    limit: Option<CostLimit>,
) -> Result<Vec<Checked>, Error> {
    refuse_shard(summary)?;
    let baseline = Baseline::load(baselines, &summary.scenario).map_err(crate::Error::from)?;
    let edited = baseline.as_ref().is_some_and(|baseline| baseline.hash != summary.hash);
    let expected = baseline.map(|baseline| baseline.variants).unwrap_or_default();
    let checked = |variant: &str, (status, reasons)| Checked {
        scenario: summary.scenario.clone(),
        variant: variant.to_owned(),
        status,
        reasons,
    };
    let ran = summary.variants.iter().filter(|variant| summary.unchanged(variant).is_none()).map(
        |variant| {
            let outcome = match expected.get(&variant.name) {
                _ if variant.verdict == Verdict::Invalid => {
                    (Status::BrokenLab, remarks::invalid(summary, variant))
                }
                None => (
                    Status::NoBaseline,
                    vec!["record one with `churnlab baseline update`".to_owned()],
                ),
                Some(expected) => {
                    with_cost(compare(variant, expected, edited), variant, expected, limit)
                }
            };
            checked(&variant.label, outcome)
        },
    );
    let skipped = expected.keys().filter(|name| summary.variants.iter().all(|v| v.name != **name));
    Ok(ran.chain(skipped.map(|name| checked(name, (Status::NotRun, Vec::new())))).collect())
}

fn compare(variant: &VariantSummary, expected: &Expected, edited: bool) -> (Status, Vec<String>) {
    let (old, new) = (&expected.karpenter, &variant.karpenter);
    let mut reasons = Vec::new();
    match (expected.reproduced, variant.reproduced()) {
        (Some(true), (0, 1..)) if old != new && !edited => {
            return (
                Status::FixedUpstream,
                vec![format!("the symptom shows on {old} and not on {new}")],
            );
        }
        (Some(true), (0, 1..)) => reasons.push("the symptom no longer shows".to_owned()),
        (Some(false), (1.., _)) => reasons.push("the symptom has appeared".to_owned()),
        _ => {}
    }
    for metric in
        expected.allowed.keys().map(String::as_str).chain(launched_flavors(variant)).unique()
    {
        let Allowed { low, high } = expected.allowed.get(metric).copied().unwrap_or_default();
        // A flavor that is no longer on offer was launched no times.
        let absent = Metric::flavor_of(metric).map(|_| 0.0);
        let Some(value) = median(&variant.sample(metric)).or(absent) else {
            reasons.push(format!("the baseline names {metric}, and the run has no such figure"));
            continue;
        };
        if !(low..=high).contains(&value) {
            let [value, low, high] = [value, low, high].map(|n| table::unit(metric).format(n));
            let allowed = if low == high { low } else { format!("{low} to {high}") };
            let value = variant.basis().qualify(metric, &value);
            reasons.push(format!("{metric} is {value}, and the baseline allows {allowed}"));
        }
    }
    reasons.extend(remarks::outcomes(variant, Some(false)));
    if reasons.is_empty() {
        return (Status::Unchanged, reasons);
    }
    if old != new {
        reasons.push(format!("Karpenter went from {old} to {new}"));
    }
    if edited {
        reasons.push("the scenario was edited after the baseline was measured".to_owned());
    }
    (Status::Regression, reasons)
}

fn with_cost(
    (status, mut reasons): (Status, Vec<String>),
    variant: &VariantSummary,
    expected: &Expected,
    limit: Option<CostLimit>,
) -> (Status, Vec<String>) {
    let excesses =
        expected.cost.as_ref().and_then(|it| it.excesses(variant, limit.unwrap_or(NOTABLE_RISE)));
    let (of_cost, more) = match (excesses, limit) {
        (None, Some(_)) => (
            Status::NoBaseline,
            vec!["the baseline has no cost in this currency; record one with `churnlab baseline update`".to_owned()],
        ),
        (Some(excesses), Some(limit)) if !excesses.is_empty() => {
            (Status::Regression, excesses.iter().map(|it| format!("{it}, and --max-cost-increase allows {limit}")).collect())
        }
        (Some(excesses), None) if !excesses.is_empty() && status != Status::FixedUpstream => (Status::Costlier, excesses),
        (Some(_) | None, _) => (Status::Unchanged, Vec::new()),
    };
    reasons.extend(more);
    (status.max(of_cost), reasons)
}

impl Status {
    pub fn verdict(self) -> Verdict {
        match self {
            Self::Unchanged | Self::NotRun | Self::FixedUpstream | Self::Costlier => {
                Verdict::Passed
            }
            Self::NoBaseline | Self::Regression => Verdict::Failed,
            Self::BrokenLab => Verdict::Invalid,
        }
    }

    fn look(self) -> (&'static str, Tone) {
        match self {
            Self::Unchanged => ("unchanged", Tone::Good),
            Self::NotRun => ("not run", Tone::Faint),
            Self::FixedUpstream => ("fixed upstream", Tone::Good),
            Self::Costlier => ("costlier", Tone::Warning),
            Self::NoBaseline => ("no baseline", Tone::Warning),
            Self::Regression => ("regression", Tone::Bad),
            Self::BrokenLab => ("broken lab", Tone::Bad),
        }
    }
}

/// Worst first, without those that are unchanged.
fn noteworthy(all: &[Checked]) -> Vec<&Checked> {
    let mut changed: Vec<_> = all.iter().filter(|one| one.status != Status::Unchanged).collect();
    changed.sort_by_key(|one| std::cmp::Reverse(one.status));
    changed
}

fn totals(all: &[Checked]) -> String {
    let statuses = all.iter().map(|one| one.status).sorted().dedup_with_count();
    let mut counts = statuses.map(|(count, status)| format!("{count} {}", status.look().0));
    format!("{}: {}", counted(all.len(), "variant"), counts.join(", "))
}

pub fn render(all: &[Checked], width: usize, colour: bool) -> String {
    let mut page = Page::new(width, colour);
    for Checked { scenario, variant, status, reasons } in noteworthy(all) {
        let (name, tone) = status.look();
        page.heading(&format!("{name}: {scenario}/{variant}"), tone);
        reasons.iter().for_each(|reason| page.paragraph("  - ", reason));
    }
    page.heading(&totals(all), Tone::Plain);
    page.text
}

pub fn markdown(all: &[Checked]) -> String {
    let mut text = format!("## Baselines\n\n{}.\n", totals(all));
    let changed = noteworthy(all);
    if !changed.is_empty() {
        text += "\n| Status | Scenario | Variant | Why |\n|---|---|---|---|\n";
    }
    for Checked { scenario, variant, status, reasons } in changed {
        let [scenario, variant, why] =
            [scenario, variant, &reasons.join("; ")].map(|text| escape(text));
        text += &format!("| **{}** | {scenario} | {variant} | {why} |\n", status.look().0);
    }
    text
}
