//! Why a pool's budgets let a node be disrupted.

use churnlab_journal::history::{Claim, RunHistory};
use churnlab_k8s::karpenter::Budget;
use churnlab_text::counted;
use itertools::Itertools;

use crate::budgets::{is_for, strictest_budget};
use crate::decision::Decision;

/// Says it in a sentence or two. Returns None unless Karpenter chose the claim for a reason that budgets limit.
pub fn why_allowed(history: &RunHistory, claim: &Claim) -> Option<String> {
    let decision = Decision::about(claim)?;
    let (rules, pool, at) = (decision.rules(history).pop()?, &claim.state.pool, decision.at);
    let is_member = |other: &&Claim| {
        other.state.pool == *pool
            && other.initialized.is_some_and(|since| since <= at)
            && other.terminating.or(other.gone).is_none_or(|end| end > at)
    };
    let (nodes, reason) = (history.claims.values().filter(is_member).count(), decision.reason);
    let strictest = strictest_budget(history, &rules, reason, nodes, at..=at);
    let allowance = match strictest {
        Some((allowed, budget)) => format!(
            "The strictest budget of NodePool/{pool} for that reason, {}, let {allowed} of its {} go at once.",
            written(budget),
            counted(nodes, "node")
        ),
        None if history.date.is_none() => return None,
        None => format!(
            "No budget of NodePool/{pool} was in force for that reason, so any number of nodes could go at once."
        ),
    };
    let is_closed = |budget: &&Budget| {
        let alone = churnlab_k8s::karpenter::Disruption {
            budgets: vec![(*budget).clone()],
            ..rules.clone()
        };
        is_for(budget, reason)
            && strictest_budget(history, &alone, reason, nodes, at..=at).is_none()
    };
    let dormant = rules.budgets.iter().filter(is_closed).map(|budget| {
        format!(" The budget {} was outside its window, where it limits nothing.", written(budget))
    });
    Some(allowance + &dormant.collect_vec().concat())
}

fn written(budget: &Budget) -> String {
    let nodes = churnlab_k8s::spelled(&budget.nodes);
    let window = budget.schedule.iter().zip(&budget.duration);
    let window =
        window.map(|(schedule, duration)| format!(", schedule: {schedule}, duration: {duration}"));
    format!("`nodes: {nodes}{}`", window.collect_vec().concat())
}
