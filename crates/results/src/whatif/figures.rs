//! The figures of one run: those of its rollout, and the means of the time that was measured after it.

use std::collections::BTreeMap;
use std::ops::Range;

use churnlab_journal::RemovalCause;
use churnlab_journal::history::{Machine, Pod, RunHistory, presence, rounded, seconds};
use itertools::Itertools;

use super::stages::Stages;
use crate::impact::{Breakdown, Figure, HOURS_A_MONTH, Interruption};
use crate::stats::percentile;

pub(super) const HOUR_MILLIS: f64 = 3_600_000.0;

pub(super) fn of(
    history: &RunHistory,
    Stages { rollout, steady, changed, .. }: &Stages,
) -> BTreeMap<Figure, Breakdown> {
    let length = (steady.end - steady.start).max(1) as f64;
    let share =
        |machine: &Machine| presence(steady, machine.launched, machine.removed_at()) / length;
    let per_hour = cost_per_hour(history, history.machines.iter(), steady);
    let mix = |part: fn(&Machine) -> &String| {
        summed(history.machines.iter().map(|machine| (part(machine).clone(), share(machine))))
    };
    let pods = || history.pods.values().filter(|pod| pod.is_workload());
    let evictions = |span: &Range<u64>, each: f64| {
        let evicted = pods().filter(|pod| pod.evicted.is_some_and(|at| span.contains(&at)));
        summed(evicted.map(|pod| (pod.lasting_owner(), each)))
    };
    let waits =
        pods().map(|pod| (pod.lasting_owner(), presence(changed, pod.created, pod.waited_until())));
    let placeholders = history.placeholders();
    let waits = waits.filter(|(workload, _)| !placeholders.contains(workload));
    let is_interrupted = |machine: &&Machine| {
        machine
            .removed
            .is_some_and(|(at, cause)| cause == RemovalCause::Interrupted && steady.contains(&at))
    };
    let standing: Vec<_> = history.standing_machines().collect();
    let removals = standing
        .iter()
        .filter_map(|machine| machine.removed_at())
        .filter(|at| rollout.contains(at));
    let moves = standing
        .iter()
        .flat_map(|machine| [Some(machine.launched), machine.removed_at()])
        .flatten();
    let last_move = moves.filter(|at| rollout.contains(at)).max().unwrap_or(rollout.start);
    BTreeMap::from([
        (Figure::CostPerHour, whole(per_hour)),
        (Figure::CostPerMonth, whole(per_hour * HOURS_A_MONTH)),
        (
            Figure::RolloutCost,
            whole(standing.iter().map(|machine| overlap_cost(history, machine, rollout)).sum()),
        ),
        (Figure::RolloutSeconds, whole(seconds(last_move - rollout.start))),
        (Figure::RolloutRemovals, whole(removals.count() as f64)),
        (Figure::RolloutEvictions, evictions(rollout, 1.0)),
        (Figure::Evictions, evictions(steady, 1.0)),
        (Figure::EvictionsPerDay, evictions(steady, 24.0 * HOUR_MILLIS / length)),
        (Figure::Downtime, downtime(history, changed)),
        (Figure::Wait, longest(waits)),
        (Figure::WaitP95, waits_p95(history, changed)),
        (Figure::Unserved, summed(history.unserved(changed).into_iter())),
        (
            Figure::Interruptions,
            whole(history.machines.iter().filter(is_interrupted).count() as f64),
        ),
        (Figure::CpuUtilization, whole(history.utilization("cpu", steady))),
        (Figure::MemoryUtilization, whole(history.utilization("memory", steady))),
        (Figure::Flavors, mix(|machine| &machine.instance.flavor)),
        (Figure::CapacityTypes, mix(|machine| &machine.instance.capacity_type)),
    ])
}

fn downtime(history: &RunHistory, span: &Range<u64>) -> Breakdown {
    let outages = history.harmful_outages().into_iter();
    longest(
        outages.map(|outage| (outage.workload(), presence(span, outage.from, Some(outage.until)))),
    )
}

/// The total is the worst workload's, so that a large one cannot hide a small one.
fn waits_p95(history: &RunHistory, span: &Range<u64>) -> Breakdown {
    let waits = history.waits().into_iter();
    let within =
        waits.filter_map(|wait| Some((wait.pod.lasting_owner(), wait.millis_within(span)? as f64)));
    longest(within.into_group_map().into_iter().map(|(name, all)| (name, percentile(&all, 0.95))))
}

/// None if there was no spot node to interrupt.
pub(super) fn interruption(history: &RunHistory, span: &Range<u64>) -> Option<Interruption> {
    let is_victim = |machine: &&Machine| {
        machine
            .removed
            .is_some_and(|(at, cause)| cause == RemovalCause::Interrupted && at >= span.start)
    };
    let victim = history.machines.iter().find(is_victim)?;
    let was_on_it = |pod: &&Pod| {
        history.machine_under(pod).is_some_and(|machine| machine.instance.id == victim.instance.id)
            && pod.is_workload()
            && pod.leaving().is_none_or(|at| at >= span.start)
    };
    let waits = history.waits().into_iter().filter_map(|wait| wait.millis_within(span));
    Some(Interruption {
        flavor: victim.instance.flavor.clone(),
        pods: history.pods.values().filter(was_on_it).count(),
        wait: seconds(waits.max().unwrap_or(0)),
        downtime: downtime(history, span).parts,
    })
}

pub(super) fn cost_per_hour<'a>(
    history: &RunHistory,
    machines: impl Iterator<Item = &'a Machine>,
    span: &Range<u64>,
) -> f64 {
    history.bill(machines, span.start, span.end) * HOUR_MILLIS
        / (span.end - span.start).max(1) as f64
}

/// What is paid twice: a new node until it is ready, and an old one from when its drain begins. One that both came and went is paid for in full.
pub(super) fn overlap_cost(history: &RunHistory, machine: &Machine, rollout: &Range<u64>) -> f64 {
    let claim = history.claim_of(machine);
    let is_new = rollout.contains(&machine.launched);
    let (from, until) = match machine.removed_at().filter(|at| rollout.contains(at)) {
        Some(removed) if is_new => (machine.launched, removed),
        Some(removed) => (claim.and_then(|claim| claim.deleting).unwrap_or(removed), removed),
        None if is_new => {
            (machine.launched, claim.and_then(|claim| claim.initialized).unwrap_or(rollout.end))
        }
        None => return 0.0,
    };
    history.cost(machine, from.max(rollout.start), until.min(rollout.end))
}

pub(super) fn whole(total: f64) -> Breakdown {
    Breakdown { total: rounded(total) + 0.0, parts: BTreeMap::new() }
}

fn summed(items: impl Iterator<Item = (String, f64)>) -> Breakdown {
    combined(items, |sum, item| sum + item)
}

/// The items are in milliseconds.
fn longest(items: impl Iterator<Item = (String, f64)>) -> Breakdown {
    combined(items.map(|(name, millis)| (name, millis / 1e3)), f64::max)
}

pub(super) fn combined(
    items: impl Iterator<Item = (String, f64)>,
    combine: fn(f64, f64) -> f64,
) -> Breakdown {
    let mut parts = BTreeMap::new();
    for (name, value) in items.filter(|(_, value)| *value > 0.0) {
        let part = parts.entry(name).or_insert(0.0);
        *part = combine(*part, value);
    }
    let total = whole(parts.values().copied().fold(0.0, combine));
    parts.values_mut().for_each(|part| *part = rounded(*part));
    Breakdown { parts, ..total }
}
