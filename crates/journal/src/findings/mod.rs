//! Diagnosis. Each rule looks for a cause and for the harm that it did, so a flaw that hurt nothing is not reported.

mod capacity;
mod fit;
mod lifecycle;
mod loops;
mod pinned;

use churnlab_scenario::{Quantity, Unit};

use crate::records::{Pod, seconds};
use crate::{Finding, Tally};

pub(crate) fn diagnose(tally: &Tally) -> Vec<Finding> {
    let rules =
        [fit::diagnose, capacity::diagnose, loops::diagnose, lifecycle::diagnose, pinned::diagnose];
    rules.iter().flat_map(|rule| rule(tally)).collect()
}

fn finding(kind: &str, message: String) -> Finding {
    Finding { kind: kind.to_owned(), message }
}

/// `1 node`, `3 nodes`.
fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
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

/// The first few of the distinct names, in backticks.
fn listed<'a>(names: impl IntoIterator<Item = &'a str>) -> String {
    const SHOWN: usize = 3;
    let names: std::collections::BTreeSet<_> = names.into_iter().collect();
    let shown: Vec<_> = names.iter().take(SHOWN).map(|name| format!("`{name}`")).collect();
    match names.len().saturating_sub(SHOWN) {
        0 => shown.join(", "),
        more => format!("{} and {more} more", shown.join(", ")),
    }
}

fn requests<'a>(pods: impl IntoIterator<Item = &'a Pod>, resource: &str) -> Quantity {
    let of = |pod: &Pod| match resource {
        "pods" => Quantity::from_units(1),
        _ => churnlab_scenario::amount(&pod.state.requests, resource),
    };
    pods.into_iter().map(of).sum()
}

/// Groups in the order in which their keys first appear.
fn grouped<T, K: PartialEq>(
    items: impl IntoIterator<Item = T>,
    key: impl Fn(&T) -> K,
) -> Vec<Vec<T>> {
    let mut groups: Vec<(K, Vec<T>)> = Vec::new();
    for item in items {
        let key = key(&item);
        match groups.iter_mut().find(|(known, _)| *known == key) {
            Some((_, group)) => group.push(item),
            None => groups.push((key, vec![item])),
        }
    }
    groups.into_iter().map(|(_, group)| group).collect()
}
