//! The types of fault: what each is, how it is written, and how it is read.

use std::time::Duration;

use churnlab_documents::shape::Shape::{Duration as Period, Either, Flag, Text, Word as OneOf};
use churnlab_documents::shape::{Key, NAMES, SCALARS};
use churnlab_documents::tree::{Node, require};
use churnlab_documents::word::Word;
use churnlab_documents::{Result, vocabulary};
use churnlab_k8s::{Resources, format_duration};
use serde_json::{Value, json};

use super::aws::{self, AwsEffect};
use crate::Taint;
use crate::taint::{self, A_TAINT};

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
    /// The Node gets a condition other than Ready, as from an agent that watches its health.
    NodeCondition {
        condition: String,
        is_true: bool,
        reason: String,
    },
    /// The node classes of the pools in scope stop being Ready.
    NodeClassNotReady,
    Aws(AwsEffect),
    /// Karpenter's watches of these kinds deliver nothing until the fault is over.
    StaleView {
        kinds: Vec<String>,
    },
    /// Karpenter's writes to these kinds fail. With `takes_effect`, only after they have been made.
    WriteError {
        kinds: Vec<String>,
        takes_effect: bool,
    },
    /// This happens after a write of Karpenter's to one of these kinds is made, and before it hears so.
    AfterWrite {
        kinds: Vec<String>,
        mishap: Mishap,
    },
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Mishap {
    Crash,
    /// The written object is deleted.
    Deletion,
    Delay(Duration),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Hiding {
    pub period: Duration,
    /// Hide every offering in the fault's scope, not just the one that failed.
    pub whole_scope: bool,
}

pub struct FaultType {
    pub name: &'static str,
    pub meaning: &'static str,
    pub timing: Timing,
    /// Its own, beside those that all faults have.
    pub keys: &'static [Key],
    /// Those of all faults that make no sense for it.
    pub without: &'static [&'static str],
    pub read: Read,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Timing {
    /// It waits for its opportunity.
    Armed,
    /// It strikes what exists at that moment, so it can only be a step.
    AtOnce,
}

const DELAY: Key = Key("delay", Period, "how much longer it takes.");
/// Only CreateFleet has a pool and a capacity type, and no call has one flavor or zone.
const NOT_OF_A_CALL: &[&str] = &["flavor", "zone"];
const NOT_OF_A_WRITE: &[&str] = &["pool", "flavor", "zone", "capacityType"];
const KIND: Key = Key(
    "kind",
    NAMES,
    "the kinds, such as NodeClaim. For a fault of writes, the default is all but Events.",
);
vocabulary!(Unreadiness, "status", { "False" => False, "Unknown" => Unknown });

#[rustfmt::skip]
pub const FAULT_TYPES: &[FaultType] = &[
    armed("launch-error", "A launch fails with a plain error.", |_, _| Ok(Effect::LaunchError)),
    armed("insufficient-capacity", "A launch finds no capacity.", shortage).with(&[
        Key("hide", Period, "hide the failed offering for this long."),
        Key("hideAll", Flag, "hide every offering in scope."),
    ]),
    armed("quota", "Launches fail past a total.", quota).with(&[Key("limit", SCALARS, "the most true capacity in scope.")]),
    armed("slow-launch", "A launch takes longer.", |it, _| it.need("delay")?.duration().map(Effect::SlowLaunch)).with(&[DELAY]),
    armed("slow-delete", "A deletion takes longer.", |it, _| it.need("delay")?.duration().map(Effect::SlowDelete)).with(&[DELAY]),
    armed("catalog-error", "Listing a pool's flavors fails.", |_, _| Ok(Effect::CatalogError)).without(&["flavor", "zone", "capacityType"]),
    armed("omit-labels", "Labels are left off the claim.", omission).with(&[Key("labels", NAMES, "the keys left off the claim.")]),
    armed("never-joins", "No Node appears.", |_, _| Ok(Effect::NeverJoins)),
    armed("taint", "The Node joins with a taint.", tainting).with(&[
        Key("taint", A_TAINT, "what the Node joins with."),
        Key("lifts", Period, "when it goes. Default: never."),
    ]),
    armed("late-resource", "An extended resource shows late.", late_resource).with(&[
        Key("resource", Text, "the extended resource."),
        Key("appears", Period, "when it shows. Default: never."),
    ]),
    at_once("drift", "Instances are reported as drifted.", |_, _| Ok(Effect::Drift)).without(&["for"]),
    at_once("interrupt", "The cloud takes instances back.", interruption).without(&["for"])
        .with(&[Key("notice", Period, "the warning given. Default: 2m.")]),
    at_once("vanish", "Instances disappear.", |_, _| Ok(Effect::Vanish)).without(&["for"]),
    at_once("not-ready", "Nodes turn NotReady, until `for` is over.", outage).with(&[
        Key("status", Either(&[Flag, OneOf(Unreadiness::words)]), "False (default), or Unknown for a kubelet that stops reporting."),
    ]),
    at_once("node-condition", "Nodes get a condition, which turns to its opposite when `for` is over.", node_condition).with(&[
        Key("condition", Text, "its type, such as StorageReady."),
        Key("status", Flag, "Default: false for a type that ends in Ready, and otherwise true."),
        Key("reason", Text, "what a repair policy may match. Default: InjectedFault."),
    ]),
    at_once("node-class-not-ready", "The node classes of the pools in scope stop being Ready, until `for` is over.", |_, _| Ok(Effect::NodeClassNotReady))
        .without(&["flavor", "zone", "capacityType", "count", "probability"]),
    armed("stale-view", "Karpenter sees no change to some kinds, until `for` is over.", stale_view).with(&[KIND])
        .without(&["pool", "flavor", "zone", "capacityType", "count", "probability"]),
    armed("write-error", "Karpenter's writes to the API server fail.", write_error)
        .with(&[KIND, Key("applied", Flag, "the write is made, and only its reply is lost.")])
        .without(NOT_OF_A_WRITE),
    armed("crash-on-write", "Karpenter is killed once a write of its is made, and started again.", |it, targets| after_write(it, targets, Mishap::Crash))
        .with(&[KIND]).without(NOT_OF_A_WRITE),
    armed("delete-on-write", "An object is deleted once Karpenter has written it.", |it, targets| after_write(it, targets, Mishap::Deletion))
        .with(&[KIND]).without(NOT_OF_A_WRITE),
    armed("slow-write", "A write of Karpenter's is made, and its reply comes late.", |it, targets| after_write(it, targets, Mishap::Delay(it.need("delay")?.duration()?)))
        .with(&[KIND, DELAY]).without(NOT_OF_A_WRITE),
    armed("throttle", "Calls to AWS are throttled.", |it, _| aws::throttle(it).map(Effect::Aws)).with(&[aws::CALL]).without(NOT_OF_A_CALL),
    armed("slow-call", "Calls to AWS take longer.", |it, _| aws::slow_call(it).map(Effect::Aws)).with(&[aws::CALL, DELAY]).without(NOT_OF_A_CALL),
    armed("call-error", "Calls to AWS fail.", |it, _| aws::call_error(it).map(Effect::Aws)).with(&[aws::CALL, aws::CODE]).without(NOT_OF_A_CALL),
    armed("fleet-error", "CreateFleet reports an error for an override.", |it, _| aws::fleet_error(it).map(Effect::Aws)).with(&[aws::CODE]),
    armed("visible-late", "EC2 does not know a new instance at first.", |it, _| aws::visible_late(it).map(Effect::Aws)).with(&[DELAY]),
    armed("subnet-exhausted", "Subnets have no free address.", |it, _| aws::subnet_exhausted(it).map(Effect::Aws)).with(&[aws::SUBNET])
        .without(&["pool", "flavor", "capacityType", "count", "probability"]),
    at_once("new-image", "AWS publishes a new image for every selector that is not pinned.", |it, _| aws::new_image(it).map(Effect::Aws)).with(&[aws::DEPRECATE])
        .without(&["pool", "flavor", "zone", "capacityType", "count", "for", "probability"]),
    at_once("rebalance", "EC2 recommends that spot instances be replaced.", |_, _| Ok(Effect::Aws(AwsEffect::Rebalance))).without(&["capacityType", "for"]),
    at_once("status-check", "Instances fail EC2's status check, until `for` is over.", |_, _| Ok(Effect::Aws(AwsEffect::StatusCheck))),
    at_once("reservation-ends", "Reservations get an end date.", |it, _| aws::reservation_ends(it).map(Effect::Aws)).with(&[aws::AFTER])
        .without(&["pool", "capacityType", "count", "for", "probability"]),
];

impl Effect {
    /// EC2 gives this notice.
    pub const INTERRUPTION: Self = Self::Interrupt { notice: Duration::from_mins(2) };

    /// Whether it strikes between Karpenter and the API server.
    pub fn is_of_the_api(&self) -> bool {
        matches!(self, Self::StaleView { .. } | Self::WriteError { .. } | Self::AfterWrite { .. })
    }

    /// The word for it in a scenario.
    pub fn name(&self) -> &'static str {
        self.written().0
    }

    /// Its type and its own keys, of which any may be null.
    pub fn written(&self) -> (&'static str, Value) {
        let time = |duration: &Duration| format_duration(*duration);
        match self {
            Self::LaunchError => ("launch-error", Value::Null),
            Self::InsufficientCapacity { hide } => (
                "insufficient-capacity",
                json!(hide.map(|it| json!({"hide": time(&it.period), "hideAll": it.whole_scope}))),
            ),
            Self::Quota(limit) => ("quota", json!({"limit": limit})),
            Self::SlowLaunch(delay) => ("slow-launch", json!({"delay": time(delay)})),
            Self::SlowDelete(delay) => ("slow-delete", json!({"delay": time(delay)})),
            Self::CatalogError => ("catalog-error", Value::Null),
            Self::OmitLabels(keys) => ("omit-labels", json!({"labels": keys})),
            Self::NeverJoins => ("never-joins", Value::Null),
            Self::Taint { taint, lifts_after } => {
                ("taint", json!({"taint": taint, "lifts": lifts_after.as_ref().map(time)}))
            }
            Self::LateResource { name, appears_after } => (
                "late-resource",
                json!({"resource": name, "appears": appears_after.as_ref().map(time)}),
            ),
            Self::Drift => ("drift", Value::Null),
            Self::Interrupt { notice } => ("interrupt", json!({"notice": time(notice)})),
            Self::Vanish => ("vanish", Value::Null),
            Self::NotReady => ("not-ready", Value::Null),
            Self::Unreachable => ("not-ready", json!({"status": "Unknown"})),
            Self::NodeCondition { condition, is_true, reason } => (
                "node-condition",
                json!({"condition": condition, "status": is_true, "reason": reason}),
            ),
            Self::NodeClassNotReady => ("node-class-not-ready", Value::Null),
            Self::Aws(effect) => effect.written(),
            Self::StaleView { kinds } => ("stale-view", json!({"kind": kinds})),
            Self::WriteError { kinds, takes_effect } => {
                let kinds = Some(kinds).filter(|kinds| !kinds.is_empty());
                ("write-error", json!({"kind": kinds, "applied": takes_effect.then_some(true)}))
            }
            Self::AfterWrite { kinds, mishap } => {
                let kinds = Some(kinds).filter(|kinds| !kinds.is_empty());
                match mishap {
                    Mishap::Crash => ("crash-on-write", json!({"kind": kinds})),
                    Mishap::Deletion => ("delete-on-write", json!({"kind": kinds})),
                    Mishap::Delay(delay) => {
                        ("slow-write", json!({"kind": kinds, "delay": time(delay)}))
                    }
                }
            }
        }
    }
}

