//! Whether two sets of runs differ by more than their noise.

use churnlab_results::stats::Shift;
use churnlab_text::counted;

use crate::table;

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
