//! `--max-wait`, which holds whatever today's waits are.

use std::collections::BTreeSet;

use churnlab_plan::Unit;

use crate::VariantSummary;
use crate::effects::{Harm, HarmKind};
use crate::impact::Figure;
use crate::stats::median;

/// Gives a harm for each workload whose waits are over the limit in the median run.
pub(super) fn harms(limit: u64, variant: &VariantSummary) -> Vec<Harm> {
    let breakdowns = variant.impacts().filter_map(|impact| impact.figures.get(&Figure::WaitP95));
    let workloads: BTreeSet<_> = breakdowns.flat_map(|breakdown| breakdown.parts.keys()).collect();
    let harm = |workload: &String| {
        let waits: Vec<_> =
            variant.impacts().map(|impact| impact.value(Figure::WaitP95, Some(workload))).collect();
        let wait = median(&waits).filter(|wait| *wait > limit as f64)?;
        let [wait, limit] = [wait, limit as f64].map(|seconds| Unit::Seconds.format(seconds));
        let detail =
            format!("The 95th percentile until Ready is {wait}, and --max-wait allows {limit}.");
        Some(Harm::new(HarmKind::Wait, [workload.clone()], detail))
    };
    workloads.into_iter().filter_map(harm).collect()
}

/// Where nodes come and go, one run may be lucky. So may the median of runs that disagree.
pub(super) fn is_in_doubt(limit: u64, variant: &VariantSummary) -> bool {
    variant.impacts().count() == 1 && !variant.is_still()
        || variant.impacts().any(|impact| impact.value(Figure::WaitP95, None) > limit as f64)
}
