//! The pods that are Pending at the end of a run, and whether anything is being done for them.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::Tally;
use crate::records::{Claim, JOIN_MILLIS, Pod, patience};

/// Karpenter gathers pods for up to ten seconds before it makes a claim.
pub(crate) const UNNOTICED_MILLIS: u64 = 30_000;

/// Of one workload.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct PendingPods {
    /// Those that are not merely waiting for a start or a boot that the end of the run cut short.
    pub stuck: usize,
    /// Those for which Karpenter never named a claim.
    pub unplanned: usize,
}

impl Tally {
    /// By `namespace/workload`.
    pub(crate) fn pending_pods(&self) -> BTreeMap<String, PendingPods> {
        let starts = self.pods.values().filter_map(|pod| Some(pod.started? - pod.created));
        let patience = patience(JOIN_MILLIS, starts);
        let is_booting = self.claims.values().any(Claim::is_booting);
        let is_on_its_way = |pod: &Pod| match self.now - pod.created {
            ..UNNOTICED_MILLIS => true,
            waited => waited < patience && (is_booting || pod.bound.is_some()),
        };
        let mut by_workload = BTreeMap::<_, PendingPods>::new();
        for pod in self.pods.values().filter(|pod| pod.is_pending()) {
            let name = format!("{}/{}", pod.state.namespace, pod.workload());
            let pending = by_workload.entry(name).or_default();
            pending.stuck += usize::from(!is_on_its_way(pod));
            pending.unplanned += usize::from(self.nominations(pod).is_empty());
        }
        by_workload
    }
}
