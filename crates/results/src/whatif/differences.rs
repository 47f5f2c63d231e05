//! Each figure of a change beside today's, and whether the two differ by more than chance.

use std::collections::BTreeSet;

use churnlab_journal::history::rounded;
use churnlab_plan::Unit;

use super::chance::DEVIATIONS;
use crate::VariantSummary;
use crate::harms::NOTABLE_SECONDS;
use crate::impact::{Difference, Figure, HOURS_A_MONTH, Impact};
use crate::stats::{Shift, Spread, median};

/// Karpenter gathers pods for up to ten seconds, and an autoscaler looks every fifteen.
const LUCKY_WAIT: f64 = 25.0;

pub(super) struct Sides<'a> {
    pub(super) today: Vec<&'a Impact>,
    pub(super) change: Vec<&'a Impact>,
    /// Then whatever happens after the change is the change's doing.
    pub(super) is_today_still: bool,
    /// The change leaves every Job and CronJob as it is.
    has_same_jobs: bool,
}

impl<'a> Sides<'a> {
    pub(super) fn of(
        today: &'a VariantSummary,
        change: &'a VariantSummary,
        has_same_jobs: bool,
    ) -> Self {
        Self {
            today: today.impacts().collect(),
            change: change.impacts().collect(),
            is_today_still: today.is_still(),
            has_same_jobs,
        }
    }

    fn medians(&self, of: impl Fn(&Impact) -> f64) -> [f64; 2] {
        [&self.today, &self.change].map(|side| {
            median(&side.iter().map(|impact| of(impact)).collect::<Vec<_>>()).unwrap_or(0.0)
        })
    }

    pub(super) fn differences(&self) -> Vec<Difference> {
        let figures = self.today.iter().chain(&self.change).flat_map(|impact| &impact.figures);
        let keys = figures.flat_map(|(figure, breakdown)| {
            breakdown
                .parts
                .keys()
                .map(Some)
                .chain([None])
                .map(|part| (*figure, part.map(String::as_str)))
        });
        let keys: BTreeSet<_> = keys.collect();
        keys.into_iter().filter_map(|(figure, part)| self.difference(figure, part)).collect()
    }

    fn difference(&self, figure: Figure, part: Option<&str>) -> Option<Difference> {
        let [from, to] = [&self.today, &self.change]
            .map(|side| side.iter().map(|impact| impact.value(figure, part)).collect::<Vec<_>>());
        let (old, new, shift) = (Spread::of(&from)?, Spread::of(&to)?, Shift::between(&from, &to)?);
        let (change, range) = (new.median - old.median, (new.min - old.max, new.max - old.min));
        let runs = from.len().min(to.len()) as f64;
        let is_beyond_margin = change.abs() > self.margin(figure, part) / runs.sqrt();
        let stands_out = match shift.interval {
            // Among a hundred workloads, a few would pass the interval's test by chance alone.
            Some(_) => shift.is_clear() && (part.is_none() || is_beyond_margin),
            None => (range.0 > 0.0 || range.1 < 0.0) && is_beyond_margin,
        };
        let both = |(low, high): (f64, f64)| (rounded(low), rounded(high));
        Some(Difference {
            figure,
            part: part.map(str::to_owned),
            today: old.median,
            value: new.median,
            change: rounded(change),
            clear: stands_out
                && change.abs() > resolution(figure, old.median) + self.head_start(figure),
            interval: shift.interval.map(both),
            range: (from.len() + to.len() > 2).then(|| both(range)),
        })
    }

    /// How far apart chance may put two runs, judged by what went on within each.
    fn margin(&self, figure: Figure, part: Option<&str>) -> f64 {
        // A part that no draw happened to touch could have been touched by any.
        let least = |impact: &Impact| {
            if impact.is_still { 0.0 } else { impact.chance(figure, None) / DEVIATIONS }
        };
        let [today, change] = self.medians(|impact| impact.chance(figure, part).max(least(impact)));
        // A drill comes after the rollout and the time that is measured.
        let is_at_rest = self.today.iter().all(|impact| impact.is_still);
        match figure {
            Figure::Downtime | Figure::Wait | Figure::WaitP95 | Figure::Unserved
                if self.is_today_still =>
            {
                0.0
            }
            // A longest time is a single draw, and says nothing of its own spread.
            Figure::Downtime | Figure::Wait => {
                let [today, change] = self.medians(|impact| impact.value(figure, part));
                today.min(change).max(NOTABLE_SECONDS as f64)
            }
            // One launch that happens to be needed, or not, decides these.
            Figure::WaitP95 | Figure::Unserved => {
                let [today, change] = self.medians(|impact| impact.value(figure, part));
                today.min(change).max(LUCKY_WAIT)
            }
            Figure::RolloutSeconds if is_at_rest => 0.0,
            Figure::CostPerHour
            | Figure::CostPerMonth
            | Figure::RolloutCost
            | Figure::RolloutSeconds
            | Figure::RolloutRemovals
            | Figure::RolloutEvictions
            | Figure::Evictions
            | Figure::EvictionsPerDay
            | Figure::Interruptions
            | Figure::CpuUtilization
            | Figure::MemoryUtilization
            | Figure::Flavors
            | Figure::CapacityTypes => today.hypot(if is_at_rest { today } else { change }),
        }
    }

    /// The part of a difference in cost that the change has no share in. The sides may have settled apart, or have met other Jobs.
    fn head_start(&self, figure: Figure) -> f64 {
        let gap = |of: fn(&Impact) -> f64| {
            let [today, change] = self.medians(of);
            (change - today).abs()
        };
        let meets_other_jobs = gap(|impact| impact.job_pods as f64) > 0.0 && self.has_same_jobs;
        let hourly = gap(|impact| impact.price_before)
            + if meets_other_jobs { gap(|impact| impact.job_cost) } else { 0.0 };
        if figure == Figure::CostPerHour {
            hourly
        } else if figure == Figure::CostPerMonth {
            hourly * HOURS_A_MONTH
        } else {
            0.0
        }
    }

    /// The least and the most that the change may do to the cost per hour, as far as these runs can tell.
    pub(super) fn cost_bounds(&self, cost: &Difference) -> (f64, f64) {
        // One rollout may happen to end with a node more than the next.
        let [today, change] = self.medians(|impact| impact.dearest_move);
        let margin = self.margin(Figure::CostPerHour, None).max(today).max(change);
        let (low, high) =
            cost.interval.or(cost.range).unwrap_or((cost.change - margin, cost.change + margin));
        let head_start = self.head_start(Figure::CostPerHour);
        (low - head_start, high + head_start)
    }
}

/// Less than this is the timing of a pod or two, even in a cluster at rest.
fn resolution(figure: Figure, today: f64) -> f64 {
    match figure.unit() {
        Unit::Money => today * 0.001,
        Unit::Seconds => 2.0,
        Unit::Share => 0.005,
        Unit::Count | Unit::Cores | Unit::Bytes | Unit::PerHour => 0.02,
    }
}
