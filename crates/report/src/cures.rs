//! Which variants cure the symptom, which only move it, and which trade it for harm of their own.

use churnlab_journal::{Summary, VariantSummary};
use churnlab_text::counted;
use itertools::Itertools;

use crate::{harm, table};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Cure {
    /// The change cures the symptom wherever the scenario tries it.
    Full,
    /// It helps here, and not under other variables.
    Partial,
    /// It does harm of its own.
    Harmful,
}

/// For a variant that is rid of a symptom that the first one shows with the same variables: its description, and what
/// there is to say against it.
pub(crate) fn assess(summary: &Summary, variant: &VariantSummary) -> Option<(Cure, String)> {
    let several_builds = summary.karpenter.len() > 1;
    let first = summary
        .variants
        .iter()
        .find(|other| !several_builds || other.karpenter == variant.karpenter)?;
    let is_rid = matches!(variant.reproduced(), (0, 1..));
    let helps = is_rid && shows_symptom(first) && first.vars == variant.vars;
    let change = change(variant, first).filter(|_| helps)?;

    let harms = harm::of_its_own(variant, first);
    let places = relapses(summary, variant).iter().map(|other| place(other, variant)).join(", ");
    let mut sentences = vec![change];
    if !harms.is_empty() {
        sentences.push(format!("The symptom is gone, but {}.", harms.join("; ")));
    }
    if let Some(fewest @ 1.0..) = variant.sample("pods.pending").into_iter().reduce(f64::min) {
        sentences.push(format!("It leaves {} pending.", counted(fewest as usize, "pod")));
    }
    if !places.is_empty() {
        sentences.push(format!("With the same change, the symptom shows in {places}."));
    }
    sentences.extend(relief(variant, first));
    let cure = match (harms.is_empty(), places.is_empty()) {
        (false, _) => Cure::Harmful,
        (true, false) => Cure::Partial,
        (true, true) => Cure::Full,
    };
    Some((cure, sentences.join(" ")))
}

/// In a matrix, what both variants share is no part of the change.
fn change(variant: &VariantSummary, first: &VariantSummary) -> Option<String> {
    let own = variant.coordinates.iter().filter(|it| !first.coordinates.contains(it));
    let own = own.filter_map(|it| it.description.as_deref()).join(" ");
    if own.is_empty() { variant.description.clone() } else { Some(own) }
}

/// What became of the symptom's figures, so that the entry can be read without the table.
fn relief(variant: &VariantSummary, first: &VariantSummary) -> Option<String> {
    let metrics = variant.symptom_subjects().filter(|it| !variant.sample(it).is_empty());
    let moves = metrics.unique().filter_map(|metric| {
        let [from, to] = [first, variant].map(|it| table::metric_cell(it, metric).text);
        (from != to).then(|| format!("`{metric}` goes from {from} to {to}"))
    });
    let moves = Some(Vec::from_iter(moves).join(", and ")).filter(|it| !it.is_empty())?;
    Some(format!("Compared with {}, {moves}.", first.label))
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
    match other_vars.map(table::variable).join(", ").as_str() {
        "" => relapse.label.clone(),
        vars => format!("{} ({vars})", relapse.label),
    }
}
