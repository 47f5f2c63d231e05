//! Launches that go round in circles, or that bring no node.

use churnlab_diagnosis::diagnosis::Names;
use churnlab_diagnosis::{Diagnosis, Finding, futile_launches};

use super::{Inquiry, owners, tenants};
use crate::effects::{Effects, Harm, HarmKind};

/// A first node of a flavor may be misjudged, and a second launched in a race. A loop goes on.
const FEWEST_FUTILE_LAUNCHES: usize = 3;

pub(super) fn add(inquiry: &Inquiry, effects: &mut Effects) {
    effects.harms.extend(inquiry.found.iter().filter_map(|diagnosis| harm(inquiry, diagnosis)));
}

fn harm(Inquiry { history, span, .. }: &Inquiry, diagnosis: &Diagnosis) -> Option<Harm> {
    let futile = || futile_launches(history).filter(|machine| span.contains(&machine.launched));
    let named = |names: &Names| {
        owners(
            history.pods.values().filter(|pod| pod.is_workload() && names.contains(pod.workload())),
        )
    };
    let (kind, workloads) = match diagnosis {
        Diagnosis::ConsolidationFlapping(flapping) if futile().count() > 0 => {
            (HarmKind::Loop, named(&flapping.workloads))
        }
        Diagnosis::DriftLoop { .. } if futile().count() > 0 => {
            (HarmKind::Loop, owners(tenants(history, futile())))
        }
        Diagnosis::AllocatableOverestimated { misfit, .. }
        | Diagnosis::DaemonSetOverheadMissed(misfit)
            if futile().count() >= FEWEST_FUTILE_LAUNCHES =>
        {
            (HarmKind::Loop, named(&misfit.workloads))
        }
        Diagnosis::NodesUnused { workloads, .. } if futile().count() >= FEWEST_FUTILE_LAUNCHES => {
            (HarmKind::Loop, named(workloads))
        }
        Diagnosis::LaunchesRefused { .. }
        | Diagnosis::InstanceLeaked { .. }
        | Diagnosis::NodesNeverJoined { .. }
        | Diagnosis::NodesNeverInitialized { .. } => (HarmKind::FailedLaunches, Names::new()),
        // Another rule judges each of these, or what it does to a workload.
        Diagnosis::ConsolidationFlapping(_)
        | Diagnosis::DriftLoop { .. }
        | Diagnosis::AllocatableOverestimated { .. }
        | Diagnosis::DaemonSetOverheadMissed(_)
        | Diagnosis::NodesUnused { .. }
        | Diagnosis::ClaimCapacityUnderreported(_)
        | Diagnosis::LimitExceeded(_)
        | Diagnosis::DriftStuck(_)
        | Diagnosis::DrainBlocked { .. }
        | Diagnosis::AllocatableUnderestimated(_)
        | Diagnosis::PodUnschedulable(_)
        | Diagnosis::PodNotStarted(_)
        | Diagnosis::PodsRefused(_)
        | Diagnosis::PoolMatchesNothing { .. }
        | Diagnosis::NodeNotConsolidated(_)
        | Diagnosis::JobsFailed(_)
        | Diagnosis::WorkloadOutage(_)
        | Diagnosis::Broken(_)
        | Diagnosis::PinnedPodRejected(_)
        | Diagnosis::PinnedPodPending { .. } => return None,
    };
    Some(Harm::new(kind, workloads, Finding::from(diagnosis).message))
}
