//! Pods that are tied to a node with no room for them.

use std::fmt::{self, Display, Formatter};
use std::time::Duration;

use churnlab_journal::history::{Pod, RunHistory};
use churnlab_k8s::{Quantity, amount};
use churnlab_placement::size;
use churnlab_plan::FindingKind;

use crate::amounts::requests;
use crate::names::{Names, grouped, workloads};
use crate::phrases::{listed, only_if, time, were};
use crate::rule::{Inquiry, Rule};

/// Long enough for the scheduler to make room by preemption, if it can.
const STUCK_MILLIS: u64 = 15_000;

#[derive(Debug, Clone, PartialEq)]
pub enum PinnedPodWithoutRoom {
    Rejected(Rejection),
    Pending(Pending),
}

/// A pinned pod that its node's kubelet had no room for.
#[derive(Debug, Clone, PartialEq)]
pub struct Rejection {
    pub workload: String,
    pub node: String,
    pub resource: String,
    pub needed: Quantity,
    pub offered: Quantity,
    pub neighbours: Names,
    pub taken: Quantity,
    /// The part of `taken` whose pods were not yet Running.
    pub taken_by_starting: Quantity,
    /// Further pods of the same owner that were refused.
    pub others: usize,
}

/// A pod that selects a full node by its host name.
#[derive(Debug, Clone, PartialEq)]
pub struct Pending {
    pub workload: String,
    pub waited: Duration,
    pub scheduler_said: String,
}

impl Rule for PinnedPodWithoutRoom {
    fn kind(&self) -> FindingKind {
        FindingKind::PinnedPodWithoutRoom
    }

    fn find(inquiry: &Inquiry) -> Vec<Self> {
        let history = inquiry.history;
        let pinned = history.pods.values().filter(|pod| pod.state.pinned && pod.is_workload());
        let mut pinned: Vec<_> = pinned.collect();
        pinned.sort_by_key(|pod| pod.created);
        let explain = |pods: Vec<&Pod>| {
            let rejected: Vec<_> = pods.iter().filter(|pod| lacked(pod).is_some()).collect();
            match rejected.split_first() {
                Some((pod, others)) => rejection(history, pod, others.len()).map(Self::Rejected),
                None => pods.iter().find_map(|pod| stuck(history, pod)).map(Self::Pending),
            }
        };
        grouped(pinned, |pod| pod.state.owner.as_ref()).into_iter().filter_map(explain).collect()
    }
}

/// The resource for which the kubelet refused the pod.
fn lacked(pod: &Pod) -> Option<&str> {
    pod.state.reason.as_deref()?.strip_prefix("OutOf")
}

fn rejection(history: &RunHistory, pod: &Pod, others: usize) -> Option<Rejection> {
    let (resource, at, node) = (lacked(pod)?, pod.rejected?, pod.state.node.as_ref()?);
    let neighbours: Vec<_> = (history.pods.values())
        .filter(|other| other.state.node.as_ref() == Some(node) && other.rejected.is_none())
        .filter(|other| other.bound <= Some(at) && other.ended().is_none_or(|ended| ended > at))
        .filter(|other| requests([*other], resource) > Quantity::ZERO)
        .collect();
    let starting =
        neighbours.iter().copied().filter(|p| p.started.is_none_or(|started| started > at));
    Some(Rejection {
        workload: pod.workload().to_owned(),
        node: node.clone(),
        resource: resource.to_owned(),
        needed: requests([pod], resource),
        offered: amount(&history.nodes.get(node)?.state.status.allocatable, resource),
        neighbours: workloads(neighbours.iter().copied()),
        taken: requests(neighbours.iter().copied(), resource),
        taken_by_starting: requests(starting, resource),
        others,
    })
}

pub(super) fn is_stuck(history: &RunHistory, pod: &Pod) -> bool {
    pod.state.pinned && stuck(history, pod).is_some()
}

fn stuck(history: &RunHistory, pod: &Pod) -> Option<Pending> {
    let said = pod.state.unschedulable.as_ref().filter(|_| pod.bound.is_none())?;
    let waited = pod.gone.unwrap_or(history.now) - pod.created;
    let full = said.contains("Insufficient") || said.contains("Too many pods");
    (full && waited >= STUCK_MILLIS).then(|| Pending {
        workload: pod.workload().to_owned(),
        waited: Duration::from_millis(waited),
        scheduler_said: said.clone(),
    })
}
impl Display for PinnedPodWithoutRoom {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::Rejected(rejection) => rejection.fmt(f),
            Self::Pending(pending) => pending.fmt(f),
        }
    }
}

impl Display for Rejection {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let Self { workload, node, resource, taken, taken_by_starting, .. } = self;
        let shown = |quantity| size(resource, quantity);
        let starting =
            format!(", {} of it by pods that were not yet Running", shown(*taken_by_starting));
        let starting = only_if(*taken_by_starting > Quantity::ZERO, starting);
        let neighbours = format!(
            ", of which {} was taken by {}{starting}",
            shown(*taken),
            listed(&self.neighbours)
        );
        let others = format!(" {} refused likewise.", were(self.others, "other pinned pod"));
        write!(
            f,
            "The pod `{workload}` was pinned to the node `{node}`, whose kubelet refused it with OutOf{resource}. It \
             needs {} and the node offers {}{}. It was never unschedulable, so Karpenter added no node for it.{}",
            shown(self.needed),
            shown(self.offered),
            only_if(*taken > Quantity::ZERO, neighbours),
            only_if(self.others > 0, others),
        )
    }
}

impl Display for Pending {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let Self { workload, waited, scheduler_said } = self;
        write!(
            f,
            "The pod `{workload}` is pinned by host name to a node without room, and stayed Pending for {}. No new \
             node can have that name, so Karpenter cannot help. The scheduler says: {scheduler_said}",
            time(waited),
        )
    }
}
