//! How far chance has moved the figures of one run. Each node that came or went counts as a draw of its own.

use std::collections::{BTreeMap, HashSet};
use std::ops::Range;

use churnlab_journal::history::{Machine, RunHistory, presence, seconds};
use itertools::Itertools;

use super::figures::{HOUR_MILLIS, combined, overlap_cost, whole};
use super::stages::Stages;
use crate::impact::{Breakdown, Figure, HOURS_A_MONTH};

/// A node for Jobs comes by the clock, so only the moment of its removal varies. Karpenter looks every ten seconds.
const JOB_NODE_MILLIS: f64 = 15_000.0;
/// Where a count differs by chance, it is hardly ever by more than so many standard deviations.
pub(super) const DEVIATIONS: f64 = 3.0;

/// `since` is the moment from which a node's coming or going is not put down to the change.
pub(super) fn of(
    history: &RunHistory,
    Stages { rollout, steady, .. }: &Stages,
    since: u64,
    figures: &BTreeMap<Figure, Breakdown>,
) -> BTreeMap<Figure, Breakdown> {
    let length = (steady.end - steady.start).max(1) as f64;
    let standing: HashSet<_> =
        history.standing_machines().map(|machine| &machine.instance.id).collect();
    let is_standing = |machine: &&Machine| standing.contains(&machine.instance.id);
    // The share of the measured time for which a node was there though it had not been, or the other way round.
    let shift = |machine: &Machine| {
        let share = |span: &Range<u64>| {
            presence(span, machine.launched, machine.removed_at())
                / (span.end - span.start).max(1) as f64
        };
        let shift = (share(steady) - share(&(since..since + 1))).abs();
        if is_standing(&machine) { shift } else { shift.min(JOB_NODE_MILLIS / length) }
    };
    let mix = |part: fn(&Machine) -> &String| {
        root_of_squares(
            history
                .machines
                .iter()
                .map(|machine| (part(machine).clone(), DEVIATIONS * shift(machine))),
        )
    };
    let cost = history
        .machines
        .iter()
        .map(|machine| machine.instance.price * shift(machine))
        .fold(0.0, f64::hypot);
    let total = |figure| figures.get(&figure).map_or(0.0, |breakdown| breakdown.total);
    let in_proportion =
        |figure| whole(total(figure) * cost / total(Figure::CostPerHour).max(f64::MIN_POSITIVE));
    let overlaps = history
        .machines
        .iter()
        .filter(is_standing)
        .map(|machine| overlap_cost(history, machine, rollout));
    BTreeMap::from([
        (Figure::CostPerHour, whole(cost)),
        (Figure::CostPerMonth, whole(cost * HOURS_A_MONTH)),
        (Figure::RolloutCost, whole(DEVIATIONS * overlaps.fold(0.0, f64::hypot))),
        (Figure::RolloutSeconds, whole(seconds(rollout.end - rollout.start))),
        (Figure::RolloutRemovals, whole(DEVIATIONS * total(Figure::RolloutRemovals).sqrt())),
        (Figure::RolloutEvictions, evictions(history, rollout, DEVIATIONS)),
        (Figure::Evictions, evictions(history, steady, DEVIATIONS)),
        (
            Figure::EvictionsPerDay,
            evictions(history, steady, DEVIATIONS * 24.0 * HOUR_MILLIS / length),
        ),
        (Figure::Interruptions, whole(DEVIATIONS * total(Figure::Interruptions).sqrt())),
        (Figure::CpuUtilization, in_proportion(Figure::CpuUtilization)),
        (Figure::MemoryUtilization, in_proportion(Figure::MemoryUtilization)),
        (Figure::Flavors, mix(|machine| &machine.instance.flavor)),
        (Figure::CapacityTypes, mix(|machine| &machine.instance.capacity_type)),
    ])
}

/// A drain evicts all the pods of a node, so those are one draw.
fn evictions(history: &RunHistory, span: &Range<u64>, each: f64) -> Breakdown {
    let evicted = history
        .pods
        .values()
        .filter(|pod| pod.is_workload() && pod.evicted.is_some_and(|at| span.contains(&at)));
    let by_node = evicted.clone().counts_by(|pod| &pod.state.node);
    let by_workload = evicted.counts_by(|pod| (pod.lasting_owner(), &pod.state.node));
    let parts = root_of_squares(
        by_workload.into_iter().map(|((name, _), count)| (name, count as f64 * each)),
    )
    .parts;
    Breakdown {
        parts,
        ..whole(by_node.into_values().map(|count| count as f64 * each).fold(0.0, f64::hypot))
    }
}

fn root_of_squares(items: impl Iterator<Item = (String, f64)>) -> Breakdown {
    combined(items, f64::hypot)
}
