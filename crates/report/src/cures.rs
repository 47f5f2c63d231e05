//! Which variants cure the symptom, which only move it, and which trade it for harm of their own.

use churnlab_results::effects::{Consequence, Effects, Harm};
use churnlab_results::{Summary, VariantSummary};
use churnlab_text::counted;
use itertools::Itertools;

use crate::table;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Cure {
    /// The change cures the symptom wherever the scenario tries it.
    Full,
    /// It helps here, and not under other variables.
    Partial,
    /// It does harm of its own.
    Harmful,
}

/// Of the harms and of the consequences of one variant. JSON has them all.
const SHOWN: usize = 3;

/// For a variant that is rid of a symptom that its twin shows: its description, and what there is to say against it.
pub(crate) fn assess(summary: &Summary, variant: &VariantSummary) -> Option<(Cure, String)> {
    let is_rid = matches!(variant.reproduced(), (0, 1..));
    let twin = twin(summary, variant).filter(|_| is_rid)?;
    let change = change(variant, twin)?;

    let Effects { harms, consequences, .. } =
        own_effects(variant, twin, Effects::beyond_the_symptom);
    let places = relapses(summary, variant).iter().map(|other| place(other, variant)).join(", ");
    let mut sentences = vec![change];
    if !harms.is_empty() {
        let is_new = !own_effects(variant, twin, Effects::beyond).harms.is_empty();
        sentences.push(match is_new {
            true => {
                format!("The symptom is gone, but it does harm that {} does not have.", twin.label)
            }
            false => format!("The symptom is gone, but harm remains that {} has too.", twin.label),
        });
        sentences.extend(first_few(harms.iter().map(Harm::message), "harm"));
    }
    sentences.extend(first_few(consequences.iter().map(Consequence::message), "consequence"));
    if let Some(fewest @ 1.0..) = variant.sample("pods.pending").into_iter().reduce(f64::min) {
        sentences.push(format!("It leaves {} pending.", counted(fewest as usize, "pod")));
    }
    if !places.is_empty() {
        sentences.push(format!("With the same change, the symptom shows in {places}."));
    }
    sentences.extend(relief(variant, twin));
    let cure = match (harms.is_empty(), places.is_empty()) {
        (false, _) => Cure::Harmful,
        (true, false) => Cure::Partial,
        (true, true) => Cure::Full,
    };
    Some((cure, sentences.join(" ")))
}

/// The nearest variant that has the same variables, lacks the change and shows the symptom.
fn twin<'a>(summary: &'a Summary, variant: &VariantSummary) -> Option<&'a VariantSummary> {
    let peers = summary.variants.iter().filter(|other| {
        other.vars == variant.vars
            && (summary.karpenter.len() < 2 || other.karpenter == variant.karpenter)
    });
    let first = peers.clone().next()?;
    let twins =
        variant.twins.iter().filter_map(|name| peers.clone().find(|peer| peer.name == *name));
    let mut twins = twins.peekable();
    if variant.coordinates.is_empty() || twins.peek().is_none() {
        // Where the first with these variables is healthy, the others try out causes and not cures.
        shows_symptom(first).then(|| twins.find(|twin| shows_symptom(twin)).unwrap_or(first))
    } else {
        twins.find(|twin| shows_symptom(twin))
    }
}

/// What any run of the variant has beyond the twin's.
fn own_effects(
    variant: &VariantSummary,
    twin: &VariantSummary,
    beyond: fn(&Effects, &[&Effects]) -> Effects,
) -> Effects {
    let usual = twin.runs.iter().filter_map(|run| run.effects.as_ref()).collect_vec();
    let runs = variant.runs.iter().filter_map(|run| run.effects.as_ref());
    Effects::union(runs.map(|effects| beyond(effects, &usual)))
}

fn first_few(messages: impl ExactSizeIterator<Item = String>, noun: &str) -> Vec<String> {
    let more = messages.len().saturating_sub(SHOWN);
    let more = (more > 0).then(|| format!("It has {}.", counted(more, &format!("more {noun}"))));
    messages.take(SHOWN).chain(more).collect()
}

/// In a matrix, what both variants share is no part of the change.
fn change(variant: &VariantSummary, twin: &VariantSummary) -> Option<String> {
    let own = variant.coordinates.iter().filter(|it| !twin.coordinates.contains(it));
    let own = own.filter_map(|it| it.description.as_deref()).join(" ");
    if own.is_empty() { variant.description.clone() } else { Some(own) }
}

/// What became of the symptom's figures, so that the entry can be read without the table.
fn relief(variant: &VariantSummary, twin: &VariantSummary) -> Option<String> {
    let metrics = variant.symptom_metrics.iter().filter(|it| !variant.sample(it).is_empty());
    let moves = metrics.unique().filter_map(|metric| {
        let [from, to] = [twin, variant].map(|it| table::metric_cell(it, metric).text);
        (from != to).then(|| format!("`{metric}` goes from {from} to {to}"))
    });
    let moves = Some(Vec::from_iter(moves).join(", and ")).filter(|it| !it.is_empty())?;
    Some(format!("Compared with {}, {moves}.", twin.label))
}

fn relapses<'a>(summary: &'a Summary, variant: &VariantSummary) -> Vec<&'a VariantSummary> {
    let is_alike = |other: &VariantSummary| {
        !variant.change.is_empty()
            && other.change == variant.change
            && other.karpenter == variant.karpenter
    };
    summary.variants.iter().filter(|other| is_alike(other) && shows_symptom(other)).collect()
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
