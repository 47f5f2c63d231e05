//! Pods that no node is coming for.

use std::fmt::{self, Display, Formatter};
use std::time::Duration;

use churnlab_journal::KubernetesEvent;
use churnlab_journal::history::{JOIN_MILLIS, Pod, RunHistory, UNNOTICED_MILLIS};
use churnlab_k8s::amount;
use churnlab_placement::{Cluster, Obstacle, copies, or_empty, size};
use churnlab_plan::FindingKind;
use churnlab_text::counted;
use itertools::Itertools;

use super::pinned_pod_without_room::is_stuck;
use crate::names::grouped;
use crate::phrases::{only_if, quote, time};
use crate::rule::{Inquiry, Rule};
use crate::snapshot::ClusterSnapshot;

/// A StatefulSet's pods each have a shape of their own. So many of one workload are judged.
const MOST_SHAPES: usize = 20;

/// Pods of one workload that wait for the same reasons.
#[derive(Debug, Clone, PartialEq)]
pub struct PodUnschedulable {
    pub workload: String,
    pub pods: Vec<String>,
    pub waited: Duration,
    pub cause: WhyUnschedulable,
    pub karpenter_said: Option<String>,
    pub scheduler_said: Option<String>,
    /// The last refusal of any claim, where nothing else explains the wait.
    pub api_server_said: Option<String>,
}

#[derive(Debug, Clone, PartialEq)]
pub enum WhyUnschedulable {
    /// What rules out each pool, where the lab finds anything.
    Pools(Vec<(String, Option<Obstacle>)>),
    /// Why Karpenter does not even look at the pod, as a clause.
    Ignored(String),
}

impl Rule for PodUnschedulable {
    fn kind(&self) -> FindingKind {
        FindingKind::PodUnschedulable
    }

    fn find(inquiry: &Inquiry) -> Vec<Self> {
        let Some(snapshot) = inquiry.snapshot else { return Vec::new() };
        let history = snapshot.history;
        let mut waiting: Vec<_> = history
            .pods
            .values()
            .filter(|pod| {
                pod.bound.or(pod.leaving()).is_none()
                    && pod.created.max(history.zero) + UNNOTICED_MILLIS <= history.now
                    && !is_stuck(history, pod)
                    && !is_provided_for(snapshot, pod)
            })
            .collect();
        waiting.sort_by_key(|pod| (pod.created, &pod.state.name));
        let cluster = (!waiting.is_empty()).then(|| snapshot.cluster());
        let by_workload = grouped(waiting, |pod| pod.workload_key());
        let stuck = by_workload
            .into_iter()
            .flat_map(|pods| {
                cluster
                    .as_ref()
                    .map(|cluster| of_workload(snapshot, cluster, pods, inquiry.found.is_empty()))
            })
            .flatten();
        stuck.collect()
    }

    fn objects(&self) -> Vec<String> {
        self.pods.clone()
    }

    fn karpenter_said(&self) -> Option<&str> {
        self.karpenter_said.as_deref()
    }
}

/// Karpenter has named a claim for the pod that is still on its way.
fn is_provided_for(snapshot: &ClusterSnapshot, pod: &Pod) -> bool {
    let mut claims = snapshot
        .history
        .nominations(pod)
        .iter()
        .filter_map(|name| snapshot.history.claims.get(name));
    claims.any(|claim| claim.is_booting())
}

fn of_workload(
    snapshot: &ClusterSnapshot,
    cluster: &Cluster,
    pods: Vec<&Pod>,
    is_first_finding: bool,
) -> Vec<PodUnschedulable> {
    let history = snapshot.history;
    let mut found: Vec<PodUnschedulable> = Vec::new();
    for alike in grouped(pods, |pod| pod.state.shape).into_iter().take(MOST_SHAPES) {
        let pod = alike[0];
        let karpenter_said = karpenters_refusal(history, &alike);
        let Some(cause) = why_unschedulable(snapshot, cluster, pod) else { continue };
        let waited = history.now - pod.created.max(history.zero);
        let mut api_server_said = None;
        if let WhyUnschedulable::Pools(pools) = &cause {
            let is_explained = pools.iter().all(|(_, obstacle)| obstacle.is_some());
            // Karpenter does not announce every plan, and a node that is on its way counts against the limits.
            let may_be_coming = history.claims.values().any(|claim| claim.is_booting());
            let was_planned_for = alike.iter().any(|pod| !history.nominations(pod).is_empty());
            let is_sure = match karpenter_said {
                Some(_) => is_explained || !(may_be_coming || was_planned_for),
                None => is_explained && !may_be_coming,
            };
            // Where launches for the pod failed it, an earlier finding tells why.
            let is_forgotten =
                !may_be_coming && waited >= JOIN_MILLIS && (!was_planned_for || is_first_finding);
            if !is_sure && !is_forgotten {
                continue;
            }
            api_server_said = history.refused_claim.clone().filter(|_| !is_explained);
        }
        let names = alike.iter().map(|pod| pod.object());
        match found.iter_mut().find(|earlier| earlier.cause == cause || !pod.is_workload()) {
            Some(same) => same.pods.extend(names),
            None => found.push(PodUnschedulable {
                workload: pod.workload().to_owned(),
                pods: names.collect(),
                waited: Duration::from_millis(waited),
                api_server_said,
                cause,
                karpenter_said,
                scheduler_said: pod.state.unschedulable.clone(),
            }),
        }
    }
    found
}

