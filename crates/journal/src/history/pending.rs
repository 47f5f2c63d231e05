//! The pods that are Pending at the end of a run, and whether anything is being done for them.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::{Claim, JOIN_MILLIS, Pod, RunHistory, patience};

/// Karpenter gathers pods for up to ten seconds before it makes a claim.
pub const UNNOTICED_MILLIS: u64 = 30_000;

/// Counts the Pending pods of one workload.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct PendingPods {
    /// A pod is stuck unless it merely waits for a start or a boot that the end of the run cut short.
    pub stuck: usize,
    /// A pod is unplanned if Karpenter never named a claim for it.
    pub unplanned: usize,
}

impl RunHistory {
    /// The key is `namespace/workload`.
    pub fn pending_pods(&self) -> BTreeMap<String, PendingPods> {
        let name = |pod: &Pod| format!("{}/{}", pod.state.namespace, pod.workload());
        let mut by_workload = BTreeMap::<_, PendingPods>::new();
        for pod in self.pods.values().filter(|pod| pod.is_pending()) {
            let is_unplanned = self.nominations(pod).is_empty();
            by_workload.entry(name(pod)).or_default().unplanned += usize::from(is_unplanned);
        }
        for pod in self.stuck_pods() {
            by_workload.entry(name(pod)).or_default().stuck += 1;
        }
        by_workload
    }

    /// The Pending pods that are not merely waiting for a start or a boot that the end of the run cut short.
    pub fn stuck_pods(&self) -> impl Iterator<Item = &Pod> {
        let starts = self.pods.values().filter_map(|pod| Some(pod.started? - pod.created));
        let patience = patience(JOIN_MILLIS, starts);
        let is_booting = self.claims.values().any(Claim::is_booting);
        let is_on_its_way = move |pod: &Pod| match self.now - pod.created {
            ..UNNOTICED_MILLIS => true,
            waited => waited < patience && (is_booting || pod.bound.is_some()),
        };
        self.pods.values().filter(move |pod| pod.is_pending() && !is_on_its_way(pod))
    }
}
