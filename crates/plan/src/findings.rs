//! The kinds of finding. They are part of the language, since a condition can name one.

use std::fmt::{self, Display, Formatter};

use serde::{Deserialize, Serialize};

macro_rules! finding_kinds {
    ($($variant:ident, $name:literal, $rule:literal;)+) => {
        #[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
        pub enum FindingKind {
            $(#[serde(rename = $name)] $variant,)+
        }

        impl FindingKind {
            pub const ALL: &[Self] = &[$(Self::$variant),+];

            /// Scenarios and results know the kind by this name.
            pub fn name(self) -> &'static str {
                match self {
                    $(Self::$variant => $name,)+
                }
            }

            /// States the rule as the manual gives it.
            pub fn rule(self) -> &'static str {
                match self {
                    $(Self::$variant => $rule,)+
                }
            }
        }
    };
}

finding_kinds! {
    AllocatableOverestimated, "allocatable-overestimated", "A claim's requests fit the advertised allocatable but not its Node's, and a pod that it was for found no room there.";
    AllocatableUnderestimated, "allocatable-underestimated", "A Node has at least a fifth more of a resource than Karpenter is told, and one scheduling pass launched more such nodes than its pods needed.";
    BudgetExceeded, "budget-exceeded", "Karpenter chose to disrupt a node when the pool's budgets allowed no more.";
    ClaimCapacityUnderreported, "claim-capacity-underreported", "A claim's `status.capacity` is below both the advertised and the true capacity.";
    ConsolidationFlapping, "consolidation-flapping", "Consolidation met the same flavors at the same prices twice. In between, each evicted pod was replaced by its like, no other pod came or went, no step changed anything, and no node left for another reason.";
    ControllerCrashed, "controller-crashed", "Karpenter panicked.";
    CostlierReplacement, "costlier-replacement", "Consolidation launched a node that costs more than those that it replaced.";
    DaemonSetOverheadMissed, "daemonset-overhead-missed", "A claim's requests fit its Node, but not together with the DaemonSet pods that landed there.";
    DeletionStuck, "deletion-stuck", "A deleted claim is still there after five calm minutes, and nothing rightly holds it.";
    DrainBlocked, "drain-blocked", "At the end, a claim is deleting, its node holds pods that are not shutting down, and no pod of their workloads was evicted for 3m. It names the PodDisruptionBudget or the annotation, and says whether the claim has a `terminationGracePeriod`.";
    DriftLoop, "drift-loop", "A claim drifted within 30s of initializing, with no step to blame, and so did a later one of its pool.";
    DriftStuck, "drift-stuck", "At the end, a claim has been drifted for 3m, and no drifted claim of its pool has left in that time. It names the annotation, the budget, the static pool's limit, or the pod that would have nowhere to go.";
    InstanceLeaked, "instance-leaked", "One claim got several instances, or an instance outlived its claim by 5m.";
    JobsFailed, "jobs-failed", "Jobs failed for good. It says what befell the pod that broke the first of them.";
    LaunchesRefused, "launches-refused", "The cloud refused five launches in a row, and granted none within 1m of the first.";
    LimitExceeded, "limit-exceeded", "A launch took a pool past a limit, `nodes` included. Nodes that are being replaced do not count.";
    MovedPodUnplaced, "moved-pod-unplaced", "Consolidation evicted a pod, and its successor has had no node since, with no step or fault to blame.";
    NeverSettles, "never-settles", "Launches that achieve nothing still go on after five calm minutes.";
    NodeNotAccepted, "node-not-accepted", "Karpenter planned a pod onto a node, the scheduler will not put it there, and the pod still waits. It says what stands between the two.";
    NodeNotConsolidated, "node-not-consolidated", "Cheaper nodes would hold the same pods, and [one of Karpenter's rules](#why-a-node-is-not-consolidated) is in the way.";
    NodesNeverInitialized, "nodes-never-initialized", "A registered claim was not initialized after 1m.";
    NodesNeverJoined, "nodes-never-joined", "An instance had no Node after 2m30s.";
    NodesUnused, "nodes-unused", "Two or more nodes never ran a pod, for neither reason above. Their pods went on waiting, or already had a Node that had joined.";
    PinnedPodWithoutRoom, "pinned-pod-without-room", "The kubelet refused a pod with `nodeName` for lack of room, or one that selects a full host stayed Pending for 15s.";
    PodNotStarted, "pod-not-started", "At the end, a pod has had a node for 1m, and its kubelet says that it lacks an address or a volume.";
    PodStranded, "pod-stranded", "A pod that a pool could host has no node after five calm minutes, and none is coming. If the scenario has a condition on this finding, the [real scheduler decides](hunt.md#the-scheduler-is-the-judge).";
    PodUnschedulable, "pod-unschedulable", "At the end, a pod has had no node for 30s and none is coming. It says what rules out each pool, with the values that are at odds. Where the lab's own rules do not tell, it quotes Karpenter, or after 2m30s the API server or the scheduler.";
    PodsRefused, "pods-refused", "The API server refused a workload's pod, as for a quota or a missing PriorityClass, and the workload got no other within 2m30s or by the end. `whatif` also asks whether it would admit the next pod.";
    PoolMatchesNothing, "pool-matches-nothing", "A pool's requirements leave no offering, or too few for its `minValues`. `lint` and `check` give it as a notice.";
    ProtectionIgnored, "protection-ignored", "Karpenter disrupted a node in spite of `do-not-disrupt`, a PodDisruptionBudget or its pool's policy.";
    RecurringChurn, "recurring-churn", "Consolidation evicted pods of one workload three times or more, and met the same flavors again. At least two thirds of those times came after pods of one workload had come or gone, as a CronJob's do.";
    WorkloadOutage, "workload-outage", "A workload had no Ready replica for 10s, because its last one was evicted or preempted, or lost its node. A preempted workload of negative priority does not count.";
}

impl FindingKind {
    pub fn names() -> Vec<&'static str> {
        Self::ALL.iter().map(|kind| kind.name()).collect()
    }

    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.iter().copied().find(|kind| kind.name() == name)
    }
}

impl Display for FindingKind {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}
