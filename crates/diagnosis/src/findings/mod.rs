//! The list of findings. Each has a file with its data, its rule and its words.

pub mod allocatable_underestimated;
pub mod budget_exceeded;
pub mod claim_capacity_underreported;
pub mod consolidation_flapping;
pub mod controller_crashed;
pub mod costlier_replacement;
pub mod deletion_stuck;
pub mod drain_blocked;
pub mod drift_loop;
pub mod drift_stuck;
mod futile;
pub mod instance_leaked;
pub mod jobs_failed;
pub mod launches_refused;
pub mod limit_exceeded;
pub mod moved_pod_unplaced;
pub mod never_settles;
pub mod node_not_accepted;
pub mod node_not_consolidated;
pub mod node_too_small;
pub mod nodes_never_initialized;
pub mod nodes_never_joined;
pub mod nodes_unused;
pub mod pinned_pod_without_room;
pub mod pod_not_started;
pub mod pod_stranded;
pub mod pod_unschedulable;
pub mod pods_refused;
pub mod pool_matches_nothing;
pub mod protection_ignored;
pub mod recurring_churn;
pub mod workload_outage;

use churnlab_journal::MOST_COUNTED;
use churnlab_journal::history::RunHistory;
use churnlab_plan::FindingKind;

use crate::finding::{Finding, FindingEvidence};
use crate::rule::{Inquiry, Rule};
use crate::snapshot::ClusterSnapshot;
pub use futile::futile_launches;

macro_rules! findings {
    ($($module:ident::$name:ident,)+) => {
        /// A finding as data. A [`Finding`] is the same in words.
        #[derive(Debug, Clone, PartialEq)]
        pub enum Diagnosis {
            $($name($module::$name),)+
        }

        impl Diagnosis {
            pub fn kind(&self) -> FindingKind {
                match self {
                    $(Self::$name(found) => found.kind(),)+
                }
            }

            /// Says in which way this breaks a promise of Karpenter's documentation, if it does. Findings of one kind and way look alike.
            pub fn violation(&self) -> Option<&str> {
                match self {
                    $(Self::$name(found) => found.violation(),)+
                }
            }
        }

        impl From<&Diagnosis> for Finding {
            fn from(diagnosis: &Diagnosis) -> Self {
                match diagnosis {
                    $(Diagnosis::$name(found) => worded(found),)+
                }
            }
        }

        /// Applies every rule to the run as it stands now.
        pub fn diagnose(history: &RunHistory) -> Vec<Diagnosis> {
            let snapshot = ClusterSnapshot::of(history);
            let mut inquiry = Inquiry::new(history, snapshot.as_ref());
            let mut all = Vec::new();
            $(for found in $module::$name::find(&inquiry) {
                inquiry.found.push(found.kind());
                all.push(Diagnosis::$name(found));
            })+
            all
        }
    };
}

// The rules run in this order, and a report tells their findings in it.
findings! {
    node_too_small::NodeTooSmall,
    nodes_unused::NodesUnused,
    allocatable_underestimated::AllocatableUnderestimated,
    claim_capacity_underreported::ClaimCapacityUnderreported,
    limit_exceeded::LimitExceeded,
    consolidation_flapping::ConsolidationFlapping,
    recurring_churn::RecurringChurn,
    drift_loop::DriftLoop,
    launches_refused::LaunchesRefused,
    instance_leaked::LaunchedTwice,
    nodes_never_joined::NodesNeverJoined,
    nodes_never_initialized::NodesNeverInitialized,
    drain_blocked::DrainBlocked,
    pinned_pod_without_room::PinnedPodWithoutRoom,
    pods_refused::PodsRefused,
    pod_not_started::PodNotStarted,
    workload_outage::WorkloadOutage,
    jobs_failed::JobsFailed,
    pool_matches_nothing::PoolMatchesNothing,
    pod_unschedulable::PodUnschedulable,
    node_not_accepted::NodeNotAccepted,
    moved_pod_unplaced::MovedPodUnplaced,
    drift_stuck::DriftStuck,
    node_not_consolidated::NodeNotConsolidated,
    controller_crashed::ControllerCrashed,
    budget_exceeded::BudgetExceeded,
    protection_ignored::ProtectionIgnored,
    costlier_replacement::CostlierReplacement,
    instance_leaked::InstanceAbandoned,
    never_settles::NeverSettles,
    pod_stranded::PodStranded,
    deletion_stuck::DeletionStuck,
}

fn worded(found: &impl Rule) -> Finding {
    let mut objects = found.objects();
    objects.truncate(MOST_COUNTED);
    let karpenter_said = found.karpenter_said().map(str::to_owned);
    let evidence = FindingEvidence { objects, karpenter_said };
    let violation = found.violation().map(str::to_owned);
    Finding {
        kind: found.kind(),
        cause: found.cause(),
        violation,
        message: found.to_string(),
        evidence,
    }
}
