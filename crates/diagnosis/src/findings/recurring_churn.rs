//! A workload that comes and goes, and has consolidation move the same pods every time.

use std::collections::BTreeSet;
use std::fmt::{self, Display, Formatter};
use std::time::Duration;

use churnlab_journal::history::{Claim, Pod, RunHistory};
use churnlab_plan::FindingKind;
use churnlab_text::counted;
use itertools::Itertools;

use super::consolidation_flapping::fleet_before;
use crate::phrases::time;
use crate::rule::{Inquiry, Rule};

/// Twice may be a rise and its fall.
const FEWEST_MOVES: usize = 3;

#[derive(Debug, Clone, PartialEq)]
pub struct RecurringChurn {
    /// Both are named as `Kind/namespace/name`.
    pub trigger: String,
    pub victim: String,
    /// How often consolidation took a node from under the victim, and how often that followed the trigger.
    pub moves: usize,
    pub triggered: usize,
    pub evictions: usize,
    pub lasted: Duration,
    pub pool: String,
    pub wait: Option<Duration>,
}

impl Rule for RecurringChurn {
    fn kind(&self) -> FindingKind {
        FindingKind::RecurringChurn
    }

    fn find(inquiry: &Inquiry) -> Vec<Self> {
        let history = inquiry.history;
        let consolidated = history
            .pods
            .values()
            .filter(|pod| pod.is_workload() && pod.evicted.is_some())
            .filter_map(|pod| {
                let machine = history.machine_under(pod)?;
                let claim = history
                    .claim_of(machine)
                    .filter(|_| history.reason_for_leaving(machine) == "underutilized")?;
                Some((pod.lasting_owner(), claim))
            });
        let by_victim = consolidated.into_group_map().into_iter();
        let worst_first = by_victim
            .sorted_by_key(|(name, claims)| (std::cmp::Reverse(claims.len()), name.clone()));
        let mut found =
            worst_first.filter_map(|(victim, claims)| recurring(inquiry, victim, &claims));
        found.next().into_iter().collect()
    }

    fn objects(&self) -> Vec<String> {
        vec![self.victim.clone(), format!("NodePool/{}", self.pool)]
    }
}

/// `claims` has the claim of each of the victim's evicted pods.
fn recurring(inquiry: &Inquiry, victim: String, claims: &[&Claim]) -> Option<RecurringChurn> {
    let history = inquiry.history;
    let moments: BTreeSet<_> = claims.iter().filter_map(|claim| claim.leaving()).collect();
    // Consolidation that makes progress never meets the same fleet twice.
    if moments.len() < FEWEST_MOVES
        || moments.iter().map(|at| fleet_before(history, *at)).all_unique()
    {
        return None;
    }
    let gaps = [history.zero].into_iter().chain(moments.iter().copied()).tuple_windows();
    let stirring = gaps.flat_map(|(from, to)| stirred(history, from, to)).counts();
    let (trigger, triggered) =
        stirring.into_iter().max_by_key(|(name, count)| (*count, name.clone()))?;
    let pool = claims[0].state.pool.clone();
    (triggered >= FEWEST_MOVES && triggered * 3 >= moments.len() * 2).then(|| RecurringChurn {
        trigger,
        victim,
        moves: moments.len(),
        triggered,
        evictions: claims.len(),
        lasted: Duration::from_millis(history.now - history.zero),
        wait: inquiry.snapshot.and_then(|snapshot| snapshot.pool(&pool)?.spec.disruption.wait()),
        pool,
    })
}

/// Lists the workloads that gained or lost a pod in this span, other than by an eviction and its replacement.
fn stirred(history: &RunHistory, from: u64, to: u64) -> BTreeSet<String> {
    let within = |at: Option<u64>| at.is_some_and(|at| from < at && at <= to);
    let marked = |is_marked: &dyn Fn(&Pod) -> bool| {
        history
            .pods
            .values()
            .filter(|pod| pod.is_workload() && is_marked(pod))
            .counts_by(Pod::lasting_owner)
    };
    let is_lost = |pod: &Pod| pod.evicted.or(pod.preempted);
    let (lost, ended) = (
        marked(&|pod| within(is_lost(pod))),
        marked(&|pod| is_lost(pod).is_none() && within(pod.leaving())),
    );
    let made = marked(&|pod| within(Some(pod.created))).into_iter();
    let grown = made.filter(|(name, count)| *count > lost.get(name).copied().unwrap_or(0));
    grown.chain(ended).map(|(name, _)| name).collect()
}

impl Display for RecurringChurn {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let Self { trigger, victim, moves, triggered, evictions, lasted, pool, wait } = self;
        write!(
            f,
            "In {}, consolidation took a node from under {victim} {moves} times, with {}, and kept arriving at the same fleet. \
             {triggered} of those times came after pods of {trigger} had come or gone.",
            time(lasted),
            counted(*evictions, "eviction"),
        )?;
        wait.iter().try_for_each(|wait| {
            write!(f, " The `consolidateAfter` of NodePool/{pool} is {}.", time(wait))
        })
    }
}
