//! Karpenter promises to find a node for each pod that a pool can host.

use std::fmt::{self, Display, Formatter};
use std::time::Duration;

use churnlab_journal::history::{Claim, Pod};
use churnlab_plan::{Cause, FindingKind};

use super::pod_unschedulable::{WhyUnschedulable, karpenters_refusal, why_unschedulable};
use crate::calm::Calm;
use crate::names::grouped;
use crate::phrases::{quote, time};
use crate::rule::{Inquiry, Rule};

#[derive(Debug, Clone, PartialEq)]
pub struct PodStranded {
    pub pods: Vec<String>,
    pub waited: Duration,
    pub pool: String,
    pub karpenter_said: Option<String>,
}

impl Rule for PodStranded {
    fn kind(&self) -> FindingKind {
        FindingKind::PodStranded
    }

    fn find(inquiry: &Inquiry) -> Vec<Self> {
        Calm::of(inquiry).and_then(|calm| stranded_pods(&calm)).into_iter().collect()
    }

    fn objects(&self) -> Vec<String> {
        self.pods.clone()
    }

    fn cause(&self) -> Option<Cause> {
        Some(if self.karpenter_said.is_some() { Cause::Refused } else { Cause::Unanswered })
    }
}

fn stranded_pods(calm: &Calm) -> Option<PodStranded> {
    let (snapshot, history) = (calm.snapshot, calm.snapshot.history);
    // A claim that comes or goes may be meant for the pod, or free the room that it needs under a limit.
    let is_at_rest = |claim: &Claim| match claim.gone {
        Some(gone) => calm.has_lasted(gone),
        None => {
            claim.initialized.is_some_and(|at| calm.has_lasted(at)) && claim.leaving().is_none()
        }
    };
    if history.refused_claim.is_some()
        || !calm.has_lasted(history.specs.noticed)
        || !history.claims.values().all(is_at_rest)
    {
        return None;
    }
    // The lab does not follow Karpenter through every rule between pods.
    let is_plain = |pod: &Pod| {
        let spec = &snapshot.workload(pod).pod;
        let mut affinity = spec.affinity.iter();
        spec.topology_spread_constraints.iter().all(Vec::is_empty)
            && spec.resource_claims.is_none()
            && affinity.all(|affinity| {
                affinity.pod_affinity.is_none() && affinity.pod_anti_affinity.is_none()
            })
    };
    let waiting = history.pods.values().filter(|pod| {
        pod.is_pending()
            && pod.bound.or(pod.leaving()).is_none()
            && calm.has_lasted(pod.shaped)
            && is_plain(pod)
    });
    let (groups, cluster) =
        (grouped(waiting, |pod| pod.state.shape), std::cell::LazyCell::new(|| snapshot.cluster()));
    groups.into_iter().find_map(|alike| {
        let WhyUnschedulable::Pools(pools) = why_unschedulable(snapshot, &cluster, alike[0])?
        else {
            return None;
        };
        let (pool, _) = pools.into_iter().find(|(_, obstacle)| obstacle.is_none())?;
        let karpenter_said = karpenters_refusal(history, &alike);
        // A provider hides the offerings that it was refused, for longer than the journal shows.
        let may_be_hidden = !history.refusals.is_empty() && karpenter_said.is_some();
        (!may_be_hidden).then(|| PodStranded {
            pods: alike.iter().map(|pod| pod.object()).collect(),
            waited: Duration::from_millis(history.now - calm.since.max(alike[0].shaped)),
            pool,
            karpenter_said,
        })
    })
}

impl Display for PodStranded {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let Self { pods, waited, pool, karpenter_said } = self;
        write!(
            f,
            "{} had no node for {}, and none is coming, though by the lab's own rules NodePool/{pool} could launch one.{}",
            churnlab_text::listed(pods, 2),
            time(waited),
            quote("Karpenter", karpenter_said),
        )
    }
}
