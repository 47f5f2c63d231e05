//! Pods that are tied to a node with no room for them.

use churnlab_scenario::{Quantity, amount};

use super::{duration, finding, grouped, listed, requests, size, were};
use crate::records::Pod;
use crate::{Finding, Tally};

/// Long enough for the scheduler to make room by preemption, if it can.
const STUCK_MILLIS: u64 = 15_000;

pub(super) fn diagnose(tally: &Tally) -> Vec<Finding> {
    let pinned = tally.pods.values().filter(|pod| pod.state.pinned && pod.is_workload());
    let mut pinned: Vec<_> = pinned.collect();
    pinned.sort_by_key(|pod| pod.created);
    let explain = |pods: Vec<&Pod>| {
        let rejected: Vec<_> = pods.iter().filter(|pod| lacked(pod).is_some()).collect();
        let message = match rejected.first() {
            Some(pod) if rejected.len() == 1 => rejection(tally, pod)?,
            Some(pod) => {
                format!(
                    "{} {} refused likewise.",
                    rejection(tally, pod)?,
                    were(rejected.len() - 1, "other pinned pod")
                )
            }
            None => pods.iter().find_map(|pod| stuck(tally, pod))?,
        };
        Some(finding("pinned-pod-without-room", message))
    };
    grouped(pinned, |pod| pod.state.owner.as_ref()).into_iter().filter_map(explain).collect()
}

/// The resource for which the kubelet refused the pod.
fn lacked(pod: &Pod) -> Option<&str> {
    pod.state.reason.as_deref()?.strip_prefix("OutOf")
}

fn rejection(tally: &Tally, pod: &Pod) -> Option<String> {
    let (resource, at, node) = (lacked(pod)?, pod.rejected?, pod.state.node.as_ref()?);
    let shown = |quantity| size(resource, quantity);
    let neighbours: Vec<_> = (tally.pods.values())
        .filter(|other| other.state.node.as_ref() == Some(node) && other.rejected.is_none())
        .filter(|other| other.bound <= Some(at) && other.ended().is_none_or(|ended| ended > at))
        .filter(|other| requests([*other], resource) > Quantity::ZERO)
        .collect();
    let starting =
        neighbours.iter().copied().filter(|p| p.started.is_none_or(|started| started > at));
    let starting = match requests(starting, resource) {
        Quantity::ZERO => String::new(),
        taken => format!(", {} of it by pods that were not yet Running", shown(taken)),
    };
    let taken = match requests(neighbours.iter().copied(), resource) {
        Quantity::ZERO => String::new(),
        taken => {
            let names = listed(neighbours.iter().map(|other| other.workload()));
            format!(", of which {} was taken by {names}{starting}", shown(taken))
        }
    };
    Some(format!(
        "The pod `{}` was pinned to the node `{node}`, whose kubelet refused it with OutOf{resource}. It needs \
         {} and the node offers {}{taken}. It was never unschedulable, so Karpenter added no node for it.",
        pod.workload(),
        shown(requests([pod], resource)),
        shown(amount(&tally.nodes.get(node)?.state.status.allocatable, resource)),
    ))
}

fn stuck(tally: &Tally, pod: &Pod) -> Option<String> {
    let said = pod.state.unschedulable.as_ref().filter(|_| pod.bound.is_none())?;
    let waited = pod.gone.unwrap_or(tally.now) - pod.created;
    let full = said.contains("Insufficient") || said.contains("Too many pods");
    (full && waited >= STUCK_MILLIS).then(|| {
        format!(
            "The pod `{}` is pinned by host name to a node without room, and stayed Pending for {}. No new \
             node can have that name, so Karpenter cannot help. The scheduler says: {said}",
            pod.workload(),
            duration(waited)
        )
    })
}
