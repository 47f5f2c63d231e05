//! Karpenter promises that the scheduler will put a pod on the node that it has planned for it.

use std::fmt::{self, Display, Formatter};

use churnlab_journal::history::{Claim, JOIN_MILLIS, Node, Pod, RunHistory};
use churnlab_placement::{Objection, Source, Workload};
use churnlab_plan::{Cause, FindingKind};
use churnlab_text::listed;

use super::pod_unschedulable::is_refusal_of;
use crate::calm::calm_since;
use crate::launch::BINDING_MILLIS;
use crate::names::grouped;
use crate::phrases::quote;
use crate::rule::{Inquiry, Rule};
use crate::snapshot::ClusterSnapshot;

/// These say more of a node that lacks room.
const OF_ROOM: [FindingKind; 2] =
    [FindingKind::AllocatableOverestimated, FindingKind::DaemonSetOverheadMissed];

const WHY: [(Cause, &str); 8] = [
    (Cause::Room, "The node lacks the room."),
    (Cause::Taint, "The pod does not tolerate a taint of the node."),
    (Cause::Labels, "The node's labels do not meet the pod's selector or affinity."),
    (Cause::Volume, "A volume of the pod cannot be used there."),
    (Cause::Devices, "The pod claims devices, which the node may lack."),
    (Cause::HostPort, "A host port of the pod is taken there."),
    (Cause::Spread, "The pod would break its spread there."),
    (Cause::Affinity, "An affinity or anti-affinity between pods rules it out."),
];

#[derive(Debug, Clone, PartialEq)]
pub struct NodeNotAccepted {
    pub pods: Vec<String>,
    pub claim: String,
    pub cause: Cause,
    pub scheduler_said: Option<String>,
}

impl Rule for NodeNotAccepted {
    fn kind(&self) -> FindingKind {
        FindingKind::NodeNotAccepted
    }

    fn find(inquiry: &Inquiry) -> Vec<Self> {
        let history = inquiry.history;
        let Some((snapshot, since)) = inquiry.snapshot.zip(calm_since(history)) else {
            return Vec::new();
        };
        let waiting = history.pods.values().filter(|pod| {
            pod.is_pending()
                && pod.bound.or(pod.leaving()).is_none()
                && pod.state.unschedulable.is_some()
        });
        let refused = waiting.filter_map(|pod| {
            let claim =
                insisted_on(history, pod, since).or_else(|| left_empty(snapshot, pod, since))?;
            Some((pod, claim, history.node_of(history.machine_of(claim)?)?))
        });
        let refused = refused.filter(|(pod, ..)| !may_be_outranked(snapshot, pod));
        let found = grouped(refused, |(pod, ..)| pod.workload_key()).into_iter().map(|alike| {
            let (pod, claim, node) = alike[0];
            Self {
                pods: alike.iter().map(|(pod, ..)| pod.object()).collect(),
                claim: claim.object(),
                cause: cause(snapshot, snapshot.workload(pod), node),
                scheduler_said: pod.state.unschedulable.clone(),
            }
        });
        let knows_of_room = OF_ROOM.iter().any(|kind| inquiry.found.contains(kind));
        found.filter(|found| !(knows_of_room && found.cause == Cause::Room)).collect()
    }

    fn objects(&self) -> Vec<String> {
        self.pods.iter().chain([&self.claim]).cloned().collect()
    }

    fn cause(&self) -> Option<Cause> {
        Some(self.cause)
    }
}

/// The scheduler keeps a node for a waiting pod that has preempted this one, and Karpenter cannot know of that.
fn may_be_outranked(snapshot: &ClusterSnapshot, pod: &Pod) -> bool {
    let pods =
        || snapshot.history.pods.values().filter(|it| it.state.namespace == pod.state.namespace);
    let priority = |pod| snapshot.workload(pod).priority;
    let was_replaced =
        pods().any(|it| it.workload_key() == pod.workload_key() && it.gone.is_some());
    was_replaced && pods().any(|it| it.bound.or(it.gone).is_none() && priority(it) > priority(pod))
}

