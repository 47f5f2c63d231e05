//! Karpenter promises to find a node for each pod that a pool can host.

use std::fmt::{self, Display, Formatter};
use std::time::Duration;

use churnlab_journal::TakenPod;
use churnlab_journal::history::{Claim, Pod};
use churnlab_placement::{Offer, Pool, TrialNode};
use churnlab_plan::{Cause, FindingKind};
use itertools::Itertools;

use super::node_not_accepted::NodeNotAccepted;
use super::pod_unschedulable::{WhyUnschedulable, karpenters_refusal, why_unschedulable};
use crate::calm::Calm;
use crate::names::grouped;
use crate::phrases::{quote, time};
use crate::rule::{Inquiry, Rule};
use crate::snapshot::ClusterSnapshot;

/// Each costs the cluster a Node and its DaemonSets' pods. A pod whose nodes would pass this is not tried.
const MOST_TRIAL_NODES: usize = 150;

#[derive(Debug, Clone, PartialEq)]
pub struct PodStranded {
    pub pods: Vec<String>,
    pub waited: Duration,
    pub pool: String,
    /// The node that the scheduler took for one of the pods. Without one, the finding rests on the lab's own rules.
    pub taken: Option<TakenPod>,
    /// Karpenter has planned it onto a node that the scheduler does not accept.
    pub is_misplanned: bool,
    pub karpenter_said: Option<String>,
}

impl Rule for PodStranded {
    fn kind(&self) -> FindingKind {
        FindingKind::PodStranded
    }

    fn find(inquiry: &Inquiry) -> Vec<Self> {
        let Some(calm) = Calm::of(inquiry) else { return Vec::new() };
        let mut found = match &inquiry.history.taken_on_trial {
            Some(taken) => by_the_scheduler(&calm, taken),
            None => by_the_labs_rules(&calm).into_iter().collect(),
        };
        for misplanned in NodeNotAccepted::find(inquiry) {
            for stranded in &mut found {
                stranded.is_misplanned |=
                    misplanned.pods.iter().any(|it| stranded.pods.contains(it));
            }
        }
        found
    }

    fn objects(&self) -> Vec<String> {
        self.pods.clone()
    }

    fn cause(&self) -> Option<Cause> {
        Some(if self.karpenter_said.is_some() { Cause::Refused } else { Cause::Unanswered })
    }

    fn violation(&self) -> Option<&str> {
        self.cause().filter(|_| !self.is_misplanned).map(Cause::name)
    }
}

/// The nodes to offer the scheduler, for the pods that have waited through a calm.
pub fn nodes_to_try<'a>(
    snapshot: &'a ClusterSnapshot<'a>,
    is_on_sale: impl Fn(&Pool, Offer) -> bool,
) -> Vec<TrialNode<'a>> {
    let (Some(calm), cluster) = (Calm::in_snapshot(snapshot), snapshot.cluster()) else {
        return Vec::new();
    };
    let mut nodes: Vec<TrialNode> = Vec::new();
    for pod in waiting(&calm).unique_by(|pod| pod.state.shape) {
        let mut own = cluster.trial_nodes(snapshot.workload(pod), &is_on_sale);
        own.retain(|new| {
            !nodes.iter().any(|it| it.labels == new.labels && it.is_open >= new.is_open)
        });
        if nodes.len() + own.len() <= MOST_TRIAL_NODES {
            nodes.extend(own);
        }
    }
    nodes
}

fn waiting<'a>(calm: &Calm<'a>) -> impl Iterator<Item = &'a Pod> {
    let (snapshot, history) = (calm.snapshot, calm.snapshot.history);
    history.pods.values().filter(move |pod| {
        let workload = snapshot.workload(pod);
        pod.is_pending()
            && pod.bound.or(pod.leaving()).is_none()
            && calm.has_lasted(pod.shaped.max(history.specs.noticed))
            && workload.pod.resource_claims.is_none()
            && snapshot.volume_trouble(workload).is_none()
    })
}

