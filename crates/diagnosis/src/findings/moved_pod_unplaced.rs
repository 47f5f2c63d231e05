//! Karpenter promises to consolidate a node only if its pods can run elsewhere.

use std::fmt::{self, Display, Formatter};

use churnlab_journal::history::{JOIN_MILLIS, Pod, RunHistory};
use churnlab_placement::Obstacle;
use churnlab_plan::{Cause, FindingKind};

use crate::budgets::DisruptionReason;
use crate::calm::Calm;
use crate::decision::Decision;
use crate::names::grouped;
use crate::phrases::quote;
use crate::rule::{Inquiry, Rule};

/// A controller replaces an evicted pod within this long of its going.
const SUCCESSION_MILLIS: u64 = 5_000;

#[derive(Debug, Clone, PartialEq)]
pub struct MovedPodUnplaced {
    pub pod: String,
    pub claim: String,
    pub is_at_limit: bool,
    pub scheduler_said: Option<String>,
}

impl Rule for MovedPodUnplaced {
    fn kind(&self) -> FindingKind {
        FindingKind::MovedPodUnplaced
    }

    fn find(inquiry: &Inquiry) -> Vec<Self> {
        let (Some(calm), history) = (Calm::of(inquiry), inquiry.history) else { return Vec::new() };
        let waiting = history.pods.values().filter(|pod| {
            pod.is_pending()
                && pod.bound.or(pod.leaving()).is_none()
                && pod.created + 2 * JOIN_MILLIS <= history.now
        });
        let unplaced = |alike: Vec<&Pod>| {
            // If a pod of the workload waited before, the cluster was short of room anyway.
            let pod = *alike.iter().min_by_key(|pod| pod.created)?;
            let decision = inquiry.decisions.iter().find(|it| moved(history, it, pod))?;
            let obstacles = calm.snapshot.cluster().obstacles(calm.snapshot.workload(pod));
            Some(Self {
                pod: pod.object(),
                claim: decision.claim.object(),
                is_at_limit: obstacles
                    .iter()
                    .any(|(_, it)| matches!(it, Some(Obstacle::Limit { .. }))),
                scheduler_said: pod.state.unschedulable.clone(),
            })
        };
        grouped(waiting, |pod| pod.workload_key()).into_iter().filter_map(unplaced).collect()
    }

    fn objects(&self) -> Vec<String> {
        vec![self.pod.clone(), self.claim.clone()]
    }

    fn cause(&self) -> Option<Cause> {
        Some(if self.is_at_limit { Cause::AtLimit } else { Cause::NoNode })
    }
}

/// The decision evicted the pod's forerunner, and nothing else befell the cluster until a new node could have come.
fn moved(history: &RunHistory, decision: &Decision, pod: &Pod) -> bool {
    let span = *decision.deliberation().start()..pod.created + JOIN_MILLIS;
    let is_forerunner = |other: &Pod| {
        let gone = other.gone.unwrap_or(history.now);
        other.workload_key() == pod.workload_key()
            && other.state.shape == pod.state.shape
            && other.state.node == decision.claim.state.node
            && other.evicted.is_some_and(|at| {
                at >= decision.at
                    && at <= pod.created + SUCCESSION_MILLIS
                    && pod.created <= gone + SUCCESSION_MILLIS
            })
    };
    let was_waiting = |other: &Pod| {
        other.is_workload()
            && other.created < decision.at
            && other.bound.is_some_and(|at| at > decision.at)
    };
    decision.reason == DisruptionReason::Underutilized
        && history.changes(span.clone()).next().is_none()
        && history.last_fault.is_none_or(|at| at < span.start)
        && history.refusals.is_empty()
        && history.pods.values().any(is_forerunner)
        && !history.pods.values().any(was_waiting)
}

impl Display for MovedPodUnplaced {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let Self { pod, claim, is_at_limit, scheduler_said } = self;
        write!(
            f,
            "Consolidation removed {claim}, and {pod}, which succeeds one of its pods, has had no node since.{}{}",
            crate::phrases::only_if(
                *is_at_limit,
                " A pool that could host it is at its limit.".to_owned()
            ),
            quote("The scheduler", scheduler_said),
        )
    }
}