/// What a fault can name in one cloud.
pub struct FaultTargets<'a> {
    pub(crate) extended_resources: Vec<&'a String>,
    pub(crate) kinds: Vec<&'static str>,
}

type Read = fn(&Node, &FaultTargets<'_>) -> Result<Effect>;

const fn armed(name: &'static str, meaning: &'static str, read: Read) -> FaultType {
    FaultType { name, meaning, timing: Timing::Armed, keys: &[], without: &[], read }
}

const fn at_once(name: &'static str, meaning: &'static str, read: Read) -> FaultType {
    FaultType { timing: Timing::AtOnce, ..armed(name, meaning, read) }
}

impl FaultType {
    const fn with(self, keys: &'static [Key]) -> Self {
        Self { keys, ..self }
    }

    const fn without(self, without: &'static [&'static str]) -> Self {
        Self { without, ..self }
    }
}

fn shortage(node: &Node, _: &FaultTargets<'_>) -> Result<Effect> {
    let whole_scope = node.read("hideAll", Node::flag)?.unwrap_or(false);
    if whole_scope {
        node.need("hide")?;
    }
    let hide = node.read("hide", Node::duration)?.map(|period| Hiding { period, whole_scope });
    Ok(Effect::InsufficientCapacity { hide })
}

fn quota(node: &Node, _: &FaultTargets<'_>) -> Result<Effect> {
    match node.need("limit")?.resources()? {
        limit if limit.is_empty() => Err(node.error("`limit` names no resource")),
        limit => Ok(Effect::Quota(limit)),
    }
}

