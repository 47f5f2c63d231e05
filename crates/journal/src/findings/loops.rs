//! Disruption that keeps undoing itself.

use std::collections::{BTreeMap, HashMap};

use churnlab_text::counted;

use super::{duration, finding, listed};
use crate::records::{Claim, Pod};
use crate::{Finding, Tally};

/// A claim that drifts this soon after it is initialized was never right.
const BORN_DRIFTED_MILLIS: u64 = 30_000;

pub(super) fn diagnose(tally: &Tally) -> Vec<Finding> {
    [flapping(tally), drift_loop(tally)].into_iter().flatten().collect()
}

/// Consolidation that makes progress never meets the same fleet twice, unless the workload changed in between.
fn flapping(tally: &Tally) -> Option<Finding> {
    let mut rounds: Vec<u64> = (tally.machines.iter())
        .filter(|machine| matches!(tally.removal_reason(machine), Some("underutilized" | "empty")))
        .filter_map(|machine| tally.claim_of(machine)?.leaving())
        .collect();
    rounds.sort_unstable();
    rounds.dedup();

    let claims = tally.claims.values();
    let claims: Vec<_> =
        claims.filter_map(|c| Some((c, &tally.machine_of(c)?.instance.flavor))).collect();
    let fleet_before = |at: u64| {
        let mut fleet = BTreeMap::new();
        for (claim, flavor) in &claims {
            if claim.created < at && claim.leaving().is_none_or(|leaving| leaving >= at) {
                *fleet.entry(flavor.as_str()).or_insert(0) += 1;
            }
        }
        fleet
    };
    let pods = |from, to, mark: fn(&Pod) -> Option<u64>| {
        let marked = move |pod: &&Pod| mark(pod).is_some_and(|at| (from..to).contains(&at));
        tally.pods.values().filter(|pod| pod.is_workload()).filter(marked)
    };
    let only_moved_pods = |from, to| {
        let evicted = pods(from, to, |pod| pod.evicted).count();
        evicted > 0 && pods(from, to, |pod| Some(pod.created)).count() <= evicted
    };

    let mut last_seen = HashMap::new();
    let cycles: Vec<_> = (rounds.iter())
        .filter_map(|at| Some((last_seen.insert(fleet_before(*at), *at)?, *at)))
        .filter(|(from, to)| only_moved_pods(*from, *to))
        .collect();
    let (from, to) = (cycles.first()?.0, cycles.last()?.1);
    let fleet: Vec<_> =
        fleet_before(from).iter().map(|(flavor, n)| format!("{n} {flavor}")).collect();
    let launched = tally.machines.iter().filter(|machine| (from..to).contains(&machine.launched));
    let message = format!(
        "Consolidation keeps arriving where it began ({}) though the workload stays the same. In {} it \
         caused {} and {} of {}. One round takes {}.",
        fleet.join(", "),
        duration(to - from),
        counted(launched.count(), "new node"),
        counted(pods(from, to, |pod| pod.evicted).count(), "eviction"),
        listed(pods(from, to, |pod| pod.evicted).map(Pod::workload)),
        duration(cycles[0].1 - from),
    );
    Some(finding("consolidation-flapping", message))
}

/// A claim is born drifted, and so is one that was made after that was known.
fn drift_loop(tally: &Tally) -> Option<Finding> {
    let born_drifted: Vec<(&Claim, u64, &str)> = (tally.claims.values())
        .filter_map(|claim| {
            let (at, reason) = claim.drifted.as_ref()?;
            let early = claim.initialized.is_none_or(|ready| *at <= ready + BORN_DRIFTED_MILLIS);
            (early && !claim.state.initial).then_some((claim, *at, reason.as_str()))
        })
        .collect();
    let first = born_drifted.iter().map(|(_, at, _)| *at).min()?;
    born_drifted.iter().find(|(claim, ..)| claim.created > first)?;
    let slowest = born_drifted.iter().map(|(claim, at, _)| at - claim.created).max()?;
    let message = format!(
        "{} of the pool {} drifted within {} of being created ({}). Each replacement is drifted in turn, so \
         replacing them cures nothing.",
        counted(born_drifted.len(), "NodeClaim"),
        listed(born_drifted.iter().map(|(claim, ..)| claim.state.pool.as_str())),
        duration(slowest),
        listed(born_drifted.iter().map(|(.., reason)| *reason)),
    );
    Some(finding("drift-loop", message))
}
