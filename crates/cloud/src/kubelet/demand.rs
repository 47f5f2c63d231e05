//! What a pod asks of its node, and how it ranks there.

use churnlab_k8s::{Resources, pod_requests, with_pod_slot};
use k8s_openapi::api::core::v1::Pod;

use super::placement::Placement;

/// What a pod asks of its node.
#[derive(Debug)]
pub(super) struct Demand {
    /// Includes one of `pods`.
    pub(super) requests: Resources,
    pub(super) rank: Rank,
    pub(super) placement: Placement,
}

impl Demand {
    pub(super) fn of(pod: &Pod) -> Self {
        let requests = with_pod_slot(pod.spec.as_ref().map(pod_requests).unwrap_or_default());
        Self { requests, rank: Rank::of(pod), placement: Placement::of(pod) }
    }
}

/// The value of `system-cluster-critical`.
const CRITICAL_PRIORITY: i32 = 2_000_000_000;

#[derive(Debug, Clone, Copy)]
pub(super) struct Rank {
    pub(super) priority: i32,
    pub(super) class: QosClass,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum QosClass {
    BestEffort,
    Burstable,
    Guaranteed,
}

impl Rank {
    pub(super) fn of(pod: &Pod) -> Self {
        let class = match pod.status.as_ref().and_then(|status| status.qos_class.as_deref()) {
            Some("Guaranteed") => QosClass::Guaranteed,
            Some("Burstable") => QosClass::Burstable,
            _ => QosClass::BestEffort,
        };
        Self { priority: pod.spec.as_ref().and_then(|spec| spec.priority).unwrap_or(0), class }
    }

    pub(super) fn is_critical(self) -> bool {
        self.priority >= CRITICAL_PRIORITY
    }
}
