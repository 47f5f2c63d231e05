//! Drains that make no progress.

use std::collections::BTreeSet;
use std::fmt::{self, Display, Formatter};
use std::time::Duration;

use churnlab_journal::history::{Claim, Pod, RunHistory, patience};
use churnlab_plan::FindingKind;

use crate::blocker::{Blocker, grace, in_the_way};
use crate::names::{Names, workloads};
use crate::phrases::{claim_objects, listed, time};
use crate::rule::{Inquiry, Rule};
use crate::snapshot::ClusterSnapshot;

/// The shortest wait that counts as a stall. A run that has shown slower successes gets twice the slowest.
const DRAIN_MILLIS: u64 = 180_000;

#[derive(Debug, Clone, PartialEq)]
pub struct DrainBlocked {
    pub claim: String,
    pub draining: Duration,
    pub workloads: Names,
    pub blockers: Vec<Blocker>,
    pub deadline: Deadline,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Deadline {
    /// An old journal does not say whether the claim has a `terminationGracePeriod`.
    Unknown,
    Never,
    After(Duration),
}

impl Rule for DrainBlocked {
    fn kind(&self) -> FindingKind {
        FindingKind::DrainBlocked
    }

    fn find(inquiry: &Inquiry) -> Vec<Self> {
        stuck_draining(inquiry.history, inquiry.snapshot).into_iter().collect()
    }

    fn objects(&self) -> Vec<String> {
        claim_objects([&self.claim])
    }
}

fn stuck_draining(
    history: &RunHistory,
    snapshot: Option<&ClusterSnapshot>,
) -> Option<DrainBlocked> {
    let claims = || history.claims.values();
    let patience = patience(DRAIN_MILLIS, claims().filter_map(|c| Some(c.gone? - c.deleting?)));
    let by_node = history.pods_by_node();
    let blocked = |claim: &Claim| {
        let since = claim.deleting.filter(|_| claim.gone.is_none())?;
        let pods = by_node.get(claim.state.node.as_deref()?)?;
        // A pod that is shutting down has let go already, if there is a kubelet to end it.
        let is_dead = history
            .nodes
            .get(claim.state.node.as_ref()?)
            .is_some_and(|node| node.ready.is_some() && !node.state.ready);
        let stays = |pod: &&&Pod| {
            pod.is_workload() && pod.ended().is_none() && (is_dead || !pod.state.deleting)
        };
        let held: BTreeSet<_> = pods.iter().filter(stays).map(|pod| pod.workload_key()).collect();
        // A disruption budget lets pods go one by one, perhaps from other nodes first.
        let peers = history.pods.values().filter(|pod| held.contains(&pod.workload_key()));
        let moved = peers.filter_map(|pod| pod.evicted).fold(since, u64::max);
        let blockage = DrainBlocked {
            claim: claim.state.name.clone(),
            draining: Duration::from_millis(history.now - since),
            workloads: workloads(pods.iter().filter(stays).copied()),
            blockers: snapshot.map(|snapshot| snapshot.holds_on_drain(claim)).unwrap_or_default(),
            deadline: snapshot.map_or(Deadline::Unknown, |snapshot| {
                let period = snapshot.claim_spec(claim).spec.termination_grace_period();
                period.map_or(Deadline::Never, Deadline::After)
            }),
        };
        (!held.is_empty() && moved + patience <= history.now).then_some((since, blockage))
    };
    Some(claims().filter_map(blocked).min_by_key(|(since, _)| *since)?.1)
}

impl Display for DrainBlocked {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let Self { claim, draining, workloads, blockers, deadline } = self;
        write!(
            f,
            "NodeClaim `{claim}` has been draining for {}, and pods of {} are still on its node.{}{}",
            time(draining),
            listed(workloads),
            in_the_way(blockers),
            match deadline {
                Deadline::Unknown => String::new(),
                Deadline::Never => grace(None),
                Deadline::After(period) => grace(Some(*period)),
            },
        )
    }
}
