//! What a change does to a cluster beside today's, and whether the gate lets it pass.

mod figures;
mod gate;
mod harms;
mod stages;
mod waiving;

use churnlab_scenario::labels::ARCH;
use churnlab_scenario::whatif::AFTER_THE_CHANGE;

use crate::impact::Impact;
use crate::records::seconds;
use crate::utilization::presence;
use crate::{Run, metrics};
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
    let (harms, restarts) = harms::of(run, &stages);
    Some(Impact {
        figures: figures::of(tally, &stages),
        harms,
        restarts,
        price_before: metrics::rounded(before.map(|it| it.instance.price).sum()),
        unsettled: run.checks.iter().any(|(it, _)| !it.held && it.step.contains(AFTER_THE_CHANGE)),
        measured_from: seconds(stages.steady.start - tally.zero),
        measured_seconds: seconds(stages.steady.end - stages.steady.start),
        architectures: forms.filter_map(|flavor| flavor.labels.get(ARCH).cloned()).collect(),
        was_interrupted: !tally.interrupted.is_empty(),
    })
}
