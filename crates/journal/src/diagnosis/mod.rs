//! What the rules of diagnosis find, as data. A [`Finding`] is one of these in words.

mod wording;

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use churnlab_scenario::Quantity;

use crate::{ConditionState, Finding};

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
    },
    PinnedPodRejected(Rejection),
    PinnedPodPending {
        workload: String,
        waited: Duration,
        scheduler_said: String,
    },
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
            Self::PinnedPodRejected(_) | Self::PinnedPodPending { .. } => "pinned-pod-without-room",
        }
    }
}

impl From<&Diagnosis> for Finding {
    fn from(diagnosis: &Diagnosis) -> Self {
        Self { kind: diagnosis.kind().to_owned(), message: wording::message(diagnosis) }
    }
}
