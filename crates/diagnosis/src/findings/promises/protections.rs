//! Annotations, PodDisruptionBudgets and a pool's policy keep Karpenter from a node.

use std::time::Duration;

use churnlab_journal::history::{Claim, Pod};
use churnlab_placement::selects;
use churnlab_scenario::karpenter::{DO_NOT_DISRUPT, Disruption};
use itertools::Itertools;
use k8s_openapi::api::policy::v1::PodDisruptionBudget;

use super::decision::Decision;
use crate::diagnosis::{BrokenPromise, Protection};
use crate::snapshot::ClusterSnapshot;

/// The first of each way.
pub(super) fn ignored(snapshot: &ClusterSnapshot, decisions: &[Decision]) -> Vec<BrokenPromise> {
    let overruled =
        decisions.iter().filter_map(|decision| Some((decision, protection(snapshot, decision)?)));
    let overruled = overruled.unique_by(|(_, protection)| std::mem::discriminant(protection));
    let broken = overruled.map(|(decision, protection)| BrokenPromise::ProtectionIgnored {
        claim: decision.claim.state.name.clone(),
        reason: decision.reason.to_owned(),
        at: decision.time(snapshot.history),
        protection,
    });
    broken
        .chain(snapshot.history.pods.values().find_map(|pod| wrongly_evicted(snapshot, pod)))
        .collect()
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
    let pods = Vec::from_iter(ever.clone().filter(is_there));
    let is_drift = decision.reason == "drifted";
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
    let is_only_when_empty = rules.iter().all(|it| it.consolidation_policy == "WhenEmpty");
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
    shape.is_some_and(|it| it["metadata"]["annotations"][DO_NOT_DISRUPT] == "true")
}

/// One that allowed no eviction of the pod throughout the deliberation.
fn closed_budget(snapshot: &ClusterSnapshot, decision: &Decision, pod: &Pod) -> Option<Protection> {
    let (specs, workload) = (&snapshot.history.specs, snapshot.workload(pod));
    let is_closed = |budget: &Option<PodDisruptionBudget>| {
        let Some(PodDisruptionBudget { spec: Some(spec), status: Some(status), .. }) = budget
        else {
            return false;
        };
        spec.selector.as_ref().is_some_and(|it| selects(it, &workload.labels))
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

fn wrongly_evicted(snapshot: &ClusterSnapshot, pod: &Pod) -> Option<BrokenPromise> {
    let (history, at) = (snapshot.history, pod.evicted?);
    let is_by_the_api = pod.state.disruption.as_deref() == Some("EvictionByEvictionAPI");
    let was_running = pod.finished.is_none_or(|finished| finished >= at);
    if !is_by_the_api || !was_running || pod.shaped != pod.created || !is_annotated(snapshot, pod) {
        return None;
    }
    let claim = history
        .claim_of(history.machine_under(pod)?)
        .filter(|it| !has_grace_period(snapshot, it))?;
    let at = Duration::from_millis(at.saturating_sub(history.zero));
    Some(BrokenPromise::ProtectedPodEvicted {
        pod: pod.object(),
        claim: claim.state.name.clone(),
        at,
    })
}
