//! What a change does to a cluster beside today's, and whether the gate lets it pass.

mod figures;
mod gate;
mod stages;
mod waiving;

use churnlab_scenario::labels::ARCH;
use churnlab_scenario::whatif::AFTER_THE_CHANGE;

use crate::impact::Impact;
use crate::records::seconds;
use crate::utilization::presence;
use crate::{Run, Tally, harms, metrics};
pub(crate) use gate::judge;
use stages::Stages;

/// None for a run that is invalid, or that is not one of `whatif`.
pub(crate) fn impact(run: &Run) -> Option<Impact> {
    let tally = &run.tally;
    let stages = Stages::of(tally).filter(|_| run.is_valid())?;
    let at_change = stages.rollout.start..stages.rollout.start + 1;
    let before = tally
        .standing_machines()
        .filter(|it| presence(&at_change, it.launched, it.removed_at()) > 0.0);
    let measured = tally
        .machines
        .iter()
        .filter(|it| presence(&stages.steady, it.launched, it.removed_at()) > 0.0);
    let forms = measured.filter_map(|it| tally.flavors.get(&it.instance.flavor)?.last());
    let layout = tally.machines.iter().filter(|machine| machine.instance.initial);
    let reasons = layout.filter_map(|machine| tally.removal_reason(machine));
    let chosen = reasons.filter(|reason| ["empty", "underutilized", "drifted"].contains(reason));
    Some(Impact {
        figures: figures::of(tally, &stages),
        effects: harms::effects(run, stages.changed.start, Some(stages.steady.start)),
        restarts: harms::restarts(tally, stages.changed.start),
        price_before: metrics::rounded(before.map(|it| it.instance.price).sum()),
        unsettled: run.checks.iter().any(|(it, _)| !it.held && it.step.contains(AFTER_THE_CHANGE)),
        measured_from: seconds(stages.steady.start - tally.zero),
        measured_seconds: seconds(stages.steady.end - stages.steady.start),
        architectures: forms.filter_map(|flavor| flavor.labels.get(ARCH).cloned()).collect(),
        was_interrupted: !tally.interrupted.is_empty(),
        layout_removals: chosen.count(),
    })
}

impl Tally {
    /// Whether the run has the timeline of `whatif`, and has come as far as the time that is measured.
    pub fn tries_a_change(&self) -> bool {
        Stages::of(self).is_some()
    }
}
