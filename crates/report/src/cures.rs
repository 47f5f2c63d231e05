//! Which variants cure the symptom, and which only move it.

use churnlab_journal::{Summary, VariantSummary};
use churnlab_text::counted;
use itertools::Itertools;

/// The change that cures the symptom wherever the scenario tries it.
pub(crate) fn full(summary: &Summary, variant: &VariantSummary) -> Option<String> {
    let change = helpful_change(summary, variant)?;
    relapses(summary, variant).is_empty().then_some(change)
}

/// The change that helps here, and the variants in which it does not.
pub(crate) fn partial(summary: &Summary, variant: &VariantSummary) -> Option<String> {
    let change = helpful_change(summary, variant)?;
    let relapses = relapses(summary, variant);
    let places = relapses.iter().map(|other| place(other, variant)).join(", ");
    (!relapses.is_empty())
        .then(|| format!("{change} With the same change, the symptom shows in {places}."))
}

/// The variant's description, if it is rid of a symptom that the first variant shows with the same variables.
fn helpful_change(summary: &Summary, variant: &VariantSummary) -> Option<String> {
    let several_builds = summary.karpenter.len() > 1;
    let first = summary
        .variants
        .iter()
        .find(|other| !several_builds || other.karpenter == variant.karpenter)?;
    let is_rid = matches!(variant.reproduced(), (0, 1..));
    let helps = is_rid && shows_symptom(first) && first.vars == variant.vars;
    let change = variant.description.as_deref().filter(|_| helps)?;
    // A loop also ends when Karpenter gives up on its pod, which is no cure for the pod.
    Some(match variant.sample("pods.pending").into_iter().reduce(f64::min) {
        Some(fewest @ 1.0..) => {
            format!("{change} It leaves {} pending.", counted(fewest as usize, "pod"))
        }
        _ => change.to_owned(),
    })
}

fn relapses<'a>(summary: &'a Summary, variant: &VariantSummary) -> Vec<&'a VariantSummary> {
    let is_twin = |other: &VariantSummary| {
        !variant.change.is_empty()
            && other.change == variant.change
            && other.karpenter == variant.karpenter
    };
    summary.variants.iter().filter(|other| is_twin(other) && shows_symptom(other)).collect()
}

fn shows_symptom(variant: &VariantSummary) -> bool {
    variant.reproduced().0 > 0
}

/// Such as `small-pod-ghost (POD_MEMORY = 1500Mi)`.
fn place(relapse: &VariantSummary, cured: &VariantSummary) -> String {
    let other_vars =
        relapse.vars.iter().filter(|(name, value)| cured.vars.get(*name) != Some(value));
    match other_vars.map(crate::table::variable).join(", ").as_str() {
        "" => relapse.label.clone(),
        vars => format!("{} ({vars})", relapse.label),
    }
}
