//! Consolidation that keeps undoing itself.

use std::collections::{BTreeMap, HashMap};
use std::fmt::{self, Display, Formatter};
use std::ops::Range;
use std::time::Duration;

use churnlab_journal::Instance;
use churnlab_journal::history::{Claim, Machine, Pod, RunHistory};
use churnlab_plan::FindingKind;
use churnlab_text::counted;
use itertools::Itertools;

use crate::names::{Names, workloads};
use crate::phrases::{listed, time};
use crate::rule::{Inquiry, Rule};

#[derive(Debug, Clone, PartialEq)]
pub struct ConsolidationFlapping {
    /// How many of each flavor there are, whenever a round begins.
    pub fleet: BTreeMap<String, usize>,
    pub lasted: Duration,
    pub round: Duration,
    /// How often it came back, one round after another.
    pub rounds: usize,
    pub launches: usize,
    pub evictions: usize,
    pub workloads: Names,
}

impl Rule for ConsolidationFlapping {
    fn kind(&self) -> FindingKind {
        FindingKind::ConsolidationFlapping
    }

    fn find(inquiry: &Inquiry) -> Vec<Self> {
        flapping(inquiry.history).into_iter().collect()
    }
}

fn flapping(history: &RunHistory) -> Option<ConsolidationFlapping> {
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
    let mut in_turn = cycles.to_vec();
    in_turn.dedup_by(|later, earlier| later.start < earlier.end);
    Some(ConsolidationFlapping {
        rounds: in_turn.len(),
        fleet,
        lasted: Duration::from_millis(to - from),
        round: Duration::from_millis(cycles[0].end - from),
        launches: launched.count(),
        evictions: evicted.len(),
        workloads: workloads(evicted),
    })
}

/// Consolidation that makes progress never meets the same fleet twice, unless something else changed in between.
pub(super) fn cycles(history: &RunHistory) -> Vec<Range<u64>> {
    let consolidated = history.machines.iter().filter(|machine| is_consolidated(history, machine));
    let rounds = consolidated.filter_map(|machine| history.claim_of(machine)?.leaving());
    let mut last_seen = HashMap::new();
    (rounds.sorted_unstable().dedup())
        .filter_map(|at| Some(last_seen.insert(fleet_before(history, at), at)?..at))
        .filter(|cycle| only_moved_pods(history, cycle) && was_left_alone(history, cycle))
        .collect()
}

/// How many there were of each flavor, capacity type and price. The same flavor at a lower price, as on spot, is progress.
pub(super) fn fleet_before(
    history: &RunHistory,
    at: u64,
) -> BTreeMap<(&String, &String, u64), usize> {
    let is_there =
        |claim: &&Claim| claim.created < at && claim.leaving().is_none_or(|leaving| leaving >= at);
    let mut fleet = BTreeMap::new();
    for machine in
        history.claims.values().filter(is_there).filter_map(|claim| history.machine_of(claim))
    {
        let Instance { flavor, capacity_type, price, .. } = &machine.instance;
        *fleet.entry((flavor, capacity_type, price.to_bits())).or_insert(0) += 1;
    }
    fleet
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
    history.changes(span.clone()).next().is_none() && !departures.any(|at| span.contains(&at))
}

impl Display for ConsolidationFlapping {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "Consolidation keeps arriving where it began ({}) though the workload stays the same. In {} it \
             caused {} and {} of {}. One round takes {}.",
            self.fleet.iter().map(|(flavor, count)| format!("{count} {flavor}")).join(", "),
            time(&self.lasted),
            counted(self.launches, "new node"),
            counted(self.evictions, "eviction"),
            listed(&self.workloads),
            time(&self.round),
        )
    }
}
