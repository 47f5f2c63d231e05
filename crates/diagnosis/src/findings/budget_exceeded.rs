//! Karpenter promises that a pool's budgets bound how many of its nodes are on the way out when it chooses one more.

use std::fmt::{self, Display, Formatter};
use std::time::Duration;

use churnlab_journal::history::{Claim, RunHistory};
use churnlab_plan::{Cause, FindingKind};
use itertools::Itertools;

use crate::budgets::{DisruptionReason, strictest_budget};
use crate::decision::Decision;
use crate::names::{Names, grouped, names};
use crate::phrases::{claim_objects, listed, time};
use crate::rule::{Inquiry, Rule};

#[derive(Debug, Clone, PartialEq)]
pub struct BudgetExceeded {
    pub pool: String,
    pub reason: DisruptionReason,
    pub at: Duration,
    pub nodes: usize,
    pub allowed: usize,
    pub claims: Names,
}

impl Rule for BudgetExceeded {
    fn kind(&self) -> FindingKind {
        FindingKind::BudgetExceeded
    }

    fn find(inquiry: &Inquiry) -> Vec<Self> {
        let Inquiry { history, decisions, .. } = inquiry;
        let by_pool = grouped(decisions, |decision| &decision.claim.state.pool);
        by_pool
            .iter()
            .filter_map(|own| own.iter().find_map(|decision| overrun(history, decision)))
            .collect()
    }

    fn objects(&self) -> Vec<String> {
        claim_objects(&self.claims)
    }

    fn cause(&self) -> Option<Cause> {
        Some(match self.reason {
            DisruptionReason::Empty => Cause::Empty,
            DisruptionReason::Underutilized => Cause::Underutilized,
            DisruptionReason::Drifted => Cause::Drifted,
            DisruptionReason::Unhealthy => Cause::Unhealthy,
        })
    }
}

fn overrun(history: &RunHistory, decision: &Decision) -> Option<BudgetExceeded> {
    let (pool, began, at) =
        (&decision.claim.state.pool, *decision.deliberation().start(), decision.at);
    // The repair of a node that never initialized needs no budget.
    decision.claim.initialized.filter(|initialized| *initialized <= at)?;
    let members = history.claims.values().filter(|claim| {
        claim.state.pool == *pool && claim.initialized.is_some_and(|initialized| initialized <= at)
    });
    // A node stops counting once its instance is being terminated.
    let lasts_past = |claim: &Claim, time: u64| {
        let removed = history.machine_of(claim).and_then(|machine| machine.removed_at());
        [claim.terminating, claim.gone, removed].into_iter().flatten().all(|end| end > time)
    };
    let nodes = members.clone().filter(|claim| lasts_past(claim, began)).count();
    // Karpenter knows of its own choices at once, but may not yet have seen a deletion.
    let is_leaving = |claim: &&Claim| {
        let is_chosen = claim.disrupted.as_ref().is_some_and(|(since, _)| *since <= at);
        (is_chosen || claim.deleting.is_some_and(|since| since < began)) && lasts_past(claim, at)
    };
    let claims = names(members.filter(is_leaving).map(|claim| claim.state.name.as_str()));
    // A budget counts only if it held throughout the deliberation, which is shorter than any gap in a schedule.
    let allowance = |(rules, moment)| {
        let budget = strictest_budget(history, rules, decision.reason, nodes, moment..=moment);
        budget.map_or(usize::MAX, |(allowed, _)| allowed)
    };
    let allowed =
        decision.rules(history).iter().cartesian_product([began, at]).map(allowance).max()?;
    (claims.len() > allowed).then(|| BudgetExceeded {
        pool: pool.clone(),
        reason: decision.reason,
        at: decision.time(history),
        nodes,
        allowed,
        claims,
    })
}

impl Display for BudgetExceeded {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let Self { pool, reason, at, nodes, allowed, claims } = self;
        let reason = reason.name();
        write!(
            f,
            "At {}, Karpenter disrupted a node of NodePool/{pool} as {reason}, and so had {} on the way out ({}). \
             The pool's budgets allow {allowed} of its {nodes}.",
            time(at),
            claims.len(),
            listed(claims),
        )
    }
}
