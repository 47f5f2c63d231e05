//! Where the figures of a change could mislead.

use churnlab_plan::Unit;
use churnlab_results::effects::{ConsequenceKind, HarmKind};
use churnlab_results::impact::{Answer, Figure};
use churnlab_results::stats::median;
use churnlab_results::{Gate, VariantSummary};
use churnlab_text::counted;
use itertools::Itertools;

use super::wording::{is_claimed, number};

/// A load that begins this many seconds late no longer meets its schedules.
const LATE_SECONDS: f64 = 60.0;

pub(super) fn of_change(
    gate: &Gate,
    answer: &Answer,
    own: &VariantSummary,
    today: &VariantSummary,
) -> Vec<String> {
    let mut caveats = of_timing(gate, own);
    let has = |kinds: &[HarmKind]| answer.harms.iter().any(|harm| kinds.contains(&harm.kind));
    let cost =
        answer.total(Figure::CostPerHour).filter(|cost| is_claimed(cost) && !answer.is_partial());
    if cost.is_some() && gate.plain_rollouts.contains(&own.name) {
        caveats.push("The change alters no request and no rule, so the cost differs only by how the pods came to be packed. Any rollout may do that, and the gate does not count it.".to_owned());
    }
    let is_broken =
        has(&[HarmKind::PendingPods, HarmKind::RefusedPods, HarmKind::StuckDrift, HarmKind::Loop]);
    let is_at_limit =
        answer.consequences.iter().any(|one| one.kind == ConsequenceKind::PodsAtLimit);
    let is_cheaper = cost.is_some_and(|cost| cost.change < 0.0);
    if is_cheaper && is_broken {
        caveats.push("These figures are of a cluster that does not work as it should, so the lower cost is no saving.".to_owned());
    } else if is_cheaper && is_at_limit {
        caveats.push("The cost is lower at least in part because pods wait.".to_owned());
    }
    let [before, usual] = [own, today].map(|side| {
        let prices = Vec::from_iter(side.impacts().map(|impact| impact.price_before));
        number(Figure::CostPerHour, median(&prices).unwrap_or(0.0))
    });
    if before != usual {
        caveats.push(format!(
            "Before the change, this cluster had settled at {before} an hour and today's at {usual}, so only a larger difference than that counts."
        ));
    }
    let is_new = |it: &&String| !today.impacts().any(|impact| impact.architectures.contains(*it));
    for architecture in own.impacts().flat_map(|it| &it.architectures).filter(is_new).unique() {
        caveats.push(format!(
            "No container runs in the lab, so check that your images are built for {architecture}."
        ));
    }
    let is_more_spot = answer.differences.iter().any(|it| {
        it.figure == Figure::CapacityTypes
            && it.part.as_deref() == Some("spot")
            && it.change > 0.0
            && (it.clear || it.today == 0.0)
    });
    if is_more_spot {
        caveats.push("The lab launches the cheapest spot offering, which is a best case. EC2 also weighs how likely each is to be interrupted.".to_owned());
    }
    if is_more_spot && !own.impacts().any(|impact| impact.was_interrupted) {
        caveats.push("No spot node was interrupted in this run. To try that, give `--drill spot-sweep`, or set `cloud.interruptEvery`.".to_owned());
    }
    caveats
}

/// A real cluster that kept its nodes for hours would not lose them in the lab, were the copy faithful.
pub(super) fn unfaithful_copy(gate: &Gate, today: &VariantSummary) -> Option<String> {
    let removed = today.impacts().map(|impact| impact.layout_removals).max()?;
    (removed > gate.young_nodes?).then(|| {
        format!(
            "The copy does not behave like the cluster: with no change, Karpenter removed {} of a layout whose nodes are old, so trust no answer here until that is explained.",
            counted(removed, "node")
        )
    })
}

pub(super) fn of_timing(gate: &Gate, variant: &VariantSummary) -> Vec<String> {
    let mut caveats = Vec::new();
    if variant.impacts().any(|impact| impact.unsettled) {
        caveats.push(
            "The cluster never came to rest, so its figures are means over nodes that come and go."
                .to_owned(),
        );
    }
    let delays = variant.impacts().filter_map(|it| Some(it.measured_from - gate.load_at? as f64));
    if let Some(delay) = delays.reduce(f64::max).filter(|delay| *delay > LATE_SECONDS) {
        let delay = Unit::Seconds.format(delay);
        caveats
            .push(format!("The rollout overran, so the load began {delay} after its time of day."));
    }
    caveats
}
