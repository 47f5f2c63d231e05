//! What the rules of diagnosis find, as data. A [`Finding`] is one of these in words.

mod blocker;
mod causes;
mod phrases;
mod promise;
mod wording;

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use churnlab_journal::{ConditionState, MOST_COUNTED};
use churnlab_placement::Obstacle;
use churnlab_scenario::Quantity;

use crate::{Finding, FindingEvidence};
pub use blocker::Blocker;
pub use blocker::{grace, in_the_way};
pub use causes::*;
pub use phrases::time;
pub use promise::{BrokenPromise, DeletionStage, Protection};

/// Of workloads, flavors, pools or claims.
pub type Names = BTreeSet<String>;

#[derive(Debug, Clone, PartialEq)]
pub enum Diagnosis {
    AllocatableOverestimated {
        misfit: Misfit,
        believed: Quantity,
    },
    DaemonSetOverheadMissed(Misfit),
    NodesUnused {
        nodes: usize,
        workloads: Names,
        scheduler_said: Option<String>,
    },
    ClaimCapacityUnderreported(Underreport),
    LimitExceeded(Overrun),
    ConsolidationFlapping(Flapping),
    DriftLoop {
        claims: usize,
        pools: Names,
        slowest: Duration,
        reasons: Names,
    },
    LaunchesRefused {
        refused: usize,
        granted: u64,
        last_reason: String,
    },
    InstanceLeaked {
        instances: usize,
        claims: Names,
    },
    NodesNeverJoined {
        instances: usize,
        flavors: Names,
        patience: Duration,
        longest: Duration,
        given_up: usize,
    },
    /// `claim` is the one that waited longest.
    NodesNeverInitialized {
        nodes: usize,
        claim: String,
        waited: Duration,
        condition: Option<ConditionState>,
    },
    DrainBlocked {
        claim: String,
        draining: Duration,
        workloads: Names,
        blockers: Vec<Blocker>,
        /// The claim's `terminationGracePeriod`. None if the journal does not say whether it has one.
        grace_period: Option<Option<Duration>>,
    },
    AllocatableUnderestimated(Underestimate),
    PodUnschedulable(Unschedulable),
    PodNotStarted(Unstarted),
    PodsRefused(Refusal),
    PoolMatchesNothing {
        pool: String,
        obstacle: Obstacle,
    },
    NodeNotConsolidated(Unconsolidated),
    DriftStuck(StuckDrift),
    JobsFailed(FailedJobs),
    WorkloadOutage(Downtime),
    PinnedPodRejected(Rejection),
    PinnedPodPending {
        workload: String,
        waited: Duration,
        scheduler_said: String,
    },
    Broken(BrokenPromise),
}

/// A figure of real machines.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Actual {
    pub amount: Quantity,
    pub is_estimated: bool,
}

/// Nodes of one flavor that had no room for pods of one size, which Karpenter had planned onto them.
#[derive(Debug, Clone, PartialEq)]
pub struct Misfit {
    pub flavor: String,
    pub resource: String,
    pub nodes: usize,
    /// Of those that have joined.
    pub claims: Vec<String>,
    /// No workload pod ran on any of them.
    pub unused: bool,
    pub workloads: Names,
    /// The one whose pod the figures are about.
    pub workload: String,
    pub needed: Quantity,
    pub planned: Quantity,
    pub offered: Actual,
    pub daemon_sets: Vec<String>,
    /// What those request.
    pub overhead: Quantity,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Underreport {
    pub resource: String,
    /// These three are of the first claim.
    pub flavor: String,
    pub claimed: Quantity,
    pub actual: Actual,
    /// Each claim reports just what its pods request.
    pub from_requests: bool,
    pub claims: usize,
    pub all_claimed: Quantity,
    pub all_actual: Quantity,
}

/// A pool at its furthest past a limit.
#[derive(Debug, Clone, PartialEq)]
pub struct Overrun {
    pub pool: String,
    pub resource: String,
    pub limit: Quantity,
    pub held: Actual,
    pub nodes: usize,
    /// By their claims.
    pub reported: Quantity,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Flapping {
    /// How many of each flavor there are, whenever it begins again.
    pub fleet: BTreeMap<String, usize>,
    pub lasted: Duration,
    pub round: Duration,
    pub launches: usize,
    pub evictions: usize,
    pub workloads: Names,
}

/// A pinned pod that its node's kubelet had no room for.
#[derive(Debug, Clone, PartialEq)]
pub struct Rejection {
    pub workload: String,
    pub node: String,
    pub resource: String,
    pub needed: Quantity,
    pub offered: Quantity,
    pub neighbours: Names,
    pub taken: Quantity,
    /// The part of `taken` whose pods were not yet Running.
    pub taken_by_starting: Quantity,
    /// Further pods of the same owner that were refused.
    pub others: usize,
}

impl Diagnosis {
    pub fn kind(&self) -> &'static str {
        match self {
            Self::AllocatableOverestimated { .. } => "allocatable-overestimated",
            Self::DaemonSetOverheadMissed(_) => "daemonset-overhead-missed",
            Self::NodesUnused { .. } => "nodes-unused",
            Self::ClaimCapacityUnderreported(_) => "claim-capacity-underreported",
            Self::LimitExceeded(_) => "limit-exceeded",
            Self::ConsolidationFlapping(_) => "consolidation-flapping",
            Self::DriftLoop { .. } => "drift-loop",
            Self::LaunchesRefused { .. } => "launches-refused",
            Self::InstanceLeaked { .. } => "instance-leaked",
            Self::NodesNeverJoined { .. } => "nodes-never-joined",
            Self::NodesNeverInitialized { .. } => "nodes-never-initialized",
            Self::DrainBlocked { .. } => "drain-blocked",
            Self::AllocatableUnderestimated(_) => "allocatable-underestimated",
            Self::PodUnschedulable(_) => "pod-unschedulable",
            Self::PodNotStarted(_) => "pod-not-started",
            Self::PodsRefused(_) => "pods-refused",
            Self::PoolMatchesNothing { .. } => "pool-matches-nothing",
            Self::NodeNotConsolidated(_) => "node-not-consolidated",
            Self::DriftStuck(_) => "drift-stuck",
            Self::JobsFailed(_) => "jobs-failed",
            Self::WorkloadOutage(_) => "workload-outage",
            Self::PinnedPodRejected(_) | Self::PinnedPodPending { .. } => "pinned-pod-without-room",
            Self::Broken(promise) => promise.kind(),
        }
    }

