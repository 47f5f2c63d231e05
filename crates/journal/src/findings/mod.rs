//! Diagnosis. Each rule looks for a cause and for the harm that it did, so a flaw that hurt nothing is not reported.

mod capacity;
mod drift;
mod fit;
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

use churnlab_scenario::{Probe, Quantity};
use indexmap::IndexMap;
use regex::Regex;

use crate::diagnosis::Names;
use crate::records::{Machine, Pod};
use crate::scene::Scene;
use crate::{Diagnosis, Finding, Tally};
pub(crate) use drift::{STALL_MILLIS, what_holds_drift};
pub(crate) use harm::{DRAIN_MILLIS, SHORTEST_OUTAGE_MILLIS};
pub(crate) use idle::idle_nodes;
pub(crate) use launch::BINDING_MILLIS;
pub(crate) use loops::launches_in_circles;
pub(crate) use unschedulable::homelessness;

pub(crate) fn diagnose(tally: &Tally) -> Vec<Diagnosis> {
    let scene = Scene::of(tally);
    let mut found = fit::diagnose(tally, scene.as_ref());
    found.extend([capacity::diagnose, loops::diagnose].iter().flat_map(|rule| rule(tally)));
    found.extend(lifecycle::diagnose(tally, scene.as_ref()));
    for rule in [pinned::diagnose, refused::diagnose, unstarted::diagnose, harm::diagnose] {
        found.extend(rule(tally));
    }
    for rule in [unschedulable::diagnose, drift::diagnose, idle::diagnose] {
        found.extend(scene.iter().flat_map(rule));
    }
    let broken = promises::broken(tally, scene.as_ref(), &found);
    found.extend(broken.into_iter().map(Diagnosis::Broken));
    found
}

impl Tally {
    /// The findings that a [`Probe::Finding`] counts at this moment. None for any other probe.
    pub fn findings(&self, probe: &Probe) -> Option<Vec<Finding>> {
        matching(probe, || diagnose(self).iter().map(Finding::from).collect())
    }
}

pub(crate) fn matching(probe: &Probe, all: impl FnOnce() -> Vec<Finding>) -> Option<Vec<Finding>> {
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
