//! The faults that only AWS's own protocols can carry.

use std::time::Duration;

use churnlab_documents::Result;
use churnlab_documents::shape::Shape::{Duration as Period, Flag, Many, Text, Word as OneOf};
use churnlab_documents::shape::{Key, NAMES};
use churnlab_documents::tree::{Node, require};
use churnlab_k8s::format_duration;
use serde_json::{Value, json};

/// The calls that the fake AWS answers. Any other makes a run invalid.
pub const AWS_CALLS: [&str; 30] = [
    "AddRoleToInstanceProfile",
    "CreateFleet",
    "CreateInstanceProfile",
    "CreateLaunchTemplate",
    "CreateTags",
    "DeleteInstanceProfile",
    "DeleteLaunchTemplate",
    "DeleteMessage",
    "DescribeCapacityReservations",
    "DescribeCluster",
    "DescribeImages",
    "DescribeInstanceStatus",
    "DescribeInstanceTypeOfferings",
    "DescribeInstanceTypes",
    "DescribeInstances",
    "DescribeLaunchTemplates",
    "DescribeSecurityGroups",
    "DescribeSpotPriceHistory",
    "DescribeSubnets",
    "GetInstanceProfile",
    "GetParameter",
    "GetProducts",
    "GetQueueUrl",
    "GetRole",
    "ListInstanceProfiles",
    "RebootInstances",
    "ReceiveMessage",
    "RemoveRoleFromInstanceProfile",
    "RunInstances",
    "TerminateInstances",
];

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum AwsEffect {
    /// Strikes calls of these operations, or of all.
    Call {
        operations: Vec<String>,
        trouble: CallTrouble,
    },
    FleetError {
        code: String,
    },
    VisibleLate(Duration),
    /// These subnets, or all in the fault's zones.
    SubnetExhausted {
        subnets: Vec<String>,
    },
    NewImage {
        deprecates_old: bool,
    },
    Rebalance,
    StatusCheck,
    /// The reservations in scope end after so long.
    ReservationEnds(Duration),
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum CallTrouble {
    Throttled,
    Slow(Duration),
    /// With this error code.
    Failing(String),
}

pub(super) const CALL: Key = Key(
    "call",
    Many(&OneOf(|| AWS_CALLS.to_vec())),
    "the operations, such as CreateFleet. Default: all.",
);
pub(super) const CODE: Key = Key("code", Text, "AWS's error code, such as UnauthorizedOperation.");
pub(super) const SUBNET: Key = Key("subnet", NAMES, "their ids. Default: all in the zones.");
pub(super) const AFTER: Key = Key("after", Period, "how long they still last.");
pub(super) const DEPRECATE: Key = Key("deprecate", Flag, "the earlier images are deprecated too.");

impl AwsEffect {
    pub(super) fn written(&self) -> (&'static str, Value) {
        let list = |names: &[String]| json!(Some(names).filter(|names| !names.is_empty()));
        match self {
            Self::Call { operations, trouble } => {
                let call = list(operations);
                match trouble {
                    CallTrouble::Throttled => ("throttle", json!({"call": call})),
                    CallTrouble::Slow(delay) => {
                        ("slow-call", json!({"call": call, "delay": format_duration(*delay)}))
                    }
                    CallTrouble::Failing(code) => {
                        ("call-error", json!({"call": call, "code": code}))
                    }
                }
            }
            Self::FleetError { code } => ("fleet-error", json!({"code": code})),
            Self::VisibleLate(delay) => ("visible-late", json!({"delay": format_duration(*delay)})),
            Self::SubnetExhausted { subnets } => {
                ("subnet-exhausted", json!({"subnet": list(subnets)}))
            }
            Self::NewImage { deprecates_old } => {
                ("new-image", json!({"deprecate": deprecates_old.then_some(true)}))
            }
            Self::Rebalance => ("rebalance", Value::Null),
            Self::StatusCheck => ("status-check", Value::Null),
            Self::ReservationEnds(after) => {
                ("reservation-ends", json!({"after": format_duration(*after)}))
            }
        }
    }
}

fn on_calls(node: &Node, trouble: CallTrouble) -> Result<AwsEffect> {
    let operations = node.each("call", |call| {
        require(&call.at, "call to AWS named", call.str()?, &AWS_CALLS).and(call.text())
    })?;
    Ok(AwsEffect::Call { operations, trouble })
}

pub(super) fn throttle(node: &Node) -> Result<AwsEffect> {
    on_calls(node, CallTrouble::Throttled)
}

pub(super) fn slow_call(node: &Node) -> Result<AwsEffect> {
    on_calls(node, CallTrouble::Slow(node.need("delay")?.duration()?))
}

pub(super) fn call_error(node: &Node) -> Result<AwsEffect> {
    on_calls(node, CallTrouble::Failing(node.need("code")?.name()?))
}

pub(super) fn fleet_error(node: &Node) -> Result<AwsEffect> {
    Ok(AwsEffect::FleetError { code: node.need("code")?.name()? })
}

pub(super) fn visible_late(node: &Node) -> Result<AwsEffect> {
    node.need("delay")?.duration().map(AwsEffect::VisibleLate)
}

pub(super) fn subnet_exhausted(node: &Node) -> Result<AwsEffect> {
    Ok(AwsEffect::SubnetExhausted { subnets: node.each("subnet", Node::name)? })
}

pub(super) fn new_image(node: &Node) -> Result<AwsEffect> {
    Ok(AwsEffect::NewImage { deprecates_old: node.read("deprecate", Node::flag)?.unwrap_or(false) })
}

pub(super) fn reservation_ends(node: &Node) -> Result<AwsEffect> {
    node.need("after")?.duration().map(AwsEffect::ReservationEnds)
}
