//! Karpenter promises that a deleted claim goes.

use std::fmt::{self, Display, Formatter};
use std::time::Duration;

use churnlab_journal::history::{Claim, Pod};
use churnlab_placement::selects;
use churnlab_plan::{Cause, FindingKind};
use k8s_openapi::api::policy::v1::PodDisruptionBudget;

use crate::calm::Calm;
use crate::phrases::{claim_objects, time};
use crate::rule::{Inquiry, Rule};

#[derive(Debug, Clone, PartialEq)]
pub struct DeletionStuck {
    pub claim: String,
    pub deleting: Duration,
    pub stage: DeletionStage,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum DeletionStage {
    PastGracePeriod,
    Draining,
    Drained,
}

impl Rule for DeletionStuck {
    fn kind(&self) -> FindingKind {
        FindingKind::DeletionStuck
    }

    fn find(inquiry: &Inquiry) -> Vec<Self> {
        Calm::of(inquiry).and_then(|calm| stuck_deletion(&calm)).into_iter().collect()
    }

    fn objects(&self) -> Vec<String> {
        claim_objects([&self.claim])
    }

    fn cause(&self) -> Option<Cause> {
        Some(match self.stage {
            DeletionStage::PastGracePeriod => Cause::PastGracePeriod,
            DeletionStage::Draining => Cause::Draining,
            DeletionStage::Drained => Cause::Drained,
        })
    }
}

fn stuck_deletion(calm: &Calm) -> Option<DeletionStuck> {
    let history = calm.snapshot.history;
    history.claims.values().filter(|claim| claim.gone.is_none()).find_map(|claim| {
        let since = claim.deleting.filter(|at| calm.has_lasted(*at))?;
        let (stage, deleting) =
            (stage(calm, claim, since)?, Duration::from_millis(history.now - since));
        Some(DeletionStuck { claim: claim.state.name.clone(), deleting, stage })
    })
}

/// Says how far the deletion has come, or None if something may rightly hold the claim.
fn stage(calm: &Calm, claim: &Claim, since: u64) -> Option<DeletionStage> {
    let (snapshot, history) = (calm.snapshot, calm.snapshot.history);
    let removed = history.machine_of(claim).map(|machine| machine.removed_at());
    if claim.terminating.is_some()
        && removed.is_some_and(|removed| removed.is_none_or(|at| !calm.has_lasted(at)))
    {
        return None;
    }
    if let Some(grace) = snapshot.claim_spec(claim).spec.termination_grace_period()
        && calm.has_lasted(since + grace.as_millis() as u64)
    {
        return Some(DeletionStage::PastGracePeriod);
    }
    let pods = claim
        .state
        .node
        .as_deref()
        .and_then(|node| snapshot.by_node.get(node))
        .map_or(&[][..], Vec::as_slice);
    let is_on_the_move = |pod: &&Pod| match pod.ended() {
        Some(ended) => !calm.has_lasted(ended),
        None => pod.state.deleting || !calm.has_lasted(pod.shaped),
    };
    let waits_for_volumes = claim
        .state
        .conditions
        .get("VolumesDetached")
        .is_some_and(|condition| condition.status != "True");
    if waits_for_volumes
        || pods.iter().any(is_on_the_move)
        || !snapshot.holds_on_drain(claim).is_empty()
    {
        return None;
    }
    // A budget that is open now may have been closed at each of Karpenter's tries.
    let budgets = history.specs.all::<PodDisruptionBudget>("PodDisruptionBudget")?;
    let has_budget = |pod: &&&Pod| {
        let mut selectors =
            budgets.iter().filter_map(|(.., budget)| budget.spec.as_ref()?.selector.as_ref());
        selectors.any(|selector| selects(selector, &snapshot.workload(pod).labels))
    };
    let mut staying =
        pods.iter().filter(|pod| pod.ended().is_none() && !snapshot.is_never_evicted(pod));
    if !calm.has_lasted(history.specs.noticed) && staying.clone().any(|pod| has_budget(&pod)) {
        return None;
    }
    Some(if staying.any(|pod| pod.is_workload()) {
        DeletionStage::Draining
    } else {
        DeletionStage::Drained
    })
}

impl Display for DeletionStuck {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let Self { claim, deleting, stage } = self;
        let state = match stage {
            DeletionStage::PastGracePeriod => "Its terminationGracePeriod is long over",
            DeletionStage::Draining => {
                "No budget or annotation holds its pods, and they are not evicted"
            }
            DeletionStage::Drained => "No workload pod is left on it",
        };
        write!(
            f,
            "NodeClaim/{claim} was deleted {} ago, and is still there. {state}.",
            time(deleting)
        )
    }
}
