//! What a change does to a cluster beside today's, and whether the gate lets it pass.

mod figures;
mod gate;
mod stages;
mod waiving;

use churnlab_journal::history::{RunHistory, presence, rounded, seconds};
use churnlab_k8s::labels::ARCH;
use churnlab_plan::whatif::STEADY;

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
    Some(Impact {
        figures: figures::of(history, &stages),
        effects: harms::effects(run, stages.changed.start, Some(stages.steady.start)),
        restarts: harms::restarts(history, stages.changed.start),
        price_before: rounded(before.map(|machine| machine.instance.price).sum()),
        // The roll-out ends with a wait for the cluster to settle.
        unsettled: run.last_check_before(STEADY).is_some_and(|settle| !settle.held),
        measured_from: seconds(stages.steady.start - history.zero),
        measured_seconds: seconds(stages.steady.end - stages.steady.start),
        architectures: forms.filter_map(|flavor| flavor.labels.get(ARCH).cloned()).collect(),
        was_interrupted: !history.interrupted.is_empty(),
        layout_removals: chosen.count(),
    })
}

/// Whether the run has the timeline of `whatif`, and has come as far as the time that is measured.
pub fn tries_a_change(history: &RunHistory) -> bool {
    Stages::of(history).is_some()
}
