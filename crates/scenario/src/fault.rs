//! What can go wrong in the cloud and on its nodes.

use std::time::Duration;

use crate::{Resources, Taint};

#[derive(Debug, Clone, PartialEq)]
pub struct Fault {
    pub effect: Effect,
    pub scope: Scope,
    /// It strikes at most this many times.
    pub count: Option<u32>,
    /// It is disarmed after this long. A `NotReady` node recovers then.
    pub period: Option<Duration>,
    /// The seeded chance that it strikes, at each opportunity.
    pub probability: Option<f64>,
    /// File and line, for errors.
    pub origin: String,
}

/// An empty list matches everything. Flavor globs are already resolved to names.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Scope {
    pub pools: Vec<String>,
    pub flavors: Vec<String>,
    pub zones: Vec<String>,
    pub capacity_types: Vec<String>,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Effect {
    LaunchError,
    InsufficientCapacity {
        hide: Option<Hiding>,
    },
    /// Launches fail while they would take the true capacity in scope past this.
    Quota(Resources),
    SlowLaunch(Duration),
    SlowDelete(Duration),
    CatalogError,
    /// Label keys left off the claim that a launch returns.
    OmitLabels(Vec<String>),
    NeverJoins,
    /// The Node joins with this taint. It also overrides when a pool's startup taint of that key lifts, which is otherwise at Ready.
    Taint {
        taint: Taint,
        lifts_after: Option<Duration>,
    },
    /// The Node reports none of this extended resource at first.
    LateResource {
        name: String,
        appears_after: Option<Duration>,
    },

    // These strike the instances that exist when the step runs, oldest first.
    Drift,
    Interrupt {
        notice: Duration,
    },
    Vanish,
    NotReady,
    /// The kubelet stops reporting, so the Node turns Unknown.
    Unreachable,
    /// The node classes of the pools in scope stop being Ready.
    NodeClassNotReady,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Hiding {
    pub period: Duration,
    /// Hide every offering in the fault's scope, not just the one that failed.
    pub whole_scope: bool,
}

impl Effect {
    /// The word for it in a scenario.
    pub fn name(&self) -> &'static str {
        match self {
            Self::LaunchError => "launch-error",
            Self::InsufficientCapacity { .. } => "insufficient-capacity",
            Self::Quota(_) => "quota",
            Self::SlowLaunch(_) => "slow-launch",
            Self::SlowDelete(_) => "slow-delete",
            Self::CatalogError => "catalog-error",
            Self::OmitLabels(_) => "omit-labels",
            Self::NeverJoins => "never-joins",
            Self::Taint { .. } => "taint",
            Self::LateResource { .. } => "late-resource",
            Self::Drift => "drift",
            Self::Interrupt { .. } => "interrupt",
            Self::Vanish => "vanish",
            Self::NotReady | Self::Unreachable => "not-ready",
            Self::NodeClassNotReady => "node-class-not-ready",
        }
    }
}
