//! Diagnosis. Each rule looks for a cause and for the harm that it did, so a flaw that hurt nothing is not reported.

mod capacity;
mod fit;
mod launch;
mod lifecycle;
mod loops;
mod pinned;

use std::hash::Hash;

use churnlab_scenario::Quantity;
use indexmap::IndexMap;

use crate::diagnosis::Names;
use crate::records::{Machine, Pod};
use crate::{Diagnosis, Tally};
pub(crate) use launch::BINDING_MILLIS;
pub(crate) use loops::launches_in_circles;

pub(crate) fn diagnose(tally: &Tally) -> Vec<Diagnosis> {
    let rules =
        [fit::diagnose, capacity::diagnose, loops::diagnose, lifecycle::diagnose, pinned::diagnose];
    rules.iter().flat_map(|rule| rule(tally)).collect()
}

fn is_estimated(tally: &Tally, machine: &Machine, resource: &str) -> bool {
    matches!(resource, "memory" | "ephemeral-storage")
        && tally.has_estimated_figures(&machine.instance)
}

fn names<'a>(all: impl IntoIterator<Item = &'a str>) -> Names {
    all.into_iter().map(str::to_owned).collect()
}

fn workloads<'a>(pods: impl IntoIterator<Item = &'a Pod>) -> Names {
    names(pods.into_iter().map(Pod::workload))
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
