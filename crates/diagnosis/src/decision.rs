//! The moments at which Karpenter chose to disrupt a node.

use std::ops::RangeInclusive;
use std::time::Duration;

use churnlab_journal::history::{Claim, RunHistory};
use churnlab_k8s::karpenter::{Disruption, NodePool};

use crate::budgets::DisruptionReason;

/// Karpenter decides on what it saw this long before it acts, at the most: a poll, a search, and 15 s of validation.
const DELIBERATION_MILLIS: u64 = 30_000;

pub(crate) struct Decision<'a> {
    pub claim: &'a Claim,
    pub at: u64,
    pub reason: DisruptionReason,
}

/// Lists the decisions in the order in which they were made, without those that Karpenter took back.
pub(crate) fn decisions(history: &RunHistory) -> Vec<Decision<'_>> {
    let mut decisions: Vec<_> = history.claims.values().filter_map(Decision::about).collect();
    decisions.sort_by_key(|decision| decision.at);
    decisions
}

impl<'a> Decision<'a> {
    pub(crate) fn about(claim: &'a Claim) -> Option<Self> {
        let (at, reason) = claim.disrupted.as_ref()?;
        Some(Self { claim, at: *at, reason: reason.parse().ok()? })
    }

    /// Karpenter may or may not have seen what changed within this span.
    pub(crate) fn deliberation(&self) -> RangeInclusive<u64> {
        self.at.saturating_sub(DELIBERATION_MILLIS)..=self.at
    }

    /// Returns each form that the pool's rules had during the deliberation.
    pub(crate) fn rules(&self, history: &RunHistory) -> Vec<Disruption> {
        let forms = history.specs.forms::<NodePool>(
            "NodePool",
            "",
            &self.claim.state.pool,
            self.deliberation(),
        );
        forms.into_iter().map(|pool| pool.unwrap_or_default().spec.disruption).collect()
    }

    /// The time of the decision, counted from time zero.
    pub(crate) fn time(&self, history: &RunHistory) -> Duration {
        Duration::from_millis(self.at.saturating_sub(history.zero))
    }
}
