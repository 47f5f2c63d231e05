//! Pools that a launch took past a limit.

use std::fmt::{self, Display, Formatter};

use churnlab_journal::history::{Claim, Excess, RunHistory};
use churnlab_k8s::{Quantity, amount};
use churnlab_placement::size;
use churnlab_plan::{Cause, FindingKind};
use churnlab_text::counted;

use crate::amounts::{Actual, is_estimated};
use crate::names::grouped;
use crate::phrases::only_if;
use crate::rule::{Inquiry, Rule};

/// The cloud can report a replacement before the watch shows that the old claim is leaving.
const WATCH_LAG_MILLIS: u64 = 2_000;

/// A pool at its furthest past a limit.
#[derive(Debug, Clone, PartialEq)]
pub struct LimitExceeded {
    pub pool: String,
    pub resource: String,
    pub limit: Quantity,
    pub held: Actual,
    pub nodes: usize,
    /// What the pool's claims reported, where `held` is what its instances really had.
    pub reported: Quantity,
}

impl Rule for LimitExceeded {
    fn kind(&self) -> FindingKind {
        FindingKind::LimitExceeded
    }

    fn find(inquiry: &Inquiry) -> Vec<Self> {
        let history = inquiry.history;
        let by_limit = grouped(&history.excesses, |excess| (&excess.pool, &excess.resource));
        by_limit.iter().filter_map(|excesses| over_limit(history, excesses)).collect()
    }

    fn objects(&self) -> Vec<String> {
        vec![format!("NodePool/{}", self.pool)]
    }

    fn cause(&self) -> Option<Cause> {
        Some(if self.resource == "nodes" { Cause::Nodes } else { Cause::Resources })
    }
}

/// Only a launch can break a limit: lowering the limit does not, nor does a replacement that overlaps the old node.
fn over_limit(history: &RunHistory, excesses: &[&Excess]) -> Option<LimitExceeded> {
    let Excess { pool, resource, .. } = excesses[0];
    let in_pool = history.machines.iter().filter(|machine| machine.instance.pool == *pool);
    let members: Vec<_> = in_pool
        .map(|machine| {
            let leaving = history.claim_of(machine).and_then(Claim::leaving);
            let leaving = leaving.into_iter().chain(machine.removed_at()).min();
            (machine, leaving, amount(&machine.footprint(), resource))
        })
        .collect();
    let staying = |at: u64| {
        members.iter().filter(move |(machine, leaving, _)| {
            machine.launched <= at && leaving.is_none_or(|leaving| leaving > at + WATCH_LAG_MILLIS)
        })
    };
    let (excess, held) = (excesses.iter())
        .filter(|e| members.iter().any(|(m, ..)| m.launched == e.at && !m.instance.initial))
        .map(|excess| (excess, staying(excess.at).map(|(.., size)| *size).sum::<Quantity>()))
        .filter(|(excess, held)| *held > excess.limit)
        .max_by_key(|(excess, held)| *held - excess.limit)?;

    let machines = || staying(excess.at).map(|(machine, ..)| *machine);
    let claims = machines().filter_map(|machine| history.claim_of(machine));
    Some(LimitExceeded {
        pool: pool.clone(),
        resource: resource.clone(),
        limit: excess.limit,
        held: Actual {
            amount: held,
            is_estimated: machines().any(|machine| is_estimated(history, machine, resource)),
        },
        nodes: machines().count(),
        reported: claims.map(|claim| amount(&claim.state.status.capacity, resource)).sum(),
    })
}

impl Display for LimitExceeded {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let Self { pool, resource, limit, held, nodes, reported } = self;
        let claims = format!(", while its claims reported {}", size(resource, *reported));
        let nodes =
            format!(" on {}{}", counted(*nodes, "node"), only_if(*reported < held.amount, claims));
        write!(
            f,
            "NodePool `{pool}` is limited to {} and grew to {}{}.",
            size(resource, *limit),
            held.shown(resource),
            only_if(resource != "nodes", nodes)
        )
    }
}