    /// If this breaks a promise of Karpenter's documentation, the way in which it does. Findings of one kind and way look alike.
    pub fn violation(&self) -> Option<&str> {
        if let Self::Broken(promise) = self {
            Some(promise.way())
        } else if let Self::LimitExceeded(overrun) = self {
            Some(if overrun.resource == "nodes" { "nodes" } else { "resources" })
        } else {
            matches!(self, Self::InstanceLeaked { .. }).then_some("launched-twice")
        }
    }
}

impl Diagnosis {
    /// The objects to ask `explain` about, and Karpenter's own words.
    fn evidence(&self) -> FindingEvidence {
        let claims = |names: &mut dyn Iterator<Item = &String>| {
            names.map(|it| format!("NodeClaim/{it}")).collect()
        };
        let (mut objects, said): (Vec<_>, _) = match self {
            Self::PodUnschedulable(it) => (it.pods.clone(), it.karpenter_said.clone()),
            Self::NodeNotConsolidated(it) => (
                claims(&mut it.saving.nodes.iter().map(|it| &it.claim).chain(&it.alike)),
                it.karpenter_said.clone(),
            ),
            Self::DriftStuck(it) => (claims(&mut it.claims.iter()), it.karpenter_said.clone()),
            Self::AllocatableUnderestimated(it) => (claims(&mut it.claims.iter()), None),
            Self::Broken(promise) => (promise.objects(), None),
            Self::PodNotStarted(it) => (it.pods.clone(), None),
            Self::PodsRefused(refusal) => (vec![refusal.workload.clone()], None),
            Self::JobsFailed(it) => (it.jobs.clone(), None),
            Self::WorkloadOutage(it) => {
                ([&it.workload].into_iter().chain(&it.others).cloned().collect(), None)
            }
            Self::PoolMatchesNothing { pool, .. } | Self::LimitExceeded(Overrun { pool, .. }) => {
                (vec![format!("NodePool/{pool}")], None)
            }
            Self::DrainBlocked { claim, .. } | Self::NodesNeverInitialized { claim, .. } => {
                (claims(&mut [claim].into_iter()), None)
            }
            Self::InstanceLeaked { claims: names, .. } => (claims(&mut names.iter()), None),
            Self::AllocatableOverestimated { misfit, .. }
            | Self::DaemonSetOverheadMissed(misfit) => (claims(&mut misfit.claims.iter()), None),
            Self::NodesUnused { .. }
            | Self::ClaimCapacityUnderreported(_)
            | Self::ConsolidationFlapping(_)
            | Self::DriftLoop { .. }
            | Self::LaunchesRefused { .. }
            | Self::NodesNeverJoined { .. }
            | Self::PinnedPodRejected(_)
            | Self::PinnedPodPending { .. } => (Vec::new(), None),
        };
        objects.truncate(MOST_COUNTED);
        FindingEvidence { objects, karpenter_said: said }
    }
}

impl From<&Diagnosis> for Finding {
    fn from(diagnosis: &Diagnosis) -> Self {
        let (kind, message) = (diagnosis.kind().to_owned(), wording::message(diagnosis));
        Self { kind, message, evidence: diagnosis.evidence() }
    }
}
