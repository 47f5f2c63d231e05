//! Pods that no node is coming for, and pools that can launch nothing.

use std::time::Duration;

use churnlab_journal::history::{Pod, RunHistory, UNNOTICED_MILLIS};
use churnlab_placement::{Cluster, copies, size};
use churnlab_scenario::amount;

use super::grouped;
use crate::Diagnosis;
use crate::diagnosis::{Unschedulable, WhyUnschedulable};
use crate::snapshot::ClusterSnapshot;

/// A StatefulSet's pods each have a shape of their own. So many of one workload are judged.
const MOST_SHAPES: usize = 20;

pub(super) fn diagnose(snapshot: &ClusterSnapshot) -> Vec<Diagnosis> {
    let barren = snapshot.pools.iter().filter_map(|pool| {
        Some(Diagnosis::PoolMatchesNothing {
            pool: pool.name.to_owned(),
            obstacle: pool.barrenness()?,
        })
    });
    let history = snapshot.history;
    let mut waiting = Vec::from_iter(history.pods.values().filter(|pod| {
        pod.bound.or(pod.leaving()).is_none()
            && pod.created.max(history.zero) + UNNOTICED_MILLIS <= history.now
            && !super::pinned::is_stuck(history, pod)
            && !is_provided_for(snapshot, pod)
    }));
    waiting.sort_by_key(|pod| (pod.created, &pod.state.name));
    let cluster = (!waiting.is_empty()).then(|| snapshot.cluster());
    let by_workload = grouped(waiting, |pod| pod.workload_key());
    let stuck = by_workload
        .into_iter()
        .flat_map(|pods| cluster.as_ref().map(|cluster| of_workload(snapshot, cluster, pods)))
        .flatten();
    barren.chain(stuck.map(Diagnosis::PodUnschedulable)).collect()
}

/// Karpenter has named a claim for it that is still on its way.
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
) -> Vec<Unschedulable> {
    let history = snapshot.history;
    let mut found: Vec<Unschedulable> = Vec::new();
    for alike in grouped(pods, |pod| pod.state.shape).into_iter().take(MOST_SHAPES) {
        let pod = alike[0];
        let karpenter_said = karpenters_refusal(history, &alike);
        let Some(cause) = why_unschedulable(snapshot, cluster, pod) else { continue };
        if let WhyUnschedulable::Pools(pools) = &cause {
            let is_explained = pools.iter().all(|(_, obstacle)| obstacle.is_some());
            // Karpenter does not announce every plan, and a node that is on its way counts against the limits.
            let may_be_coming = history.claims.values().any(|claim| claim.is_booting());
            let was_planned_for = alike.iter().any(|pod| !history.nominations(pod).is_empty());
            let is_sure = match karpenter_said {
                Some(_) => is_explained || !(may_be_coming || was_planned_for),
                None => is_explained && !may_be_coming,
            };
            if !is_sure {
                continue;
            }
        }
        let names = alike.iter().map(|pod| pod.object());
        match found.iter_mut().find(|it| it.cause == cause || !pod.is_workload()) {
            Some(same) => same.pods.extend(names),
            None => found.push(Unschedulable {
                workload: pod.workload().to_owned(),
                pods: names.collect(),
                waited: Duration::from_millis(history.now - pod.created.max(history.zero)),
                cause,
                karpenter_said,
                scheduler_said: pod.state.unschedulable.clone(),
            }),
        }
    }
    found
}

/// Its latest, of any of these pods.
pub(super) fn karpenters_refusal(history: &RunHistory, pods: &[&Pod]) -> Option<String> {
    history.last_said(|event| {
        let is_about = |pod: &&Pod| {
            pod.state.name == event.name && event.namespace.as_ref() == Some(&pod.state.namespace)
        };
        event.message.starts_with("Failed to schedule pod") && pods.iter().any(is_about)
    })
}

/// None if the default scheduler has not turned the pod down, or if it is a DaemonSet's and its node has room.
pub fn why_unschedulable(
    snapshot: &ClusterSnapshot,
    cluster: &Cluster,
    pod: &Pod,
) -> Option<WhyUnschedulable> {
    let workload = snapshot.workload(pod);
    pod.state.unschedulable.as_ref()?;
    if !pod.is_workload() {
        return daemon_without_room(snapshot, cluster, pod).map(WhyUnschedulable::Ignored);
    }
    let gates = workload.pod.scheduling_gates.iter().flatten();
    let ignored = gates.map(|gate| format!("it has the scheduling gate `{}`", gate.name)).next();
    Some(match ignored.or_else(|| snapshot.volume_trouble(workload)) {
        Some(why) => WhyUnschedulable::Ignored(why),
        None => {
            let obstacles = cluster.obstacles(workload).into_iter();
            WhyUnschedulable::Pools(obstacles.map(|(pool, it)| (pool.to_owned(), it)).collect())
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
