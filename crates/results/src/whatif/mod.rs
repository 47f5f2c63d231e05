//! What a change does to a cluster beside today's, and whether the gate lets it pass.

mod chance;
mod differences;
mod figures;
mod frequency;
mod gate;
mod stages;
mod wait_limit;
mod waiving;

use std::ops::Range;

use churnlab_journal::history::{Machine, Pod, RunHistory, presence, rounded, seconds};
use churnlab_k8s::labels::ARCH;
use churnlab_plan::whatif::{STEADY, TODAY};

use crate::impact::Impact;
use crate::{Run, harms};
pub(crate) use gate::judge;
use stages::Stages;

/// Returns None for a run that is invalid, or that is not one of `whatif`.
pub(crate) fn impact(run: &Run) -> Option<Impact> {
    let history = run.history();
    let stages = Stages::of(history).filter(|_| run.is_valid())?;
    let at_change = stages.rollout.start..stages.rollout.start + 1;
    let before = history
        .standing_machines()
        .filter(|machine| presence(&at_change, machine.launched, machine.removed_at()) > 0.0);
    let measured = history
        .machines
        .iter()
        .filter(|machine| presence(&stages.steady, machine.launched, machine.removed_at()) > 0.0);
    let forms =
        measured.filter_map(|machine| history.flavors.get(&machine.instance.flavor)?.last());
    let layout = history.machines.iter().filter(|machine| machine.instance.initial);
    let reasons = layout.filter_map(|machine| history.removal_reason(machine));
    let chosen = reasons.filter(|reason| ["empty", "underutilized", "drifted"].contains(reason));
    let figures = figures::of(history, &stages);
    // Nothing was done to today, so what happens in the time of its rollout is chance too.
    let by_chance = if run.header.variant == TODAY { &stages.rollout } else { &stages.steady };
    let moved_in = |span: &Range<u64>| {
        let has_moved = |it: &&Machine| {
            [Some(it.launched), it.removed_at()].iter().flatten().any(|at| span.contains(at))
        };
        Vec::from_iter(history.standing_machines().filter(has_moved))
    };
    let is_still_in = |span: &Range<u64>| {
        let is_evicted =
            |pod: &Pod| pod.is_workload() && pod.evicted.is_some_and(|at| span.contains(&at));
        moved_in(span).is_empty() && !history.pods.values().any(is_evicted)
    };
    let moved = moved_in(&stages.undisturbed);
    let job_pods =
        history.pods.values().filter(|pod| pod.is_of_job() && stages.steady.contains(&pod.created));
    let standing_cost =
        figures::cost_per_hour(history, history.standing_machines(), &stages.steady);
    Some(Impact {
        chance: chance::of(history, &stages, by_chance.start, &figures),
        is_still: is_still_in(&stages.undisturbed),
        is_moved_by_drill: !is_still_in(&(stages.undisturbed.end..stages.changed.end)),
        dearest_move: moved.iter().map(|machine| machine.instance.price).fold(0.0, f64::max),
        job_pods: job_pods.count(),
        job_cost: rounded(
            figures::cost_per_hour(history, history.machines.iter(), &stages.steady)
                - standing_cost,
        ),
        figures,
        effects: harms::effects(run, stages.changed.clone(), Some(stages.steady.start)),
        restarts: harms::restarts(history, &stages.changed),
        price_before: rounded(before.map(|machine| machine.instance.price).sum()),
        // The roll-out ends with a wait for the cluster to settle, which has a detail unless it came to rest.
        unsettled: run.last_check_before(STEADY).is_some_and(|settle| settle.detail.is_some()),
        measured_from: seconds(stages.steady.start - history.zero),
        measured_seconds: seconds(stages.steady.end - stages.steady.start),
        architectures: forms.filter_map(|flavor| flavor.labels.get(ARCH).cloned()).collect(),
        was_interrupted: !history.interrupted.is_empty(),
        interruption: stages
            .interruption
            .as_ref()
            .and_then(|span| figures::interruption(history, span)),
        layout_removals: chosen.count(),
    })
}

/// Whether the run has the timeline of `whatif`, and has come as far as the time that is measured.
pub fn tries_a_change(history: &RunHistory) -> bool {
    Stages::of(history).is_some()
}
