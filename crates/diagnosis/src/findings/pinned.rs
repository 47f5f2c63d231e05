//! Pods that are tied to a node with no room for them.

use std::time::Duration;

use churnlab_journal::history::{Pod, RunHistory};
use churnlab_scenario::{Quantity, amount};

use super::{grouped, requests, workloads};
use crate::Diagnosis;
use crate::diagnosis::Rejection;

/// Long enough for the scheduler to make room by preemption, if it can.
const STUCK_MILLIS: u64 = 15_000;

pub(super) fn diagnose(history: &RunHistory) -> Vec<Diagnosis> {
    let pinned = history.pods.values().filter(|pod| pod.state.pinned && pod.is_workload());
    let mut pinned: Vec<_> = pinned.collect();
    pinned.sort_by_key(|pod| pod.created);
    let explain = |pods: Vec<&Pod>| {
        let rejected: Vec<_> = pods.iter().filter(|pod| lacked(pod).is_some()).collect();
        match rejected.split_first() {
            Some((pod, others)) => {
                rejection(history, pod, others.len()).map(Diagnosis::PinnedPodRejected)
            }
            None => pods.iter().find_map(|pod| stuck(history, pod)),
        }
    };
    grouped(pinned, |pod| pod.state.owner.as_ref()).into_iter().filter_map(explain).collect()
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

fn stuck(history: &RunHistory, pod: &Pod) -> Option<Diagnosis> {
    let said = pod.state.unschedulable.as_ref().filter(|_| pod.bound.is_none())?;
    let waited = pod.gone.unwrap_or(history.now) - pod.created;
    let full = said.contains("Insufficient") || said.contains("Too many pods");
    (full && waited >= STUCK_MILLIS).then(|| Diagnosis::PinnedPodPending {
        workload: pod.workload().to_owned(),
        waited: Duration::from_millis(waited),
        scheduler_said: said.clone(),
    })
}
