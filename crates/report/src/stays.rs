//! Where each pod of a run was, and which launches were refused. Times are lab seconds from time zero.

use churnlab_journal::history::Pod;
use churnlab_journal::{Event, PodPhase};
use churnlab_results::Run;

#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Stay {
    /// The pod is named as `namespace/name`.
    pub(crate) pod: String,
    pub(crate) is_workload: bool,
    /// This is None if the pod never had a node.
    pub(crate) node: Option<String>,
    pub(crate) created: f64,
    pub(crate) bound: Option<f64>,
    pub(crate) ended: Option<f64>,
    /// How it ended, or how it stands at the end of the run.
    pub(crate) fate: &'static str,
}

#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Refusal<'a> {
    pub(crate) claim: &'a str,
    pub(crate) reason: &'a str,
}

/// Lists the stays in the order in which their pods were created.
pub(crate) fn stays(run: &Run) -> Vec<Stay> {
    let time = |at| run.history().seconds_from_zero(at);
    let stay = |pod: &Pod| Stay {
        pod: format!("{}/{}", pod.state.namespace, pod.state.name),
        is_workload: pod.is_workload(),
        node: pod.state.node.clone(),
        created: time(pod.created),
        bound: pod.bound.map(time),
        ended: pod.ended().map(time),
        fate: fate(pod),
    };
    let mut stays: Vec<_> = run.history().pods.values().map(stay).collect();
    stays.sort_by(|a, b| a.created.total_cmp(&b.created).then_with(|| a.pod.cmp(&b.pod)));
    stays
}

pub(crate) fn refusals(run: &Run) -> impl Iterator<Item = Refusal<'_>> {
    run.remarks.iter().filter_map(|entry| {
        let Event::LaunchFailed { claim, reason, .. } = &entry.event else { return None };
        Some(Refusal { claim, reason })
    })
}

fn fate(pod: &Pod) -> &'static str {
    let mishaps = [
        (pod.rejected, "refused by the kubelet"),
        (pod.preempted, "preempted"),
        (pod.evicted, "evicted"),
    ];
    let mishap = mishaps.into_iter().find_map(|(at, name)| at.and(Some(name)));
    mishap.unwrap_or(match pod.state.phase {
        PodPhase::Succeeded if !pod.state.deleting => "succeeded",
        PodPhase::Failed if !pod.state.deleting => "failed",
        _ if pod.gone.is_some() => "deleted",
        _ if pod.state.deleting => "shutting down",
        _ if pod.started.is_some() => "running",
        PodPhase::Pending | PodPhase::Running | PodPhase::Succeeded | PodPhase::Failed => "pending",
    })
}
