//! The timeline of a plan.

use std::collections::BTreeMap;
use std::time::Duration;

use churnlab_k8s::format_duration;
use itertools::Itertools;
use serde_json::Value;

use crate::describe::first_few;
use crate::{CloudPlan, Condition, Fault, Manifest, ObjectRef, RandomArrivals, Selection, Unit};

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
    Load(Load),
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
    /// Waits until Karpenter has nothing left to do, though Jobs may go on coming and going.
    SettleNodes {
        quiet: Duration,
        timeout: Duration,
        /// It is also content once nodes come and go at a steady rate.
        accepts_churn: bool,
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
        options: KarpenterOptions,
    },
    /// Kills Karpenter, installs the CRDs of another release, and starts that after `down`.
    Upgrade {
        version: String,
        down: Duration,
        options: KarpenterOptions,
    },
    /// The whole cloud as it is from here on. Its `faults` are empty: armed faults stay armed.
    Cloud(Box<CloudPlan>),
    Fault(Fault),
    Pin(Pin),
}

/// What a step involves, for code that need not tell one step from another.
#[derive(Debug, Default)]
pub struct Facts<'a> {
    /// With its timeout running out, and without its rounds.
    pub longest: Duration,
    pub conditions: &'a [Condition],
    /// The objects that it creates.
    pub manifests: &'a [Manifest],
    /// The live objects that it patches or deletes.
    pub targets: Option<&'a Selection>,
    pub patch: Option<&'a Value>,
    /// The workloads or pools that it gives a number of replicas.
    pub scale: Option<(&'a ObjectRef, u32)>,
    pub load: Option<&'a Load>,
    pub cloud: Option<&'a CloudPlan>,
    pub fault: Option<&'a Fault>,
    /// The release of Karpenter that it starts.
    pub release: Option<&'a str>,
    /// What it restarts Karpenter with.
    pub options: Option<&'a KarpenterOptions>,
}

impl Action {
    pub fn facts(&self) -> Facts<'_> {
        let none = Facts::default();
        match self {
            Self::Apply(manifests) => Facts { manifests, ..none },
            Self::Pin(pin) => Facts { manifests: std::slice::from_ref(&pin.pod), ..none },
            Self::Patch { targets, patch } => {
                Facts { targets: Some(targets), patch: Some(patch), ..none }
            }
            Self::Delete { targets, .. } => Facts { targets: Some(targets), ..none },
            Self::Expect(conditions) => Facts { conditions, ..none },
            Self::Until { conditions, timeout: longest }
            | Self::Always { conditions, period: longest }
            | Self::Never { conditions, period: longest } => {
                Facts { conditions, longest: *longest, ..none }
            }
            Self::Wait(longest)
            | Self::Settle { timeout: longest, .. }
            | Self::SettleNodes { timeout: longest, .. } => Facts { longest: *longest, ..none },
            Self::Restart { down, mid_launch, options } => {
                let longest = *down + mid_launch.unwrap_or_default();
                Facts { longest, options: Some(options), ..none }
            }
            Self::Upgrade { version, down, options } => {
                Facts { longest: *down, release: Some(version), options: Some(options), ..none }
            }
            Self::Cloud(cloud) => Facts { cloud: Some(cloud), ..none },
            Self::Fault(fault) => Facts { fault: Some(fault), ..none },
            Self::Scale { target, replicas } => Facts { scale: Some((target, *replicas)), ..none },
            Self::Load(load) => Facts { load: Some(load), ..none },
            Self::Repeat(_) | Self::Phase(_) | Self::MeasureChurn => none,
        }
    }

    /// As one short line.
    pub fn describe(&self) -> String {
        let all = |conditions: &[Condition]| conditions.iter().join(" and ");
        match self {
            Self::Apply(manifests) => {
                let names: Vec<_> = manifests.iter().map(|manifest| manifest.reference()).collect();
                format!("apply {}", first_few(&names))
            }
            Self::Wait(duration) => format!("wait {}", format_duration(*duration)),
            Self::Expect(conditions) => format!("expect {}", all(conditions)),
            Self::Scale { target, replicas } => format!("scale {target} to {replicas}"),
            Self::Load(Load { workload, metric, amount }) => {
                let unit = if metric == "memory" { Unit::Bytes } else { Unit::Cores };
                format!("load {workload} with {metric} {}", unit.format(*amount))
            }
            Self::Patch { targets, .. } => format!("patch {targets}"),
            Self::Delete { targets, count: None } => format!("delete {targets}"),
            Self::Delete { targets, count: Some(count) } => format!("delete {count} of {targets}"),
            Self::Until { conditions, .. } => format!("until {}", all(conditions)),
            Self::Always { conditions, period } => {
                format!("always {} for {}", all(conditions), format_duration(*period))
            }
            Self::Never { conditions, period } => {
                format!("never {} for {}", all(conditions), format_duration(*period))
            }
            Self::Settle { quiet, .. } => format!("settle for {}", format_duration(*quiet)),
            Self::SettleNodes { quiet, .. } => {
                format!("settle the nodes for {}", format_duration(*quiet))
            }
            Self::Upgrade { version, .. } => format!("restart Karpenter as {version}"),
            Self::Repeat(rounds) => format!("repeat {} times", rounds.len()),
            Self::Phase(name) => format!("phase {name}"),
            Self::MeasureChurn => "measure churn from here".to_owned(),
            Self::Restart { mid_launch: None, .. } => "restart Karpenter".to_owned(),
            Self::Restart { .. } => "restart Karpenter in mid-launch".to_owned(),
            Self::Cloud(_) => "change the cloud".to_owned(),
            Self::Fault(fault) => format!("fault {fault}"),
            Self::Pin(pin) => {
                let place = match pin.rule {
                    PinRule::Any => "any node",
                    PinRule::Allocatable => "a node with enough allocatable",
                    PinRule::Free => "a node with enough free",
                    PinRule::Scheduler => "the scheduler's choice",
                };
                format!("pin {} to {place}", pin.pod.reference())
            }
        }
    }
}

/// Visits each step, and then the steps of the rounds that the visit has left it.
pub fn for_each_action(steps: &mut [Step], visit: &mut impl FnMut(&mut Action)) {
    for step in steps {
        visit(&mut step.action);
        if let Action::Repeat(rounds) = &mut step.action {
            rounds.iter_mut().for_each(|round| for_each_action(&mut round.steps, visit));
        }
    }
}

#[derive(Debug, Clone)]
pub struct Round {
    /// From the start of the `repeat` step.
    pub offset: Duration,
    /// How the offset was drawn, if it was.
    pub random: Option<RandomArrivals>,
    pub steps: Vec<Step>,
}

/// A workload's whole demand: cores, bytes, or the value of an autoscaler's metric.
#[derive(Debug, Clone, PartialEq)]
pub struct Load {
    /// It has a namespace.
    pub workload: ObjectRef,
    pub metric: String,
    pub amount: f64,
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

/// What a step restarts Karpenter with. None leaves that part as it was.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct KarpenterOptions {
    pub feature_gates: Option<BTreeMap<String, bool>>,
    pub settings: Option<BTreeMap<String, String>>,
}
