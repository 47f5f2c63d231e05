//! What every report says beside the table: failures, diagnosis and caveats.

use churnlab_journal::history::{Basis, ESTIMATE_MARK};
use churnlab_plan::Unit;
use churnlab_results::{Outcome, RunSummary, Summary, VariantSummary};
use churnlab_text::{counted, listed};
use indexmap::IndexMap;
use itertools::Itertools;

use crate::cures::{self, Cure};
use crate::difference;
use crate::table::{Remark, Section, Tone};

/// Counts only: durations are too noisy to tell variants apart.
const HEADLINE_METRICS: [&str; 2] = ["nodes.launched", "nodes.removed"];

/// The sections that have something to say, gravest first: those that are part of the answer, and the small print.
pub(crate) fn sections(summary: &Summary) -> (Vec<Section>, Vec<Section>) {
    let section = |title: &str, tone, texts: &dyn Fn(&VariantSummary) -> Vec<String>| Section {
        title: title.to_owned(),
        tone,
        remarks: gather(summary, texts),
    };
    let cures = |title, tone, wanted: Cure| {
        section(title, tone, &|variant| {
            let assessed = cures::assess(summary, variant).filter(|(cure, _)| *cure == wanted);
            Vec::from_iter(assessed.map(|(_, text)| text))
        })
    };
    let mut sections = vec![
        section("Invalid", Tone::Bad, &|variant| invalid(summary, variant)),
        section("Failed", Tone::Bad, &|variant| outcomes(variant, Some(false))),
        section("Not checked", Tone::Warning, &|variant| outcomes(variant, None)),
        section("Diagnosis", Tone::Warning, &findings),
        cures("Cures", Tone::Good, Cure::Full),
        cures("Partial cures", Tone::Warning, Cure::Partial),
        cures("Not cures", Tone::Warning, Cure::Harmful),
        Section {
            title: "Differences".to_owned(),
            tone: Tone::Plain,
            remarks: differences(summary),
        },
        section("Estimates", Tone::Faint, &|_| estimates(&summary.variants)),
        section("Modelled, not real", Tone::Faint, &|variant| texts(variant, |run| &run.modelled)),
        section("Notices", Tone::Faint, &|variant| {
            [texts(variant, |run| &run.notices), lack_of_currency(summary)].concat()
        }),
    ];
    // The answer of `whatif` says these in its own terms.
    let is_answered =
        |title: &str| summary.whatif.is_some() && ["Failed", "Differences"].contains(&title);
    sections.retain(|section| !section.remarks.is_empty() && !is_answered(&section.title));
    sections.into_iter().partition(|it| ![Tone::Plain, Tone::Faint].contains(&it.tone))
}

/// For repeated runs: each variant against the first, or each build of Karpenter against the first build.
fn differences(summary: &Summary) -> Vec<Remark> {
    let variants = &summary.variants;
    let remark = |variant: &VariantSummary| {
        let several_builds = summary.karpenter.len() > 1;
        let base = variants.iter().find(|base| !several_builds || base.name == variant.name)?;
        if base.label == variant.label || base.runs.len().max(variant.runs.len()) < 2 {
            return None;
        }
        let mut changes = HEADLINE_METRICS.iter().filter_map(|metric| {
            let (from, to) = (base.sample(metric), variant.sample(metric));
            let differs = !from.iter().chain(&to).all_equal();
            Some(format!(
                "{metric} {}",
                difference::describe(metric, &from, &to).filter(|_| differs)?
            ))
        });
        let changes = Some(changes.join("; ")).filter(|text| !text.is_empty())?;
        Some(Remark { about: format!("{} against {}", variant.label, base.label), text: changes })
    };
    variants.iter().filter_map(remark).collect()
}

/// Says each text once, naming the variants that share it.
fn gather(summary: &Summary, texts: &dyn Fn(&VariantSummary) -> Vec<String>) -> Vec<Remark> {
    let said: Vec<_> = summary.variants.iter().map(|v| (v.label.as_str(), texts(v))).collect();
    let remark = |text: &String| {
        let sharing = said.iter().filter(|(_, texts)| texts.contains(text));
        let labels: Vec<_> = sharing.map(|(label, _)| *label).collect();
        let about = if labels.len() == said.len() { String::new() } else { labels.join(", ") };
        Remark { about, text: text.clone() }
    };
    said.iter().flat_map(|(_, texts)| texts).unique().map(remark).collect()
}

fn texts(variant: &VariantSummary, of: fn(&RunSummary) -> &Vec<String>) -> Vec<String> {
    variant.runs.iter().flat_map(of).cloned().collect()
}

fn lack_of_currency(summary: &Summary) -> Vec<String> {
    let mut runs = summary.variants.iter().flat_map(VariantSummary::valid_runs);
    let has_bare_cost =
        runs.any(|run| run.basis.currency.is_none() && run.metrics.get("cost.total") > Some(0.0));
    Vec::from_iter(has_bare_cost.then(|| {
        "Costs are in the units of the flavors' prices, since no `currency` is named.".to_owned()
    }))
}

