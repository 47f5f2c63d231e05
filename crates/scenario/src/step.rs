//! The timeline of a plan.

use std::time::Duration;

use serde_json::Value;

use crate::{CloudPlan, Condition, Fault, Manifest, ObjectRef, RandomArrivals, Selection};

#[derive(Debug, Clone)]
pub struct Step {
    pub action: Action,
    /// File and line, for errors.
    pub origin: String,
}

/// A list of conditions holds when all of them do.
#[derive(Debug, Clone)]
pub enum Action {
    Apply(Vec<Manifest>),
    Wait(Duration),
    Expect(Vec<Condition>),
    Scale {
        target: ObjectRef,
        replicas: u32,
    },
    /// A strategic merge patch where the kind has one, else a JSON merge patch.
    Patch {
        targets: Selection,
        patch: Value,
    },
    /// At most `count` of the targets, oldest first.
    Delete {
        targets: Selection,
        count: Option<u32>,
    },
    Until {
        conditions: Vec<Condition>,
        timeout: Duration,
    },
    Always {
        conditions: Vec<Condition>,
        period: Duration,
    },
    Never {
        conditions: Vec<Condition>,
        period: Duration,
    },
    /// Waits until no claim, node or pod has changed for `quiet`.
    Settle {
        quiet: Duration,
        timeout: Duration,
    },
    Repeat(Vec<Round>),
    /// Ends the current phase and starts this one.
    Phase(String),
    /// `nodes.churn_per_hour` counts from here.
    MeasureChurn,
    /// Kills Karpenter, and starts it again after `down`. With `mid_launch` it waits that long for the next launch, and
    /// kills it after the instance exists but before Karpenter hears of it.
    Restart {
        down: Duration,
        mid_launch: Option<Duration>,
    },
    /// The whole cloud as it is from here on. Its `faults` are empty: armed faults stay armed.
    Cloud(Box<CloudPlan>),
    Fault(Fault),
    Pin(Pin),
}

#[derive(Debug, Clone)]
pub struct Round {
    /// From the start of the `repeat` step.
    pub offset: Duration,
    /// How the offset was drawn, if it was.
    pub random: Option<RandomArrivals>,
    pub steps: Vec<Step>,
}

/// Creates a pod on a node that a rule picks, as an installer might.
#[derive(Debug, Clone)]
pub struct Pin {
    pub pod: Manifest,
    pub rule: PinRule,
    pub by: PinBy,
}

/// The first node by name that is Ready, has no blocking taint, and passes the rule.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum PinRule {
    Any,
    Allocatable,
    Free,
    Scheduler,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum PinBy {
    Hostname,
    NodeName,
}
