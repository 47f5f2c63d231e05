//! Pods that have a node, and that its kubelet cannot start.

use std::time::Duration;

use churnlab_journal::history::{Pod, RunHistory};

use super::grouped;
use crate::Diagnosis;
use crate::diagnosis::Unstarted;

/// A volume that moves from another node is attached well within this long.
const PATIENCE_MILLIS: u64 = 60_000;

/// The kubelet's reasons for a pod that stays in ContainerCreating.
const OBSTACLES: [&str; 2] = ["FailedCreatePodSandBox", "FailedMount"];

pub(super) fn diagnose(history: &RunHistory) -> Vec<Diagnosis> {
    let is_stuck = |pod: &&Pod| {
        pod.bound.is_some_and(|at| at + PATIENCE_MILLIS <= history.now)
            && pod.started.or(pod.leaving()).is_none()
    };
    let mut stuck = Vec::from_iter(history.pods.values().filter(is_stuck));
    stuck.sort_by_key(|pod| (pod.bound, &pod.state.name));
    let of_workload = |pods: Vec<&Pod>| {
        let first = pods[0];
        let said = history.last_said(|event| {
            OBSTACLES.contains(&event.reason.as_str())
                && event.name == first.state.name
                && event.namespace.as_ref() == Some(&first.state.namespace)
        })?;
        Some(Diagnosis::PodNotStarted(Unstarted {
            workload: first.workload().to_owned(),
            pods: pods.iter().map(|pod| pod.object()).collect(),
            node: first.state.node.clone()?,
            waited: Duration::from_millis(history.now - first.bound?),
            said,
        }))
    };
    grouped(stuck, |pod| pod.workload_key()).into_iter().filter_map(of_workload).collect()
}
