//! Claims that stall on their way in or out.

use std::collections::BTreeMap;

use churnlab_text::counted;

use super::{duration, finding, listed, were};
use crate::{Finding, Tally};

// The shortest waits that count as a stall. A run that has shown slower successes gets twice the slowest.
const JOIN_MILLIS: u64 = 150_000;
const INITIALIZE_MILLIS: u64 = 60_000;
const DRAIN_MILLIS: u64 = 180_000;

/// Falling back after a few refusals is how Karpenter is meant to work.
const FEWEST_REFUSALS: usize = 5;

pub(super) fn diagnose(tally: &Tally) -> Vec<Finding> {
    let rules = [refused, duplicated, never_joined, never_initialized, stuck_draining];
    rules.iter().filter_map(|rule| rule(tally)).collect()
}

fn patience(least: u64, successes: impl Iterator<Item = u64>) -> u64 {
    successes.map(|took| 2 * took).fold(least, u64::max)
}

fn refused(tally: &Tally) -> Option<Finding> {
    let last = tally.refusals.last().filter(|_| tally.refusals.len() >= FEWEST_REFUSALS)?;
    let message = format!(
        "The cloud refused {} launches and granted {}. It last said: {last}",
        tally.refusals.len(),
        tally.launched()
    );
    Some(finding("launches-refused", message))
}

fn duplicated(tally: &Tally) -> Option<Finding> {
    let mut instances = BTreeMap::new();
    for machine in &tally.machines {
        *instances.entry(machine.instance.claim.as_str()).or_insert(0) += 1;
    }
    instances.retain(|_, count| *count > 1);
    let message = format!(
        "{} launched for {} ({}). A claim tracks one instance, so the others are leaked.",
        were(instances.values().sum(), "instance"),
        counted(instances.len(), "NodeClaim"),
        listed(instances.keys().copied())
    );
    (!instances.is_empty()).then(|| finding("instance-leaked", message))
}

fn never_joined(tally: &Tally) -> Option<Finding> {
    let machines = || tally.machines.iter();
    let boots =
        machines().filter_map(|m| Some(tally.node_of(m)?.joined?.saturating_sub(m.launched)));
    let patience = patience(JOIN_MILLIS, boots);
    let stalled: Vec<_> = machines()
        .filter(|machine| tally.node_of(machine).is_none())
        .map(|machine| (machine, machine.removed_at().unwrap_or(tally.now) - machine.launched))
        .filter(|(_, waited)| *waited >= patience)
        .collect();
    let longest = stalled.iter().map(|(_, waited)| *waited).max()?;
    let given_up = stalled.iter().filter(|(m, _)| tally.removal_reason(m) == Some("unregistered"));
    let sequel = match given_up.count() {
        0 => String::new(),
        count => format!(" Karpenter gave up on {count}."),
    };
    let message = format!(
        "{} ({}) had no Node after {}, and waited up to {}.{sequel}",
        counted(stalled.len(), "instance"),
        listed(stalled.iter().map(|(machine, _)| machine.instance.flavor.as_str())),
        duration(patience),
        duration(longest),
    );
    Some(finding("nodes-never-joined", message))
}

fn never_initialized(tally: &Tally) -> Option<Finding> {
    let claims = || tally.claims.values();
    let successes = claims().filter_map(|c| Some(c.initialized?.saturating_sub(c.registered?)));
    let patience = patience(INITIALIZE_MILLIS, successes);
    let stalled: Vec<_> = claims()
        .filter(|claim| claim.initialized.is_none())
        .filter_map(|c| Some((c, c.deleting.unwrap_or(tally.now).checked_sub(c.registered?)?)))
        .filter(|(_, waited)| *waited >= patience)
        .collect();
    let (claim, waited) = stalled.iter().max_by_key(|(_, waited)| *waited)?;
    let condition = claim.state.conditions.get("Initialized");
    let why = condition.map(|c| format!(": {} ({})", c.message, c.reason)).unwrap_or_default();
    let message = format!(
        "{} joined and never became initialized. `{}` waited {}{why}.",
        counted(stalled.len(), "node"),
        claim.state.name,
        duration(*waited)
    );
    Some(finding("nodes-never-initialized", message))
}

fn stuck_draining(tally: &Tally) -> Option<Finding> {
    let claims = || tally.claims.values();
    let patience = patience(DRAIN_MILLIS, claims().filter_map(|c| Some(c.gone? - c.deleting?)));
    let (claim, since) = claims()
        .filter(|claim| claim.gone.is_none())
        .filter_map(|claim| Some((claim, claim.deleting?)))
        .min_by_key(|(_, since)| *since)
        .filter(|(_, since)| since + patience <= tally.now)?;
    let node = claim.state.node.as_ref()?;
    let held = tally.pods.values().filter(|pod| {
        pod.state.node.as_ref() == Some(node) && pod.is_workload() && pod.ended().is_none()
    });
    let held = listed(held.map(|pod| pod.workload()));
    let message = format!(
        "NodeClaim `{}` has been draining for {}, and pods of {held} are still on its node.",
        claim.state.name,
        duration(tally.now - since)
    );
    (!held.is_empty()).then(|| finding("drain-blocked", message))
}
