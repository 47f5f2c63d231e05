//! Disruption that keeps undoing itself.

use std::collections::{BTreeMap, HashMap};
use std::ops::Range;
use std::time::Duration;

use churnlab_journal::history::{Claim, Machine, Pod, RunHistory};
use itertools::Itertools;

use super::{grouped, names, workloads};
use crate::Diagnosis;
use crate::diagnosis::Flapping;

/// A claim that drifts this soon after it is initialized was never right.
const BORN_DRIFTED_MILLIS: u64 = 30_000;

/// How the steps that change the cluster or the cloud begin, in a journal's words.
const ACTIONS: [&str; 7] =
    ["apply ", "patch ", "scale ", "delete ", "pin ", "fault ", CLOUD_ACTION];
const CLOUD_ACTION: &str = "change the cloud";

pub(super) fn diagnose(history: &RunHistory) -> Vec<Diagnosis> {
    [flapping(history), drift_loop(history)].into_iter().flatten().collect()
}

/// The launches with which disruption undid itself.
pub(crate) fn launches_in_circles(history: &RunHistory) -> Vec<&Machine> {
    // Metrics are taken often, and most runs never move a pod twice.
    let moves =
        history.machines.iter().filter(|it| history.removal_reason(it) == Some("underutilized"));
    let cycles = if moves.count() > 1 { cycles(history) } else { Vec::new() };
    let flapped = history
        .machines
        .iter()
        .filter(|it| cycles.iter().any(|cycle| cycle.contains(&it.launched)));
    let drifted =
        born_drifted(history).into_iter().filter_map(|(claim, ..)| history.machine_of(claim));
    flapped.chain(drifted).collect()
}

/// How many there were of each flavor, capacity type and price. The same flavor at a lower price, as on spot, is progress.
fn fleet_before(history: &RunHistory, at: u64) -> BTreeMap<(&String, &String, u64), usize> {
    let is_there =
        |it: &&Claim| it.created < at && it.leaving().is_none_or(|leaving| leaving >= at);
    let mut fleet = BTreeMap::new();
    for machine in history.claims.values().filter(is_there).filter_map(|it| history.machine_of(it))
    {
        let it = &machine.instance;
        *fleet.entry((&it.flavor, &it.capacity_type, it.price.to_bits())).or_insert(0) += 1;
    }
    fleet
}

/// Consolidation that makes progress never meets the same fleet twice, unless something else changed in between.
fn cycles(history: &RunHistory) -> Vec<Range<u64>> {
    let consolidated = history.machines.iter().filter(|machine| is_consolidated(history, machine));
    let rounds = consolidated.filter_map(|machine| history.claim_of(machine)?.leaving());
    let mut last_seen = HashMap::new();
    (rounds.sorted_unstable().dedup())
        .filter_map(|at| Some(last_seen.insert(fleet_before(history, at), at)?..at))
        .filter(|cycle| only_moved_pods(history, cycle) && was_left_alone(history, cycle))
        .collect()
}

fn flapping(history: &RunHistory) -> Option<Diagnosis> {
    let cycles = cycles(history);
    // What is said of the workload must hold from the first cycle to the last.
    let cycles = cycles.chunk_by(|a, b| b.start <= a.end).max_by_key(|unbroken| unbroken.len())?;
    let Range { start: from, end: to } = cycles[0].start..cycles[cycles.len() - 1].end;
    let mut fleet = BTreeMap::new();
    for ((flavor, ..), count) in fleet_before(history, from) {
        *fleet.entry(flavor.clone()).or_insert(0) += count;
    }
    let evicted = marked(history, &(from..to), |pod| pod.evicted);
    let launched = history.machines.iter().filter(|machine| (from..to).contains(&machine.launched));
    Some(Diagnosis::ConsolidationFlapping(Flapping {
        fleet,
        lasted: Duration::from_millis(to - from),
        round: Duration::from_millis(cycles[0].end - from),
        launches: launched.count(),
        evictions: evicted.len(),
        workloads: workloads(evicted),
    }))
}

