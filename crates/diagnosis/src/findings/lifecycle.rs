//! Claims that stall on their way in or out.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use churnlab_journal::history::{Claim, JOIN_MILLIS, Pod, RunHistory, patience};

use super::{names, workloads};
use crate::Diagnosis;
use crate::snapshot::ClusterSnapshot;

// The shortest waits that count as a stall. A run that has shown slower successes gets twice the slowest.
const INITIALIZE_MILLIS: u64 = 60_000;
const DRAIN_MILLIS: u64 = 180_000;

/// Falling back after a few refusals is how Karpenter is meant to work.
const FEWEST_REFUSALS: usize = 5;
/// Many claims can be refused at once, and all get something else this soon.
const FALLBACK_MILLIS: u64 = 60_000;

pub(super) fn diagnose(history: &RunHistory, snapshot: Option<&ClusterSnapshot>) -> Vec<Diagnosis> {
    let rules = [refused, duplicated, never_joined, never_initialized];
    rules.iter().filter_map(|rule| rule(history)).chain(stuck_draining(history, snapshot)).collect()
}

/// Refusals with no launch between them, and none soon after.
fn refused(history: &RunHistory) -> Option<Diagnosis> {
    let next_launch = |at: u64| {
        let earlier = history.machines.partition_point(|machine| machine.launched <= at);
        history.machines.get(earlier).map(|machine| machine.launched)
    };
    let streaks = history.refusals.chunk_by(|(a, _), (b, _)| next_launch(*a) == next_launch(*b));
    streaks.filter(|streak| streak.len() >= FEWEST_REFUSALS).map(|streak| streak[0].0).find(
        |began| next_launch(*began).is_none_or(|granted| granted >= began + FALLBACK_MILLIS),
    )?;
    let (_, last) = history.refusals.last()?;
    Some(Diagnosis::LaunchesRefused {
        refused: history.refusals.len(),
        granted: history.launched(),
        last_reason: last.clone(),
    })
}

fn duplicated(history: &RunHistory) -> Option<Diagnosis> {
    let mut instances = BTreeMap::new();
    for machine in &history.machines {
        *instances.entry(machine.instance.claim.as_str()).or_insert(0) += 1;
    }
    instances.retain(|claim, count| *count > 1 && !claim.is_empty());
    (!instances.is_empty()).then(|| Diagnosis::InstanceLeaked {
        instances: instances.values().sum(),
        claims: names(instances.keys().copied()),
    })
}

fn never_joined(history: &RunHistory) -> Option<Diagnosis> {
    let machines = || history.machines.iter();
    let boots =
        machines().filter_map(|m| Some(history.node_of(m)?.joined?.saturating_sub(m.launched)));
    let patience = patience(JOIN_MILLIS, boots);
    let stalled: Vec<_> = machines()
        .filter(|machine| history.node_of(machine).is_none())
        .map(|machine| (machine, machine.removed_at().unwrap_or(history.now) - machine.launched))
        .filter(|(_, waited)| *waited >= patience)
        .collect();
    let longest = stalled.iter().map(|(_, waited)| *waited).max()?;
    let given_up =
        stalled.iter().filter(|(m, _)| history.removal_reason(m) == Some("unregistered"));
    Some(Diagnosis::NodesNeverJoined {
        instances: stalled.len(),
        flavors: names(stalled.iter().map(|(machine, _)| machine.instance.flavor.as_str())),
        patience: Duration::from_millis(patience),
        longest: Duration::from_millis(longest),
        given_up: given_up.count(),
    })
}

fn never_initialized(history: &RunHistory) -> Option<Diagnosis> {
    let claims = || history.claims.values();
    let successes = claims().filter_map(|c| Some(c.initialized?.saturating_sub(c.registered?)));
    let patience = patience(INITIALIZE_MILLIS, successes);
    let stalled: Vec<_> = claims()
        .filter(|claim| claim.initialized.is_none())
        .filter_map(|c| Some((c, c.deleting.unwrap_or(history.now).checked_sub(c.registered?)?)))
        .filter(|(_, waited)| *waited >= patience)
        .collect();
    let (claim, waited) = stalled.iter().max_by_key(|(_, waited)| *waited)?;
    Some(Diagnosis::NodesNeverInitialized {
        nodes: stalled.len(),
        claim: claim.state.name.clone(),
        waited: Duration::from_millis(*waited),
        condition: claim.state.conditions.get("Initialized").cloned(),
    })
}

fn stuck_draining(history: &RunHistory, snapshot: Option<&ClusterSnapshot>) -> Option<Diagnosis> {
    let claims = || history.claims.values();
    let patience = patience(DRAIN_MILLIS, claims().filter_map(|c| Some(c.gone? - c.deleting?)));
    let by_node = history.pods_by_node();
    let blocked = |claim: &Claim| {
        let since = claim.deleting.filter(|_| claim.gone.is_none())?;
        let pods = by_node.get(claim.state.node.as_deref()?)?;
        // A pod that is shutting down has let go already, if there is a kubelet to end it.
        let is_dead = history
            .nodes
            .get(claim.state.node.as_ref()?)
            .is_some_and(|node| node.ready.is_some() && !node.state.ready);
        let stays = |pod: &&&Pod| {
            pod.is_workload() && pod.ended().is_none() && (is_dead || !pod.state.deleting)
        };
        let held: BTreeSet<_> = pods.iter().filter(stays).map(|pod| pod.workload_key()).collect();
        // A disruption budget lets pods go one by one, perhaps from other nodes first.
        let peers = history.pods.values().filter(|pod| held.contains(&pod.workload_key()));
        let moved = peers.filter_map(|pod| pod.evicted).fold(since, u64::max);
        let blockage = Diagnosis::DrainBlocked {
            claim: claim.state.name.clone(),
            draining: Duration::from_millis(history.now - since),
            workloads: workloads(pods.iter().filter(stays).copied()),
            blockers: snapshot.map(|snapshot| snapshot.holds_on_drain(claim)).unwrap_or_default(),
            grace_period: snapshot
                .map(|snapshot| snapshot.claim_spec(claim).spec.termination_grace_period()),
        };
        (!held.is_empty() && moved + patience <= history.now).then_some((since, blockage))
    };
    Some(claims().filter_map(blocked).min_by_key(|(since, _)| *since)?.1)
}
