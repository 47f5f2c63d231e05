//! Launches that go round in circles, or that bring no node.

use churnlab_diagnosis::{Diagnosis, Finding, Names, futile_launches};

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
    #[expect(
        clippy::wildcard_enum_match_arm,
        reason = "another rule judges each other finding, or what it does to a workload"
    )]
    let (kind, workloads) = match diagnosis {
        // One detour is no loop.
        Diagnosis::ConsolidationFlapping(flapping)
            if flapping.rounds > 1 && futile().count() > 0 =>
        {
            (HarmKind::Loop, named(&flapping.workloads))
        }
        Diagnosis::DriftLoop(_) if futile().count() > 1 => {
            (HarmKind::Loop, owners(tenants(history, futile())))
        }
        Diagnosis::NodeTooSmall(small) if futile().count() >= FEWEST_FUTILE_LAUNCHES => {
            (HarmKind::Loop, named(&small.workloads))
        }
        Diagnosis::NodesUnused(unused) if futile().count() >= FEWEST_FUTILE_LAUNCHES => {
            (HarmKind::Loop, named(&unused.workloads))
        }
        Diagnosis::LaunchesRefused(_)
        | Diagnosis::LaunchedTwice(_)
        | Diagnosis::NodesNeverJoined(_)
        | Diagnosis::NodesNeverInitialized(_) => (HarmKind::FailedLaunches, Names::new()),
        _ => return None,
    };
    Some(Harm::new(kind, workloads, Finding::from(diagnosis).message))
}