fn omission(node: &Node, _: &FaultTargets<'_>) -> Result<Effect> {
    match node.each("labels", Node::text)? {
        keys if keys.is_empty() => Err(node.error("`labels` names no label")),
        keys => Ok(Effect::OmitLabels(keys)),
    }
}

fn tainting(node: &Node, _: &FaultTargets<'_>) -> Result<Effect> {
    let taint = taint::read(node.need("taint")?)?;
    Ok(Effect::Taint { taint, lifts_after: node.read("lifts", Node::duration)? })
}

fn late_resource(node: &Node, targets: &FaultTargets<'_>) -> Result<Effect> {
    let resource = node.need("resource")?;
    require(
        &resource.at,
        "flavor with the extended resource",
        resource.str()?,
        &targets.extended_resources,
    )?;
    let appears_after = node.read("appears", Node::duration)?;
    Ok(Effect::LateResource { name: resource.text()?, appears_after })
}

fn interruption(node: &Node, _: &FaultTargets<'_>) -> Result<Effect> {
    let notice = node.read("notice", Node::duration)?.unwrap_or(Duration::from_secs(120));
    Ok(Effect::Interrupt { notice })
}

fn kinds(node: &Node, targets: &FaultTargets<'_>) -> Result<Vec<String>> {
    node.each("kind", |kind| {
        require(&kind.at, "kind", kind.str()?, &targets.kinds).and(kind.text())
    })
}

