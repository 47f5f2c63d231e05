//! What a baseline's variant cost, and whether a later run costs more.

use churnlab_journal::history::Basis;
use churnlab_plan::Unit;
use churnlab_results::stats::median;
use churnlab_results::{CostLimit, RunSummary, VariantSummary};
use serde::{Deserialize, Serialize};

/// Medians of hourly prices. A rise that comes late in a run hardly moves the mean, and one that passes leaves the end as it was.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub(super) struct Cost {
    mean_per_hour: f64,
    per_hour_at_the_end: f64,
    currency: Option<String>,
}

impl Cost {
    pub(super) fn measure(variant: &VariantSummary) -> Option<Self> {
        let means = Vec::from_iter(variant.valid_runs().filter_map(RunSummary::mean_cost_per_hour));
        Some(Self {
            mean_per_hour: median(&means).unwrap_or(0.0),
            per_hour_at_the_end: median(&variant.sample("cost.per_hour"))?,
            currency: variant.basis().currency,
        })
    }

    /// Each way in which the variant is dearer than the limit allows. None if it is in another currency.
    pub(super) fn excesses(
        &self,
        variant: &VariantSummary,
        limit: CostLimit,
    ) -> Option<Vec<String>> {
        let (basis, usual) =
            (variant.basis(), Basis { currency: self.currency.clone(), ..Basis::default() });
        let now = Self::measure(variant).filter(|_| !basis.differs_in_currency(&usual))?;
        let figures = [
            ("the mean cost per hour", self.mean_per_hour, now.mean_per_hour),
            ("cost.per_hour", self.per_hour_at_the_end, now.per_hour_at_the_end),
        ];
        let excess = |(name, old, new): (&str, f64, f64)| {
            let [from, to] = [(old, &usual), (new, &basis)]
                .map(|(it, basis)| basis.qualify("cost.per_hour", &Unit::Money.format(it)));
            let rise = if old > 0.0 {
                format!(" by {}", Unit::Share.format(new / old - 1.0))
            } else {
                String::new()
            };
            format!("{name} rose{rise}, from {from} to {to}")
        };
        Some(
            figures
                .into_iter()
                .filter(|(_, old, new)| !limit.allows(*old, *new))
                .map(excess)
                .collect(),
        )
    }
}
