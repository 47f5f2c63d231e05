//! Whether two sets of runs differ by more than their noise.

use churnlab_journal::stats::Shift;
use churnlab_journal::{Summary, VariantSummary};
use churnlab_text::counted;
use itertools::Itertools;

use crate::remarks::Remark;
use crate::table;

/// Counts only: durations are too noisy to tell variants apart.
const HEADLINE_METRICS: [&str; 2] = ["nodes.launched", "nodes.removed"];

/// For repeated runs: each variant against the first, or each build of Karpenter against the first build.
pub(crate) fn remarks(summary: &Summary) -> Vec<Remark> {
    let variants = &summary.variants;
    let remark = |variant: &VariantSummary| {
        let several_builds = summary.karpenter.len() > 1;
        let base = variants.iter().find(|base| !several_builds || base.name == variant.name)?;
        if base.label == variant.label || base.runs.len().max(variant.runs.len()) < 2 {
            return None;
        }
        let mut changes = HEADLINE_METRICS.iter().filter_map(|metric| {
            let (from, to) = (base.sample(metric), variant.sample(metric));
            let differs = !from.iter().chain(&to).all_equal();
            Some(format!("{metric} {}", describe(metric, &from, &to).filter(|_| differs)?))
        });
        let changes = Some(changes.join("; ")).filter(|text| !text.is_empty())?;
        Some(Remark { about: format!("{} against {}", variant.label, base.label), text: changes })
    };
    variants.iter().filter_map(remark).collect()
}

pub(crate) fn describe(metric: &str, from: &[f64], to: &[f64]) -> Option<String> {
    let shift = Shift::between(from, to)?;
    let unsure = cannot_tell(from.len(), to.len());
    let certainty = match shift.interval {
        None => unsure,
        Some((low, high)) => {
            let interval =
                format!("95% interval {} to {}", signed(metric, low), signed(metric, high));
            if shift.is_clear() || low == high { interval } else { format!("{interval}, {unsure}") }
        }
    };
    Some(format!("{} ({certainty})", signed(metric, shift.estimate)))
}

pub(crate) fn cannot_tell(runs: usize, other_runs: usize) -> String {
    format!("cannot tell with {}", counted(runs.min(other_runs), "run"))
}

pub(crate) fn signed(metric: &str, value: f64) -> String {
    let sign = if value < 0.0 { "-" } else { "+" };
    format!("{sign}{}", table::unit(metric).format(value.abs()))
}