/// Finds the last thing that Karpenter said when it could not schedule one of these pods.
pub(super) fn karpenters_refusal(history: &RunHistory, pods: &[&Pod]) -> Option<String> {
    history.last_said(|event| pods.iter().any(|pod| is_refusal_of(event, pod)))
}

pub(super) fn is_refusal_of(event: &KubernetesEvent, pod: &Pod) -> bool {
    pod.state.name == event.name
        && event.namespace.as_ref() == Some(&pod.state.namespace)
        && event.message.starts_with("Failed to schedule pod")
}

/// None if the default scheduler has yet to turn the pod down, or if it is a DaemonSet's and its node has room.
pub fn why_unschedulable(
    snapshot: &ClusterSnapshot,
    cluster: &Cluster,
    pod: &Pod,
) -> Option<WhyUnschedulable> {
    let workload = snapshot.workload(pod);
    if pod.is_workload() && !workload.is_scheduled {
        let scheduler = or_empty(&workload.pod.scheduler_name);
        return Some(WhyUnschedulable::Ignored(format!(
            "its scheduler, `{scheduler}`, does not run in the lab"
        )));
    }
    pod.state.unschedulable.as_ref()?;
    if !pod.is_workload() {
        return daemon_without_room(snapshot, cluster, pod).map(WhyUnschedulable::Ignored);
    }
    let gates = workload.pod.scheduling_gates.iter().flatten();
    let ignored = gates.map(|gate| format!("it has the scheduling gate `{}`", gate.name)).next();
    Some(match ignored.or_else(|| snapshot.volume_trouble(workload)) {
        Some(why) => WhyUnschedulable::Ignored(why),
        None => {
            let refusal = cluster.pools.first().and_then(|pool| pool.refusal(workload));
            let obstacles = cluster.obstacles(workload).into_iter();
            let obstacles = obstacles.map(|(pool, obstacle)| (pool, obstacle.or(refusal.clone())));
            WhyUnschedulable::Pools(
                obstacles.map(|(pool, obstacle)| (pool.to_owned(), obstacle)).collect(),
            )
        }
    })
}

fn daemon_without_room(snapshot: &ClusterSnapshot, cluster: &Cluster, pod: &Pod) -> Option<String> {
    let workload = snapshot.workload(pod);
    let affinity = workload.pod.affinity.as_ref()?.node_affinity.as_ref()?;
    let term = affinity
        .required_during_scheduling_ignored_during_execution
        .as_ref()?
        .node_selector_terms
        .first()?;
    let node = term.match_fields.as_ref()?.first()?.values.as_ref()?.first()?;
    let free = &cluster.hosts.iter().find(|host| host.name == node && host.is_open)?.free;
    let is_short = |(resource, needed): &(&String, &_)| {
        copies(&[((*resource).clone(), **needed)].into(), free) == 0
    };
    let (resource, needed) = workload.requests.iter().find(is_short)?;
    Some(format!(
        "it belongs to a DaemonSet, and so to Node/{node}, which has {} free where it needs {}, and no pod of lower priority to preempt",
        size(resource, amount(free, resource)),
        size(resource, *needed)
    ))
}

impl Display for PodUnschedulable {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let Self { workload, pods, waited, cause, karpenter_said, scheduler_said, api_server_said } =
            self;
        let have = if pods.len() == 1 { "has" } else { "have" };
        write!(
            f,
            "{} of `{workload}` {have} had no node for {}. {cause}",
            counted(pods.len(), "pod"),
            time(waited)
        )?;
        let needs_scheduler = match cause {
            WhyUnschedulable::Ignored(_) => true,
            WhyUnschedulable::Pools(pools) => {
                karpenter_said.is_none()
                    && api_server_said.is_none()
                    && pools.iter().any(|(_, obstacle)| obstacle.is_none())
            }
        };
        write!(
            f,
            "{}{}{}",
            quote("Karpenter", karpenter_said),
            quote("Of Karpenter's last refused claim, the API server", api_server_said),
            only_if(needs_scheduler, quote("The scheduler", scheduler_said))
        )
    }
}

impl Display for WhyUnschedulable {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let pools = match self {
            Self::Ignored(why) => return write!(f, "Karpenter launches nothing for it: {why}."),
            Self::Pools(pools) if pools.is_empty() => return write!(f, "There is no NodePool."),
            Self::Pools(pools) => pools,
        };
        let said =
            pools.iter().map(|(pool, obstacle)| (pool, obstacle.as_ref().map(ToString::to_string)));
        let said: Vec<_> = said.collect();
        let mut sentences = said.iter().map(|(_, words)| words).unique().map(|words| {
            let pools = said
                .iter()
                .filter(|(_, its)| its == words)
                .map(|(pool, _)| format!("NodePool/{pool}"));
            match (churnlab_text::listed(pools, 4), words) {
                (pools, Some(words)) => format!("In {pools}, {words}."),
                (pools, None) => format!("The lab's own rules do not say what rules out {pools}."),
            }
        });
        f.write_str(&sentences.join(" "))
    }
}