fn is_consolidated(history: &RunHistory, machine: &Machine) -> bool {
    matches!(history.removal_reason(machine), Some("underutilized" | "empty"))
}

/// The workload pods that reached the mark within the span.
fn marked<'a>(
    history: &'a RunHistory,
    span: &Range<u64>,
    mark: fn(&Pod) -> Option<u64>,
) -> Vec<&'a Pod> {
    let is_marked =
        |pod: &&Pod| pod.is_workload() && mark(pod).is_some_and(|at| span.contains(&at));
    history.pods.values().filter(is_marked).collect()
}

/// Each evicted pod was replaced by its like, and no other came or went.
fn only_moved_pods(history: &RunHistory, span: &Range<u64>) -> bool {
    let kinds = |mark| {
        let pods = marked(history, span, mark).into_iter();
        pods.map(|pod| (pod.workload_key(), &pod.state.requests)).sorted().collect_vec()
    };
    let evicted = kinds(|pod| pod.evicted);
    !evicted.is_empty()
        && evicted == kinds(|pod| Some(pod.created))
        && marked(history, span, Pod::ended).iter().all(|pod| pod.evicted.is_some())
}

/// Consolidation rightly tidies up again after a step, an interruption, an expiry or a drift.
fn was_left_alone(history: &RunHistory, span: &Range<u64>) -> bool {
    let others = history.machines.iter().filter(|machine| !is_consolidated(history, machine));
    let mut departures = others.filter_map(|machine| {
        let removed = machine.removed_at()?;
        Some(history.claim_of(machine)?.leaving().unwrap_or(removed).min(removed))
    });
    actions(history, span.clone()).next().is_none() && !departures.any(|at| span.contains(&at))
}

pub(super) fn actions(history: &RunHistory, span: Range<u64>) -> impl Iterator<Item = &str> {
    let steps = history.steps.iter().filter(move |(at, _)| span.contains(at));
    steps
        .map(|(_, text)| text.as_str())
        .filter(|text| ACTIONS.iter().any(|it| text.starts_with(it)))
}

/// A step names only the first few objects that it applies.
fn may_cause_drift(action: &str) -> bool {
    ["NodePool", "NodeClass", " more", CLOUD_ACTION].iter().any(|sign| action.contains(sign))
}

/// A claim is born drifted, with no step to blame, and so is one of its pool that was made after that was known.
fn born_drifted(history: &RunHistory) -> Vec<(&Claim, u64, &str)> {
    let born_drifted: Vec<(&Claim, u64, &str)> = (history.claims.values())
        .filter_map(|claim| {
            let (at, reason) = claim.drifted.as_ref()?;
            let early = claim.initialized.is_none_or(|ready| *at <= ready + BORN_DRIFTED_MILLIS);
            let was_outdated = actions(history, claim.created..at + 1).any(may_cause_drift);
            (early && !was_outdated && !claim.state.initial).then_some((
                claim,
                *at,
                reason.as_str(),
            ))
        })
        .collect();
    let pools = grouped(born_drifted, |(claim, ..)| &claim.state.pool);
    let repeats = |pool: &Vec<(&Claim, u64, &str)>| {
        pool.iter().map(|(claim, ..)| claim.created).max() > pool.iter().map(|(_, at, _)| *at).min()
    };
    pools.into_iter().filter(repeats).concat()
}

fn drift_loop(history: &RunHistory) -> Option<Diagnosis> {
    let born_drifted = born_drifted(history);
    let slowest = born_drifted.iter().map(|(claim, at, _)| at - claim.created).max()?;
    Some(Diagnosis::DriftLoop {
        claims: born_drifted.len(),
        pools: names(born_drifted.iter().map(|(claim, ..)| claim.state.pool.as_str())),
        slowest: Duration::from_millis(slowest),
        reasons: names(born_drifted.iter().map(|(.., reason)| *reason)),
    })
}
