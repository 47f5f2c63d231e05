//! Karpenter promises that annotations, PodDisruptionBudgets and a pool's policy keep it from a node.

use std::fmt::{self, Display, Formatter};
use std::time::Duration;

use churnlab_journal::history::{Claim, Pod};
use churnlab_k8s::karpenter::{DO_NOT_DISRUPT, Disruption};
use churnlab_placement::selects;
use churnlab_plan::{Cause, FindingKind};
use itertools::Itertools;
use k8s_openapi::api::policy::v1::PodDisruptionBudget;

use crate::budgets::DisruptionReason;
use crate::decision::Decision;
use crate::phrases::{claim_objects, time};
use crate::rule::{Inquiry, Rule};
use crate::snapshot::ClusterSnapshot;

#[derive(Debug, Clone, PartialEq)]
pub enum ProtectionIgnored {
    Disrupted(Disrupted),
    Evicted(Evicted),
}

/// Karpenter chose a node that it should have left alone.
#[derive(Debug, Clone, PartialEq)]
pub struct Disrupted {
    pub claim: String,
    pub reason: DisruptionReason,
    pub at: Duration,
    pub protection: Protection,
}

/// A pod with `do-not-disrupt` was evicted, with no grace period to allow that.
#[derive(Debug, Clone, PartialEq)]
pub struct Evicted {
    pub pod: String,
    pub claim: String,
    pub at: Duration,
}

/// What should have kept Karpenter from choosing a node.
#[derive(Debug, Clone, PartialEq)]
pub enum Protection {
    NodeAnnotation,
    PodAnnotation {
        pod: String,
    },
    DisruptionBudget {
        name: String,
        pod: String,
    },
    /// The pool lets only empty nodes be consolidated.
    WhenEmpty {
        pod: String,
    },
    /// `wait` is None if the pool says `Never`.
    ConsolidateAfter {
        wait: Option<Duration>,
    },
}

impl Rule for ProtectionIgnored {
    fn kind(&self) -> FindingKind {
        FindingKind::ProtectionIgnored
    }

    fn find(inquiry: &Inquiry) -> Vec<Self> {
        let Some(snapshot) = inquiry.snapshot else { return Vec::new() };
        let overruled = inquiry
            .decisions
            .iter()
            // Repair heeds only `do-not-repair`, and bounds the drain instead.
            .filter(|decision| decision.reason != DisruptionReason::Unhealthy)
            .filter_map(|decision| Some((decision, protection(snapshot, decision)?)));
        let broken = overruled.map(|(decision, protection)| Disrupted {
            claim: decision.claim.state.name.clone(),
            reason: decision.reason,
            at: decision.time(snapshot.history),
            protection,
        });
        let evicted = inquiry.history.pods.values().find_map(|pod| wrongly_evicted(snapshot, pod));
        let all = broken.map(Self::Disrupted).chain(evicted.map(Self::Evicted));
        // The first with each cause speaks for the others.
        all.unique_by(Self::cause).collect()
    }

    fn objects(&self) -> Vec<String> {
        match self {
            Self::Disrupted(Disrupted { claim, .. }) => claim_objects([claim]),
            Self::Evicted(Evicted { pod, claim, .. }) => {
                [vec![pod.clone()], claim_objects([claim])].concat()
            }
        }
    }

    fn cause(&self) -> Option<Cause> {
        Some(match self {
            // Karpenter overlooked the pod itself, so it does not matter what protected that.
            Self::Disrupted(Disrupted {
                reason: DisruptionReason::Empty,
                protection:
                    Protection::PodAnnotation { .. }
                    | Protection::DisruptionBudget { .. }
                    | Protection::WhenEmpty { .. },
                ..
            }) => Cause::TakenForEmpty,
            Self::Disrupted(Disrupted { protection, .. }) => match protection {
                Protection::NodeAnnotation => Cause::NodeAnnotation,
                Protection::PodAnnotation { .. } => Cause::PodAnnotation,
                Protection::DisruptionBudget { .. } => Cause::DisruptionBudget,
                Protection::WhenEmpty { .. } => Cause::WhenEmpty,
                Protection::ConsolidateAfter { .. } => Cause::ConsolidateAfter,
            },
            Self::Evicted(_) => Cause::PodEvicted,
        })
    }
}

