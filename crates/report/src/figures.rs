//! Chooses the rows that put variants side by side: those that matter for this scenario, and none that is zero throughout.

use churnlab_plan::{METRICS, Metric};
use churnlab_results::{Summary, VariantSummary};
use itertools::Itertools;

use crate::table::{Cell, Row, Tone, capacity_types, metric_cell, symptom_cell, verdict_cell};

/// A label and its metric.
const USUAL: &[(&str, &str)] = &[
    ("nodes launched", "nodes.launched"),
    ("nodes wasted", "nodes.wasted"),
    ("nodes removed", "nodes.removed"),
    ("pods running", "pods.running"),
    ("pods pending", "pods.pending"),
    ("longest wait", "pods.wait_max"),
    ("pods succeeded", "pods.succeeded"),
    ("pods evicted", "pods.evicted"),
    ("pods preempted", "pods.preempted"),
    ("pods rejected", "pods.rejected"),
    ("longest downtime", "workloads.downtime_max"),
    ("jobs succeeded", "jobs.succeeded"),
    ("jobs failed", "jobs.failed"),
    ("cpu claimed", "cpu.claimed"),
    ("cpu actual", "cpu.actual"),
    ("cpu over limit", "cpu.over_limit"),
    ("memory claimed", "memory.claimed"),
    ("memory actual", "memory.actual"),
    ("memory gap", "memory.gap"),
    ("cost", "cost.total"),
    ("cost per hour", "cost.per_hour"),
];

pub(crate) fn meaning(metric: &str) -> String {
    Metric::find(metric).map_or_else(String::new, |it| format!("{metric}: {}", it.meaning))
}

/// The metrics that are not zero in some valid run.
pub(crate) fn nonzero(summary: &Summary) -> Vec<&str> {
    let metrics = summary
        .variants
        .iter()
        .flat_map(VariantSummary::valid_runs)
        .flat_map(|run| run.metrics.iter());
    metrics.filter(|(_, value)| *value != 0.0).map(|(name, _)| name).unique().collect()
}

fn metric_row(summary: &Summary, label: &str, metric: &str) -> Row {
    Row::new(label, &meaning(metric), summary.variants.iter().map(|it| metric_cell(it, metric)))
}

/// Whether the metric adds nothing to another, or would mislead beside it.
fn is_idle(summary: &Summary, metric: &str, nonzero: &[&str]) -> bool {
    let are_equal = |resource: &str| {
        summary.variants.iter().all(|it| {
            it.sample(&format!("{resource}.claimed")) == it.sample(&format!("{resource}.actual"))
        })
    };
    match metric.split_once('.') {
        Some((resource, "claimed" | "actual")) => are_equal(resource),
        // Kubernetes deletes finished pods with their node, so these say little of how many Jobs were done.
        Some(("pods", "succeeded")) => nonzero.contains(&"jobs.succeeded"),
        _ => false,
    }
}

pub(crate) fn rows(summary: &Summary) -> Vec<Row> {
    let (variants, nonzero) = (&summary.variants, nonzero(summary));
    let subjects = variants.iter().flat_map(|variant| &variant.symptom_metrics).map(String::as_str);
    let mut asked = Vec::from_iter(subjects.unique().filter(|it| nonzero.contains(it)));
    let mut rows = Vec::new();
    if !variants.iter().flat_map(|variant| &variant.runs).map(|run| &run.karpenter).all_equal() {
        rows.push(Row::new(
            "karpenter",
            "The release or checkout",
            variants.iter().map(|it| Cell::new(&it.karpenter, Tone::Plain)),
        ));
    }
    for (label, metric) in USUAL.iter().filter(|(_, metric)| nonzero.contains(metric)) {
        if !asked.contains(metric) && is_idle(summary, metric, &nonzero) {
            continue;
        }
        rows.push(metric_row(summary, label, metric));
        let parts = parts(summary, metric, &nonzero);
        rows.extend(
            parts
                .iter()
                .map(|(label, part)| Row { nested: true, ..metric_row(summary, label, part) }),
        );
        asked.retain(|it| it != metric && parts.iter().all(|(_, part)| part != it));
    }
    rows.extend(asked.iter().map(|metric| metric_row(summary, metric, metric)));
    if variants.iter().any(|variant| variant.reproduced().1 > 0) {
        rows.push(Row::new(
            "symptom",
            "Whether the conditions that define the bug held at the end",
            variants.iter().map(symptom_cell),
        ));
    }
    rows.push(Row::verdicts(variants.iter().map(|variant| verdict_cell(summary, variant))));
    rows
}

/// Each with its label.
fn parts<'a>(summary: &'a Summary, metric: &str, nonzero: &[&'a str]) -> Vec<(String, &'a str)> {
    let named = |part: fn(&str) -> Option<&str>| {
        nonzero.iter().filter_map(move |name| Some((part(name)?.to_owned(), *name)))
    };
    match metric {
        "nodes.launched" => {
            // With a space, which no flavor's name has.
            let sold_as = capacity_types(&summary.variants)
                .into_iter()
                .map(|(name, it)| (format!("as {it}"), name));
            named(Metric::flavor_of).chain(sold_as).collect()
        }
        "nodes.removed" => named(|name| name.strip_prefix("nodes.removed.")).collect(),
        _ => Vec::new(),
    }
}

/// By name, in the order of the manual.
pub(crate) fn every_metric(summary: &Summary) -> Vec<Row> {
    let mut names = nonzero(summary);
    let are_jobs_counted = names.contains(&"jobs.succeeded");
    names.retain(|name| !(are_jobs_counted && name.ends_with("pods.succeeded")));
    names.sort_by_key(|name| METRICS.iter().position(|it| it.name == *name).unwrap_or(usize::MAX));
    names.iter().map(|name| metric_row(summary, name, name)).collect()
}