/// A claim that comes or goes may be meant for the pod, or free the room that it needs under a limit.
fn is_at_rest(calm: &Calm, claim: &Claim) -> bool {
    match claim.gone {
        Some(gone) => calm.has_lasted(gone),
        None => {
            claim.initialized.is_some_and(|at| calm.has_lasted(at)) && claim.leaving().is_none()
        }
    }
}

fn by_the_scheduler(calm: &Calm, taken: &[TakenPod]) -> Vec<PodStranded> {
    let (snapshot, history, cluster) =
        (calm.snapshot, calm.snapshot.history, calm.snapshot.cluster());
    let is_fair = |pod: &Pod, node: &TakenPod| {
        let planned = history.nominations(pod).iter().filter_map(|name| history.claims.get(name));
        let pools: Vec<_> = planned.map(|claim| &claim.state.pool).chain([&node.pool]).collect();
        let mut claims = history.claims.values().filter(|claim| pools.contains(&&claim.state.pool));
        // The node may have been meant for another pod, and be none that Karpenter would launch for this one.
        let own = cluster.trial_nodes(snapshot.workload(pod), |_, _| true);
        claims.all(|claim| is_at_rest(calm, claim))
            && own.iter().any(|it| it.is_open && it.pool.name == node.pool)
    };
    let stranded = waiting(calm).filter_map(|pod| {
        let node = taken.iter().find(|node| node.uid == pod.state.uid)?;
        is_fair(pod, node).then_some((pod, node))
    });
    let of_workload = |alike: Vec<(&Pod, &TakenPod)>| {
        let (pods, node): (Vec<_>, _) = (alike.iter().map(|(pod, _)| *pod).collect(), alike[0].1);
        PodStranded { taken: Some(node.clone()), ..PodStranded::new(calm, &pods, &node.pool) }
    };
    grouped(stranded, |(pod, _)| pod.workload_key()).into_iter().map(of_workload).collect()
}

fn by_the_labs_rules(calm: &Calm) -> Option<PodStranded> {
    let (snapshot, history) = (calm.snapshot, calm.snapshot.history);
    if history.refused_claim.is_some() || !history.claims.values().all(|it| is_at_rest(calm, it)) {
        return None;
    }
    // The lab does not follow Karpenter through every rule between pods.
    let plain = waiting(calm).filter(|pod| !snapshot.workload(pod).minds_other_pods());
    let cluster = std::cell::LazyCell::new(|| snapshot.cluster());
    grouped(plain, |pod| pod.state.shape).into_iter().find_map(|alike| {
        let WhyUnschedulable::Pools(pools) = why_unschedulable(snapshot, &cluster, alike[0])?
        else {
            return None;
        };
        let (pool, _) = pools.into_iter().find(|(_, obstacle)| obstacle.is_none())?;
        // A provider hides the offerings that it was refused, for longer than the journal shows.
        Some(PodStranded::new(calm, &alike, &pool))
            .filter(|found| history.refusals.is_empty() || found.karpenter_said.is_none())
    })
}

impl PodStranded {
    fn new(calm: &Calm, pods: &[&Pod], pool: &str) -> Self {
        let history = calm.snapshot.history;
        Self {
            pods: pods.iter().map(|pod| pod.object()).collect(),
            waited: Duration::from_millis(history.now - calm.since.max(pods[0].shaped)),
            pool: pool.to_owned(),
            taken: None,
            is_misplanned: false,
            karpenter_said: karpenters_refusal(history, pods),
        }
    }
}

impl Display for PodStranded {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let Self { pods, waited, pool, taken, karpenter_said, .. } = self;
        let evidence = match taken {
            Some(TakenPod { flavor, zone, .. }) => {
                format!("the scheduler accepts a {flavor} in {zone}, which NodePool/{pool} allows")
            }
            None => format!("by the lab's own rules NodePool/{pool} could launch one"),
        };
        write!(
            f,
            "{} had no node for {}, and none is coming, though {evidence}.{}",
            churnlab_text::listed(pods, 2),
            time(waited),
            quote("Karpenter", karpenter_said),
        )
    }
}
