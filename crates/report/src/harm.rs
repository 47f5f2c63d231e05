//! The harm that a variant does, beyond what the first variant suffers anyway. The worst runs of both are compared.

use churnlab_journal::VariantSummary;
use churnlab_scenario::Unit;
use churnlab_text::{counted, listed};
use itertools::Itertools;

/// A metric, what it counts, and what befell them.
const LOSSES: [(&str, &str, &str); 4] = [
    ("jobs.failed", "Job", "failed"),
    ("pods.failed", "pod", "failed"),
    ("pods.rejected", "pod", "got refused by the kubelet"),
    ("pods.preempted", "pod", "got preempted"),
];

/// Findings that say that pods got no place on their nodes. Sharing one with the first variant is no excuse.
const MISFITS: [&str; 2] = ["allocatable-overestimated", "daemonset-overhead-missed"];

/// Findings that are no harm to a workload, or whose harm is weighed by its own figures.
const WEIGHED_APART: [&str; 6] = [
    "allocatable-underestimated",
    "jobs-failed",
    "node-not-consolidated",
    "pod-unschedulable",
    "pool-matches-nothing",
    "workload-outage",
];

/// A wait is worse once it is twice as long, and longer by this many seconds. Less is the luck of one boot.
const NOTABLE_WAIT: f64 = 300.0;

/// Each as a clause, such as `2 Jobs failed (0 in baseline)`.
pub(crate) fn of_its_own(variant: &VariantSummary, first: &VariantSummary) -> Vec<String> {
    let worst = |metric| {
        let [own, usual] =
            [variant, first].map(|it| it.sample(metric).into_iter().reduce(f64::max));
        own.zip(usual)
    };
    let losses = LOSSES.iter().filter_map(|(metric, noun, fate)| {
        let (own, usual) = worst(metric).filter(|(own, usual)| own > usual)?;
        Some(format!("{} {fate} ({usual} in {})", counted(own as usize, noun), first.label))
    });
    let slower =
        worst("pods.wait_max").filter(|(own, usual)| *own > usual + usual.max(NOTABLE_WAIT));
    let slower = slower.map(|waits| {
        let [own, usual] = <[f64; 2]>::from(waits).map(|wait| Unit::Seconds.format(wait));
        format!("a pod waited {own} ({usual} at most in {})", first.label)
    });
    losses.chain(stuck(variant, first)).chain(slower).chain(findings(variant, first)).collect()
}

/// A loop also ends when Karpenter gives up on its pod. Only pods that it never planned for in the first variant are excused.
fn stuck(variant: &VariantSummary, first: &VariantSummary) -> Option<String> {
    let excused = |workload: &String| {
        let pending = first.valid_runs().filter_map(|run| run.pending.get(workload));
        pending.map(|pods| pods.unplanned).max().unwrap_or(0)
    };
    let pending = variant.valid_runs().flat_map(|run| &run.pending);
    let stuck = pending.filter(|(workload, pods)| pods.stuck > excused(workload));
    let names = quoted(stuck.map(|(workload, _)| workload.as_str()))?;
    Some(format!("pods of {names} are stuck"))
}

fn findings(variant: &VariantSummary, first: &VariantSummary) -> Option<String> {
    let is_its_own = |kind: &&str| {
        MISFITS.contains(kind) || !(kinds(first).contains(kind) || WEIGHED_APART.contains(kind))
    };
    Some(format!("the diagnosis finds {}", quoted(kinds(variant).filter(is_its_own))?))
}

fn kinds(variant: &VariantSummary) -> impl Iterator<Item = &str> {
    variant.valid_runs().flat_map(|run| &run.findings).map(|finding| finding.kind.as_str())
}

fn quoted<'a>(names: impl Iterator<Item = &'a str>) -> Option<String> {
    Some(listed(names.unique().map(|name| format!("`{name}`")), 3)).filter(|it| !it.is_empty())
}