fn protection(snapshot: &ClusterSnapshot, decision: &Decision) -> Option<Protection> {
    let (history, claim, began) =
        (snapshot.history, decision.claim, *decision.deliberation().start());
    let name = claim.state.node.as_ref()?;
    if history.nodes.get(name)?.protected_since.is_some_and(|since| since < began) {
        return Some(Protection::NodeAnnotation);
    }
    let ever = snapshot
        .by_node
        .get(name.as_str())
        .into_iter()
        .flatten()
        .copied()
        .filter(|pod| pod.is_workload());
    let is_there = |pod: &&Pod| {
        pod.bound.max(Some(pod.shaped)) < Some(began)
            && pod.leaving().is_none_or(|left| left > decision.at)
    };
    let pods: Vec<_> = ever.clone().filter(is_there).collect();
    let is_drift = decision.reason == DisruptionReason::Drifted;
    // With a deadline for the drain, Karpenter replaces a drifted node whatever holds its pods.
    if is_drift && has_grace_period(snapshot, claim) {
        return None;
    }
    if let Some(pod) = pods.iter().find(|pod| is_annotated(snapshot, pod)) {
        return Some(Protection::PodAnnotation { pod: pod.object() });
    }
    let mut movable = pods.iter().filter(|pod| !snapshot.is_never_evicted(pod));
    if let Some(budget) = movable.clone().find_map(|pod| closed_budget(snapshot, decision, pod)) {
        return Some(budget);
    }
    let rules = decision.rules(history);
    if is_drift || rules.is_empty() {
        return None;
    }
    let is_only_when_empty = rules.iter().all(|form| form.consolidation_policy == "WhenEmpty");
    if let Some(pod) = movable.next().filter(|_| is_only_when_empty) {
        return Some(Protection::WhenEmpty { pod: pod.object() });
    }
    let Some(wait) = rules.iter().filter_map(Disruption::wait).min() else {
        return Some(Protection::ConsolidateAfter { wait: None });
    };
    // Karpenter notes a node's pod events only every ten seconds, which the deliberation more than covers.
    let last_bound = ever
        .filter_map(|pod| pod.bound)
        .filter(|bound| (history.zero..began).contains(bound))
        .max()?;
    let waited = Duration::from_millis(decision.at - last_bound + (decision.at - began));
    (waited < wait).then_some(Protection::ConsolidateAfter { wait: Some(wait) })
}

fn has_grace_period(snapshot: &ClusterSnapshot, claim: &Claim) -> bool {
    snapshot.claim_spec(claim).spec.termination_grace_period().is_some()
}

fn is_annotated(snapshot: &ClusterSnapshot, pod: &Pod) -> bool {
    let shape = pod.state.shape.and_then(|id| snapshot.history.specs.shapes.get(&id));
    shape.is_some_and(|shape| shape["metadata"]["annotations"][DO_NOT_DISRUPT] == "true")
}

/// Finds a PodDisruptionBudget that allowed no eviction of the pod throughout the deliberation.
fn closed_budget(snapshot: &ClusterSnapshot, decision: &Decision, pod: &Pod) -> Option<Protection> {
    let (specs, workload) = (&snapshot.history.specs, snapshot.workload(pod));
    let is_closed = |budget: &Option<PodDisruptionBudget>| {
        let Some(PodDisruptionBudget { spec: Some(spec), status: Some(status), .. }) = budget
        else {
            return false;
        };
        spec.selector.as_ref().is_some_and(|selector| selects(selector, &workload.labels))
            && spec.unhealthy_pod_eviction_policy.as_deref() != Some("AlwaysAllow")
            && status.disruptions_allowed == 0
    };
    let name = specs.names_ever("PodDisruptionBudget", &workload.namespace).find(|name| {
        specs
            .forms("PodDisruptionBudget", &workload.namespace, name, decision.deliberation())
            .iter()
            .all(is_closed)
    })?;
    Some(Protection::DisruptionBudget { name: name.to_owned(), pod: pod.object() })
}

fn wrongly_evicted(snapshot: &ClusterSnapshot, pod: &Pod) -> Option<Evicted> {
    let (history, at) = (snapshot.history, pod.evicted?);
    let is_by_the_api = pod.state.disruption.as_deref() == Some("EvictionByEvictionAPI");
    let was_running = pod.finished.is_none_or(|finished| finished >= at);
    if !is_by_the_api || !was_running || pod.shaped != pod.created || !is_annotated(snapshot, pod) {
        return None;
    }
    let claim = history
        .claim_of(history.machine_under(pod)?)
        .filter(|claim| !has_grace_period(snapshot, claim))?;
    let at = Duration::from_millis(at.saturating_sub(history.zero));
    Some(Evicted { pod: pod.object(), claim: claim.state.name.clone(), at })
}

impl Display for ProtectionIgnored {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::Disrupted(disrupted) => disrupted.fmt(f),
            Self::Evicted(evicted) => evicted.fmt(f),
        }
    }
}

impl Display for Disrupted {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let Self { claim, reason, at, protection } = self;
        let reason = reason.name();
        write!(
            f,
            "At {}, Karpenter disrupted NodeClaim/{claim} as {reason}, though {protection}.",
            time(at)
        )
    }
}

impl Display for Evicted {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let Self { pod, claim, at } = self;
        write!(
            f,
            "At {}, {pod} was evicted from NodeClaim/{claim}, though it has `do-not-disrupt` and the claim has no terminationGracePeriod.",
            time(at)
        )
    }
}

/// A protection reads as the clause that follows "though".
impl Display for Protection {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::NodeAnnotation => write!(f, "its Node has `do-not-disrupt`"),
            Self::PodAnnotation { pod } => write!(f, "{pod} on it has `do-not-disrupt`"),
            Self::DisruptionBudget { name, pod } => {
                write!(f, "PodDisruptionBudget/{name} allowed no eviction of {pod}")
            }
            Self::WhenEmpty { pod } => write!(f, "its pool says `WhenEmpty` and {pod} was on it"),
            Self::ConsolidateAfter { wait: None } => {
                write!(f, "its pool says `consolidateAfter: Never`")
            }
            Self::ConsolidateAfter { wait: Some(wait) } => {
                write!(
                    f,
                    "it had got a pod less than its pool's `consolidateAfter` of {} before",
                    time(wait)
                )
            }
        }
    }
}
