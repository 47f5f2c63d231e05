//! What a run says of where to look.

use std::collections::{BTreeMap, BTreeSet};

use churnlab_k8s::kinds::pod_path;
use churnlab_plan::FindingKind;

use super::lever::{Lever, Reach};

/// Workloads are named as `Kind/namespace/name`.
#[derive(Debug, Clone, Default)]
pub struct Clues {
    pub findings: Vec<FindingKind>,
    /// Those whose pods came, went or waited after time zero, and those that stand on a node which a finding names.
    pub workloads: BTreeSet<String>,
    pub evicted: BTreeSet<String>,
    /// These had a pod wait for a new node, when others of theirs were already running.
    pub waited: BTreeSet<String>,
    /// The flavors that each pool launched.
    pub launched: BTreeMap<String, BTreeSet<String>>,
    /// The reasons for which Karpenter removed nodes, as a budget names them.
    pub disruptions: BTreeSet<&'static str>,
}

/// How soon a lever is tried.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Suspicion {
    /// A finding points to it.
    Named,
    /// It bears on the workloads that were affected.
    Near,
    Far,
}

impl Clues {
    pub fn suspicion(&self, lever: &Lever) -> Suspicion {
        let object = &lever.object;
        let is_near = match &object.namespace {
            _ if lever.reach >= Reach::MoreResources => false,
            _ if self.workloads.is_empty()
                || lever.adds_an_object()
                || object.kind == "DaemonSet" =>
            {
                true
            }
            _ if pod_path(&object.kind).is_some() => self.workloads.contains(&object.to_string()),
            Some(own) => self.workloads.iter().any(|name| name.split('/').nth(1) == Some(own)),
            None => true,
        };
        let mut words = self.findings.iter().flat_map(|kind| points_to(*kind));
        let is_named = matches!(lever.reach, Reach::Release | Reach::Truth)
            || words.any(|word| lever.concerns(word));
        match (is_near, is_named) {
            (true, true) => Suspicion::Named,
            (true, false) => Suspicion::Near,
            (false, _) => Suspicion::Far,
        }
    }
}

/// The fields, kinds and additions that decide what a finding is about. They only set the order of the trials.
fn points_to(kind: FindingKind) -> &'static [&'static str] {
    use FindingKind::*;
    match kind {
        AllocatableOverestimated | AllocatableUnderestimated | ClaimCapacityUnderreported => {
            &["ghost", "unscheduled-ghost", "other-flavors", "kubelet", "userData", "NodeOverlay"]
        }
        DaemonSetOverheadMissed => &["LimitRange", "nodeSelector", "affinity"],
        ConsolidationFlapping
        | RecurringChurn
        | CostlierReplacement
        | WorkloadOutage
        | JobsFailed => {
            &["consolidateAfter", "expireAfter", "pod-disruption-budget", "pool-apart", "strategy"]
        }
        DrainBlocked | DeletionStuck | DriftStuck | ProtectionIgnored | BudgetExceeded => &[
            "PodDisruptionBudget",
            "annotations",
            "budgets",
            "limits",
            "terminationGracePeriodSeconds",
        ],
        NodeNotConsolidated => &[
            "PodDisruptionBudget",
            "annotations",
            "topologySpreadConstraints",
            "affinity",
            "weight",
            "preference-policy",
        ],
        PodUnschedulable | PodStranded | NodeNotAccepted | MovedPodUnplaced
        | PoolMatchesNothing | PinnedPodWithoutRoom => &[
            "nodeSelector",
            "affinity",
            "topologySpreadConstraints",
            "taints",
            "minValues",
            "limits",
            "schedulerName",
            "StorageClass",
        ],
        NodesUnused | NodesNeverInitialized => &["startupTaints", "ports", "expireAfter"],
        DriftLoop | LaunchesRefused => &["requirements", "weight"],
        NodesNeverJoined => &["boot"],
        PodNotStarted => &["max-pods", "maxPods"],
        PodsRefused => &["ResourceQuota", "LimitRange", "priorityClassName"],
        LimitExceeded => &["limits"],
        ControllerCrashed | InstanceLeaked | NeverSettles => &[],
    }
}
