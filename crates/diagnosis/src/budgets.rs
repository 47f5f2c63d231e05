//! Which of a pool's disruption budgets applies. This follows `pkg/apis/v1/nodepool.go` of Karpenter v1.14.1.

use std::ops::RangeInclusive;

use chrono::{DateTime, NaiveDateTime, TimeDelta};
use churnlab_journal::history::RunHistory;
use churnlab_k8s::Schedule;
use churnlab_k8s::karpenter::{Budget, Disruption};

#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::IntoStaticStr, strum::EnumString)]
#[strum(serialize_all = "lowercase")]
pub enum DisruptionReason {
    Empty,
    Underutilized,
    Drifted,
    Unhealthy,
}

impl DisruptionReason {
    /// The history and the metrics know the reason by this name.
    pub fn name(self) -> &'static str {
        self.into()
    }

    pub fn in_a_budget(self) -> &'static str {
        match self {
            Self::Empty => "Empty",
            Self::Underutilized => "Underutilized",
            Self::Drifted => "Drifted",
            Self::Unhealthy => "Unhealthy",
        }
    }
}

pub(crate) fn is_for(budget: &Budget, reason: DisruptionReason) -> bool {
    budget.reasons.is_empty() || budget.reasons.iter().any(|named| named == reason.in_a_budget())
}

/// Finds the budget that let the fewest of so many nodes go at some moment of the span, and says how many that is.
pub(crate) fn strictest_budget<'a>(
    history: &RunHistory,
    rules: &'a Disruption,
    reason: DisruptionReason,
    nodes: usize,
    span: RangeInclusive<u64>,
) -> Option<(usize, &'a Budget)> {
    let allowance = |budget: &'a Budget| {
        // Karpenter lets no node go, for any reason, while it cannot read a schedule.
        let Ok(schedule) = budget.schedule.as_deref().map(str::parse::<Schedule>).transpose()
        else {
            return Some((0, budget));
        };
        let applies = is_for(budget, reason)
            && schedule.is_none_or(|schedule| {
                is_in_force(history, budget, &schedule, &span) == Some(true)
            });
        Some((budget.allows(nodes).filter(|_| applies)?, budget))
    };
    // Of two budgets that allow as many, the one that never ends is to blame.
    rules
        .budgets
        .iter()
        .filter_map(allowance)
        .min_by_key(|(allowed, budget)| (*allowed, budget.schedule.is_some()))
}

/// Returns None if the journal does not give the date.
fn is_in_force(
    history: &RunHistory,
    budget: &Budget,
    schedule: &Schedule,
    span: &RangeInclusive<u64>,
) -> Option<bool> {
    let duration = TimeDelta::from_std(budget.lasts().unwrap_or_default()).ok()?;
    let earliest = date_at(history, *span.start())?.checked_sub_signed(duration)?;
    let latest = date_at(history, *span.end())?;
    // Karpenter takes a schedule that never comes round, such as one for 30 February, to be always in force.
    Some(schedule.next_after(&earliest).is_none_or(|begins| begins <= latest))
}

/// Karpenter reads a schedule in UTC.
fn date_at(history: &RunHistory, at: u64) -> Option<NaiveDateTime> {
    let (date, known_at) = history.date.as_ref()?;
    let since = TimeDelta::try_milliseconds(at as i64 - *known_at as i64)?;
    DateTime::parse_from_rfc3339(date).ok()?.naive_utc().checked_add_signed(since)
}
