//! Nodes that joined, and whose claims did not become initialized.

use std::fmt::{self, Display, Formatter};
use std::time::Duration;

use churnlab_journal::ConditionState;
use churnlab_journal::history::{RunHistory, patience};
use churnlab_plan::FindingKind;
use churnlab_text::counted;
use itertools::Itertools;

use crate::phrases::{claim_objects, time};
use crate::rule::{Inquiry, Rule};

/// The shortest wait that counts as a stall. A run that has shown slower successes gets twice the slowest.
const INITIALIZE_MILLIS: u64 = 60_000;

/// `claim` is the claim that waited longest.
#[derive(Debug, Clone, PartialEq)]
pub struct NodesNeverInitialized {
    pub nodes: usize,
    pub claim: String,
    pub waited: Duration,
    pub condition: Option<ConditionState>,
}

impl Rule for NodesNeverInitialized {
    fn kind(&self) -> FindingKind {
        FindingKind::NodesNeverInitialized
    }

    fn find(inquiry: &Inquiry) -> Vec<Self> {
        never_initialized(inquiry.history).into_iter().collect()
    }

    fn objects(&self) -> Vec<String> {
        claim_objects([&self.claim])
    }
}

fn never_initialized(history: &RunHistory) -> Option<NodesNeverInitialized> {
    let claims = || history.claims.values();
    let successes = claims().filter_map(|c| Some(c.initialized?.saturating_sub(c.registered?)));
    let patience = patience(INITIALIZE_MILLIS, successes);
    let stalled: Vec<_> = claims()
        .filter(|claim| claim.initialized.is_none())
        .filter_map(|c| Some((c, c.deleting.unwrap_or(history.now).checked_sub(c.registered?)?)))
        .filter(|(_, waited)| *waited >= patience)
        .collect();
    let (claim, waited) = stalled.iter().max_by_key(|(_, waited)| *waited)?;
    Some(NodesNeverInitialized {
        nodes: stalled.len(),
        claim: claim.state.name.clone(),
        waited: Duration::from_millis(*waited),
        condition: claim.state.conditions.get("Initialized").cloned(),
    })
}

impl Display for NodesNeverInitialized {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let Self { nodes, claim, waited, condition } = self;
        write!(
            f,
            "{} joined and never became initialized. `{claim}` waited {}{}.",
            counted(*nodes, "node"),
            time(waited),
            condition
                .iter()
                .map(|condition| format!(": {} ({})", condition.message, condition.reason))
                .join(""),
        )
    }
}
