//! Diagnosis. Each rule looks for a cause and for the harm that it did, so a flaw that hurt nothing is not reported.

mod capacity;
mod drift;
mod fit;
mod futile;
mod harm;
mod idle;
mod launch;
mod lifecycle;
mod loops;
mod pinned;
mod promises;
mod refused;
mod underestimate;
mod unschedulable;
mod unstarted;

use std::hash::Hash;

use churnlab_journal::history::{Machine, Pod, RunHistory};
use churnlab_scenario::{Probe, Quantity};
use indexmap::IndexMap;
use regex::Regex;

use crate::diagnosis::Names;
use crate::snapshot::ClusterSnapshot;
use crate::{Diagnosis, Finding};
pub use drift::{STALL_MILLIS, what_holds_drift};
pub use futile::futile_launches;
pub use harm::{DRAIN_MILLIS, SHORTEST_OUTAGE_MILLIS};
pub use idle::idle_nodes;
pub use refused::has_refused_pods;
pub use unschedulable::why_unschedulable;

pub fn diagnose(history: &RunHistory) -> Vec<Diagnosis> {
    let snapshot = ClusterSnapshot::of(history);
    let mut found = fit::diagnose(history, snapshot.as_ref());
    found.extend([capacity::diagnose, loops::diagnose].iter().flat_map(|rule| rule(history)));
    found.extend(lifecycle::diagnose(history, snapshot.as_ref()));
    for rule in [pinned::diagnose, refused::diagnose, unstarted::diagnose, harm::diagnose] {
        found.extend(rule(history));
    }
    for rule in [unschedulable::diagnose, drift::diagnose, idle::diagnose] {
        found.extend(snapshot.iter().flat_map(rule));
    }
    let broken = promises::broken(history, snapshot.as_ref(), &found);
    found.extend(broken.into_iter().map(Diagnosis::Broken));
    found
}

/// The findings that a [`Probe::Finding`] counts at this moment. None for any other probe.
pub fn findings_now(history: &RunHistory, probe: &Probe) -> Option<Vec<Finding>> {
    matching(probe, || diagnose(history).iter().map(Finding::from).collect())
}

pub fn matching(probe: &Probe, all: impl FnOnce() -> Vec<Finding>) -> Option<Vec<Finding>> {
    let is_wanted = test_of(probe)?;
    Some(all().into_iter().filter(is_wanted).collect())
}

/// None for any other probe, or a pattern that is no regular expression.
fn test_of(probe: &Probe) -> Option<impl Fn(&Finding) -> bool> {
    let Probe::Finding { kind, message } = probe else { return None };
    let pattern = message.as_deref().map(Regex::new).transpose().ok()?;
    Some(move |it: &Finding| {
        it.kind == *kind && pattern.as_ref().is_none_or(|pattern| pattern.is_match(&it.message))
    })
}

impl Finding {
    /// Whether a [`Probe::Finding`] counts it.
    pub fn matches(&self, probe: &Probe) -> bool {
        test_of(probe).is_some_and(|is_wanted| is_wanted(self))
    }
}

fn is_estimated(history: &RunHistory, machine: &Machine, resource: &str) -> bool {
    matches!(resource, "memory" | "ephemeral-storage")
        && history.has_estimated_figures(&machine.instance)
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
