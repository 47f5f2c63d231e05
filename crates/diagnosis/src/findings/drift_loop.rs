//! Claims that are drifted as soon as they are made, as are their replacements.

use std::fmt::{self, Display, Formatter};
use std::time::Duration;

use churnlab_journal::history::{Claim, RunHistory};
use churnlab_journal::{Step, StepVerb};
use churnlab_k8s::kinds::is_node_class;
use churnlab_plan::FindingKind;
use churnlab_text::counted;
use itertools::Itertools;

use crate::names::{Names, grouped, names};
use crate::phrases::{listed, time};
use crate::rule::{Inquiry, Rule};

/// A claim that drifts this soon after it is initialized was never right.
const BORN_DRIFTED_MILLIS: u64 = 30_000;

#[derive(Debug, Clone, PartialEq)]
pub struct DriftLoop {
    pub claims: usize,
    pub pools: Names,
    pub slowest: Duration,
    pub reasons: Names,
}

impl Rule for DriftLoop {
    fn kind(&self) -> FindingKind {
        FindingKind::DriftLoop
    }

    fn find(inquiry: &Inquiry) -> Vec<Self> {
        drift_loop(inquiry.history).into_iter().collect()
    }
}

fn drift_loop(history: &RunHistory) -> Option<DriftLoop> {
    let born_drifted = born_drifted(history);
    let slowest = born_drifted.iter().map(|(claim, at, _)| at - claim.created).max()?;
    Some(DriftLoop {
        claims: born_drifted.len(),
        pools: names(born_drifted.iter().map(|(claim, ..)| claim.state.pool.as_str())),
        slowest: Duration::from_millis(slowest),
        reasons: names(born_drifted.iter().map(|(.., reason)| *reason)),
    })
}

/// A claim is born drifted, with no step to blame, and so is one of its pool that was made after that was known.
pub(super) fn born_drifted(history: &RunHistory) -> Vec<(&Claim, u64, &str)> {
    let born_drifted: Vec<(&Claim, u64, &str)> = (history.claims.values())
        .filter_map(|claim| {
            let (at, reason) = claim.drifted.as_ref()?;
            let early = claim.initialized.is_none_or(|ready| *at <= ready + BORN_DRIFTED_MILLIS);
            let was_outdated = history.changes(claim.created..at + 1).any(may_cause_drift);
            (early && !was_outdated && !claim.state.initial).then_some((
                claim,
                *at,
                reason.as_str(),
            ))
        })
        .collect();
    let pools = grouped(born_drifted, |(claim, ..)| &claim.state.pool);
    let repeats = |pool: &Vec<(&Claim, u64, &str)>| {
        pool.iter().map(|(claim, ..)| claim.created).max() > pool.iter().map(|(_, at, _)| *at).min()
    };
    pools.into_iter().filter(repeats).concat()
}

fn may_cause_drift(step: &Step) -> bool {
    let shapes_nodes = |kind: &String| kind == "NodePool" || is_node_class(kind);
    step.verb == StepVerb::Cloud
        || step.kinds.as_ref().is_none_or(|kinds| kinds.iter().any(shapes_nodes))
}

impl Display for DriftLoop {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let Self { claims, pools, slowest, reasons } = self;
        write!(
            f,
            "{} of the pool {} drifted within {} of being created ({}). Each replacement is drifted in turn, so \
             replacing them cures nothing.",
            counted(*claims, "NodeClaim"),
            listed(pools),
            time(slowest),
            listed(reasons),
        )
    }
}
