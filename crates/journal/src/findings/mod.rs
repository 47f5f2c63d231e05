//! Diagnosis. Each rule looks for a cause and for the harm that it did, so a flaw that hurt nothing is not reported.

mod capacity;
mod fit;
mod launch;
mod lifecycle;
mod loops;
mod pinned;

use std::collections::BTreeSet;
use std::hash::Hash;

use churnlab_scenario::{Quantity, Unit};
use churnlab_text::counted;
use indexmap::IndexMap;

use crate::records::{Machine, Pod, seconds};
use crate::{Finding, Tally};
pub(crate) use launch::BINDING_MILLIS;
pub(crate) use loops::launches_in_circles;

pub(crate) fn diagnose(tally: &Tally) -> Vec<Finding> {
    let rules =
        [fit::diagnose, capacity::diagnose, loops::diagnose, lifecycle::diagnose, pinned::diagnose];
    rules.iter().flat_map(|rule| rule(tally)).collect()
}

fn finding(kind: &str, message: String) -> Finding {
    Finding { kind: kind.to_owned(), message }
}

/// `1 node was`, `3 nodes were`.
fn were(count: usize, noun: &str) -> String {
    format!("{} {}", counted(count, noun), if count == 1 { "was" } else { "were" })
}

fn duration(millis: u64) -> String {
    Unit::Seconds.format(seconds(millis))
}

/// `1975Mi`, `1.5 CPU`, `3 nodes`.
fn size(resource: &str, quantity: Quantity) -> String {
    match resource {
        "cpu" => format!("{} CPU", Unit::Cores.format(quantity.as_f64())),
        "memory" | "ephemeral-storage" => Unit::Bytes.format(quantity.as_f64()),
        _ => format!("{quantity} {resource}"),
    }
}

/// Follows one of the instance's true figures, if that was derived.
fn estimate(tally: &Tally, machine: &Machine, resource: &str) -> &'static str {
    let is_derived = matches!(resource, "memory" | "ephemeral-storage");
    if is_derived && tally.has_estimated_figures(&machine.instance) { " (estimated)" } else { "" }
}

/// The first few of the distinct names, in backticks.
fn listed<'a>(names: impl IntoIterator<Item = &'a str>) -> String {
    churnlab_text::listed(BTreeSet::from_iter(names).iter().map(|name| format!("`{name}`")), 3)
}

fn requests<'a>(pods: impl IntoIterator<Item = &'a Pod>, resource: &str) -> Quantity {
    let of = |pod: &Pod| match resource {
        "pods" => Quantity::from_units(1),
        _ => churnlab_scenario::amount(&pod.state.requests, resource),
    };
    pods.into_iter().map(of).sum()
}

/// Groups in the order in which their keys first appear.
fn grouped<T, K: Hash + Eq>(
    items: impl IntoIterator<Item = T>,
    key: impl Fn(&T) -> K,
) -> Vec<Vec<T>> {
    let mut groups: IndexMap<K, Vec<T>> = IndexMap::new();
    for item in items {
        groups.entry(key(&item)).or_default().push(item);
    }
    groups.into_values().collect()
}
