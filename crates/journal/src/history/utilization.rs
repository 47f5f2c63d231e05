//! How much of what Karpenter's nodes offer is requested by their pods, those of DaemonSets included.

use std::ops::Range;

use churnlab_k8s::amount;

use super::{RunHistory, rounded};

/// Says for how many milliseconds of the span something was there.
pub fn presence(span: &Range<u64>, came: u64, went: Option<u64>) -> f64 {
    went.unwrap_or(u64::MAX).min(span.end).saturating_sub(came.max(span.start)) as f64
}

impl RunHistory {
    /// The mean over a span. An instance that is booting offers as much as it will, since it is paid for.
    pub fn utilization(&self, resource: &str, span: &Range<u64>) -> f64 {
        let offered = self.machines.iter().map(|machine| {
            let room = amount(&machine.instance.actual.allocatable, resource).as_f64();
            room * presence(span, machine.launched, machine.removed_at())
        });
        let requested = self.pods.values().filter_map(|pod| {
            let went = self.machine_under(pod)?.removed_at().into_iter().chain(pod.ended()).min();
            Some(amount(&pod.state.requests, resource).as_f64() * presence(span, pod.bound?, went))
        });
        match offered.sum::<f64>() {
            0.0 => 0.0,
            offered => rounded(requested.sum::<f64>() / offered),
        }
    }
}