/// What the mark before a figure stands for.
pub fn estimates<'a>(variants: impl IntoIterator<Item = &'a VariantSummary>) -> Vec<String> {
    let basis: Basis = variants.into_iter().map(VariantSummary::basis).collect();
    let kinds = [
        ("a cost that rests on the estimated price", &basis.estimated_prices),
        ("a figure that rests on the estimated size", &basis.estimated_flavors),
    ];
    let present = kinds.into_iter().filter(|(_, names)| !names.is_empty());
    present
        .map(|(what, names)| format!("{ESTIMATE_MARK} marks {what} of {}.", listed(names, 5)))
        .collect()
}

pub(crate) fn invalid(summary: &Summary, variant: &VariantSummary) -> Vec<String> {
    let single = variant.runs.len() == 1;
    let reasons = variant.runs.iter().flat_map(|run| {
        let number = if single { String::new() } else { format!("run {}: ", run.run) };
        run.invalid.iter().map(move |reason| format!("{number}{reason}"))
    });
    reasons
        .chain(lost_runs(summary, variant).map(|run| format!("run {run} left no journal")))
        .collect()
}

/// The numbers of the variant's runs that should be in this folder and are not.
pub(crate) fn lost_runs<'a>(
    summary: &'a Summary,
    variant: &'a VariantSummary,
) -> impl Iterator<Item = &'a str> {
    summary.lost.iter().filter_map(|name| name.strip_prefix(&variant.label)?.strip_prefix('/'))
}

/// One expectation over all the runs of a variant.
pub(crate) struct Expectation<'a> {
    pub outcomes: Vec<&'a Outcome>,
}

pub(crate) fn expectations(variant: &VariantSummary) -> Vec<Expectation<'_>> {
    let mut by_text: IndexMap<_, Vec<_>> = IndexMap::new();
    for outcome in variant.runs.iter().flat_map(|run| &run.checks) {
        by_text.entry((&outcome.step, &outcome.expected)).or_default().push(outcome);
    }
    by_text.into_values().map(|outcomes| Expectation { outcomes }).collect()
}

impl Expectation<'_> {
    pub(crate) fn count(&self, held: Option<bool>) -> usize {
        self.outcomes.iter().filter(|outcome| outcome.held == held).count()
    }

    /// What was seen where the outcome was `held`.
    pub(crate) fn observed(&self, held: Option<bool>) -> String {
        let matching = self.outcomes.iter().filter(|outcome| outcome.held == held);
        matching.map(|outcome| outcome.observed.as_str()).unique().join("; ")
    }
}

pub fn outcomes(variant: &VariantSummary, held: Option<bool>) -> Vec<String> {
    let describe = |expectation: Expectation| {
        let first = expectation.outcomes.iter().find(|outcome| outcome.held == held);
        let outcome = Outcome {
            observed: expectation.observed(held),
            ..(*first.unwrap_or(&expectation.outcomes[0])).clone()
        };
        let often = match (held, expectation.outcomes.len()) {
            (None, _) | (_, 1) => String::new(),
            (_, all) => format!(" (held {} of {all} times)", expectation.count(Some(true))),
        };
        format!("{outcome}{often}")
    };
    expectations(variant).into_iter().filter(|e| e.count(held) > 0).map(describe).collect()
}

/// With repeats, each kind is told as the first run that has it tells it.
pub(crate) fn findings(variant: &VariantSummary) -> Vec<String> {
    let runs: Vec<_> = variant.valid_runs().collect();
    let kinds = runs.iter().flat_map(|run| &run.findings).map(|finding| &finding.kind).unique();
    let mut texts = Vec::new();
    for kind in kinds {
        let having: Vec<_> =
            runs.iter().filter(|run| run.findings.iter().any(|f| f.kind == *kind)).collect();
        let often = match runs.len() {
            1 => String::new(),
            all => format!(" (Run {}; found in {} of {all} runs.)", having[0].run, having.len()),
        };
        let first = having[0].findings.iter().filter(|finding| finding.kind == *kind);
        texts.extend(first.map(|finding| format!("{}{often}", finding.message)));
    }
    texts
}

/// What made the result, on one line.
pub(crate) fn provenance(summary: &Summary) -> String {
    let runs: Vec<_> = summary.variants.iter().flat_map(|variant| &variant.runs).collect();
    let all = |of: fn(&RunSummary) -> &str| runs.iter().map(|run| of(run)).unique().join(", ");
    let shard = summary.shard.map(|shard| format!(" in shard {shard}")).unwrap_or_default();
    if runs.is_empty() {
        return format!("no runs{shard}");
    }
    format!(
        "{}{shard}, {} of lab time; Karpenter {}, {} back end, {} clock",
        counted(runs.len(), "run"),
        Unit::Seconds.format(runs.iter().map(|run| run.lab_seconds).sum()),
        all(|run| &run.karpenter),
        all(|run| &run.backend),
        all(|run| run.clock.name()),
    )
}