/// Karpenter's last word is that the pod belongs on a node which has long been there.
fn insisted_on<'a>(history: &'a RunHistory, pod: &Pod, since: u64) -> Option<&'a Claim> {
    let (times, claims) = history.timed_nominations(pod);
    let (at, claim) = (*times.last()?, history.claims.get(claims.last()?)?);
    let refusals = history.events.iter().filter(|(event, _)| is_refusal_of(event, pod));
    let last_refusal = refusals.map(|(_, when)| *when).max();
    // The pod may be waiting for others, whose nodes had yet to come.
    let pools_claims = history.claims.values().filter(|other| other.state.pool == claim.state.pool);
    let last_ready =
        pools_claims.filter(|other| other.gone.is_none()).map(|other| other.initialized);
    let last_ready = last_ready.collect::<Option<Vec<_>>>()?.into_iter().max()?;
    let settled = since.max(pod.shaped).max(last_ready);
    let said_since = settled + BINDING_MILLIS <= at && at + 2 * BINDING_MILLIS <= history.now;
    // The journal has no repeat of an Event, but within this time it would have any other word about the pod.
    let said_nothing_else = last_refusal.is_none()
        && claim.registered.is_some_and(|registered| registered <= at)
        && settled.max(at) + JOIN_MILLIS <= history.now;
    let stands = claim.leaving().is_none() && last_refusal < Some(at);
    (stands && (said_since || said_nothing_else)).then_some(claim)
}

/// A node came for the pod and ran nothing. Where other pods have a say, the scheduler's order may be to blame, but not twice.
fn left_empty<'a>(snapshot: &ClusterSnapshot<'a>, pod: &Pod, since: u64) -> Option<&'a Claim> {
    let history = snapshot.history;
    let stood_empty = |claim: &&Claim| {
        let node = history.machine_of(claim).and_then(|machine| history.node_of(machine));
        let pods = |node: &Node| snapshot.by_node.get(node.state.name.as_str());
        let until = claim.leaving().unwrap_or(history.now);
        claim.created >= since.max(pod.shaped)
            && claim.initialized.is_some_and(|at| at + BINDING_MILLIS <= until)
            && node.is_some_and(|node| !pods(node).into_iter().flatten().any(|it| it.is_workload()))
    };
    let claims = history.nominations(pod).iter().filter_map(|name| history.claims.get(name));
    let mut empty = claims.filter(stood_empty);
    let first = empty.next()?;
    match snapshot.workload(pod).minds_other_pods() {
        true => empty.find(|later| Some(later.created) > first.initialized),
        false => Some(first),
    }
}

fn cause<'a>(snapshot: &ClusterSnapshot<'a>, pod: &Workload, node: &'a Node) -> Cause {
    let ever = snapshot.by_node.get(node.state.name.as_str()).into_iter().flatten().copied();
    let mut host = snapshot
        .host(node, ever.filter(|it| node.gone.is_some() || it.ended().is_none()).collect());
    // These came as the node left.
    host.taints.retain(|taint| {
        !["karpenter.sh/", "node.kubernetes.io/"].iter().any(|own| taint.key.starts_with(own))
    });
    let constraints = snapshot.cluster().constraints(pod, false);
    match host.objection(pod, &constraints) {
        Some(Objection::Room) => Cause::Room,
        Some(Objection::Taint) => Cause::Taint,
        Some(Objection::HostPort) => Cause::HostPort,
        Some(Objection::Unmet(Source::Volume { .. })) => Cause::Volume,
        Some(Objection::Unmet(Source::Spread { .. })) => Cause::Spread,
        Some(Objection::Unmet(
            Source::Affinity { .. } | Source::AntiAffinity { .. } | Source::RepelledBy { .. },
        )) => Cause::Affinity,
        Some(Objection::Unmet(_)) => Cause::Labels,
        None if snapshot.volume_trouble(pod).is_some() => Cause::Volume,
        None if pod.pod.resource_claims.is_some() => Cause::Devices,
        // The scheduler counts only a pod that matches all of the terms, where the lab's rules follow Karpenter.
        None if required_affinities(pod) > 1 => Cause::Affinity,
        None => Cause::Unexplained,
    }
}

fn required_affinities(pod: &Workload) -> usize {
    let affinities = pod.pod.affinity.iter().flat_map(|affinity| &affinity.pod_affinity);
    affinities
        .flat_map(|it| &it.required_during_scheduling_ignored_during_execution)
        .flatten()
        .count()
}

impl Display for NodeNotAccepted {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let Self { pods, claim, cause, scheduler_said } = self;
        let why = WHY.iter().find(|(listed, _)| listed == cause);
        let why = why.map_or("The lab's own rules do not say why.", |(_, words)| words);
        write!(
            f,
            "Karpenter planned {} onto {claim}, and the scheduler does not accept its node. {why}{}",
            listed(pods, 2),
            quote("The scheduler", scheduler_said),
        )
    }
}