fn stale_view(node: &Node, targets: &FaultTargets<'_>) -> Result<Effect> {
    node.need("for")?;
    match kinds(node, targets)? {
        kinds if kinds.is_empty() => Err(node.error("`kind` names no kind")),
        kinds => Ok(Effect::StaleView { kinds }),
    }
}

fn write_error(node: &Node, targets: &FaultTargets<'_>) -> Result<Effect> {
    let takes_effect = node.read("applied", Node::flag)?.unwrap_or(false);
    Ok(Effect::WriteError { kinds: kinds(node, targets)?, takes_effect })
}

fn after_write(node: &Node, targets: &FaultTargets<'_>, mishap: Mishap) -> Result<Effect> {
    Ok(Effect::AfterWrite { kinds: kinds(node, targets)?, mishap })
}

fn outage(node: &Node, _: &FaultTargets<'_>) -> Result<Effect> {
    match node.get("status").filter(|status| status.flag().ok() != Some(false)) {
        Some(status) => status.word::<Unreadiness>().map(|_| Effect::Unreachable),
        None => Ok(Effect::NotReady),
    }
}

fn node_condition(node: &Node, _: &FaultTargets<'_>) -> Result<Effect> {
    let written = node.need("condition")?;
    let condition = written.name()?;
    if condition == "Ready" {
        return Err(written
            .error("Ready is the kubelet's own condition")
            .help("use `type: not-ready`"));
    }
    let is_true = node.read("status", Node::flag)?.unwrap_or(!condition.ends_with("Ready"));
    let reason = node.read("reason", Node::name)?.unwrap_or_else(|| "InjectedFault".to_owned());
    Ok(Effect::NodeCondition { condition, is_true, reason })
}
