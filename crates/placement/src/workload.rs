//! What a workload's pod asks of a node.

use std::cmp::Reverse;
use std::sync::Arc;

use churnlab_k8s::karpenter::Requirement;
use churnlab_k8s::labels::{HOSTNAME, Labels, ZONE, standard_label};
use churnlab_k8s::{
    HostPort, PortRule, Resources, add_resources, expression_holds, pod_requests, tolerates,
    with_pod_slot,
};
use itertools::Itertools;
use k8s_openapi::api::core::v1::{
    NodeSelector, NodeSelectorTerm, PodAffinityTerm, PodSpec, Taint, Toleration,
    WeightedPodAffinityTerm,
};
use k8s_openapi::apimachinery::pkg::apis::meta::v1::LabelSelector;

use crate::constraint::{Constraint, terms_of};

/// Alternatives multiply as pods are joined. Dropping some can only rule out a node that would have done.
const MOST_TERMS: usize = 32;

#[derive(Debug, Clone)]
pub struct Workload {
    pub name: String,
    pub namespace: String,
    pub labels: Arc<Labels>,
    pub pod: Arc<PodSpec>,
    /// One of the node's `pods` included.
    pub requests: Resources,
    pub replicas: u64,
    pub most_per_node: u64,
    /// The scheduler never puts two of its pods on one node.
    pub is_alone: bool,
    /// Its replicas are spread over zones.
    pub spreads: bool,
    pub priority: i32,
    /// False if it names a scheduler that the lab does not run.
    pub is_scheduled: bool,
    /// One of these must hold, in full.
    pub terms: Vec<Vec<Requirement>>,
    /// Heaviest first.
    pub preferences: Vec<Vec<Requirement>>,
    /// What its volumes ask.
    pub volumes: Vec<Constraint>,
    pub(crate) ports: Vec<HostPort>,
    /// Karpenter takes a `PreferNoSchedule` taint for a hard one until nothing else is left to try.
    shuns_soft_taints: bool,
}

impl Workload {
    /// `pod` has been admitted.
    pub fn new(
        name: String,
        namespace: &str,
        labels: &Labels,
        pod: PodSpec,
        replicas: u64,
    ) -> Self {
        let requests = with_pod_slot(pod_requests(&pod));
        let constraints = pod.topology_spread_constraints.iter().flatten();
        let own = constraints
            .filter(|it| it.label_selector.as_ref().is_some_and(|it| selects(it, labels)));
        let skew = |key| {
            let along = own.clone().filter(|it| standard_label(&it.topology_key) == key);
            along.map(|it| u64::from(it.max_skew.unsigned_abs()).max(1)).min()
        };
        // Karpenter can always make another, empty, node, so none may have more than the skew.
        let ports = HostPort::all_of(&pod);
        let is_alone = !ports.is_empty() || repels_its_like(&pod, labels);
        let most_per_node = if is_alone { Some(1) } else { skew(HOSTNAME) };
        let spreads = skew(ZONE).is_some();
        Self {
            name,
            requests,
            replicas,
            most_per_node: most_per_node.unwrap_or(u64::MAX),
            is_alone,
            spreads,
            priority: pod.priority.unwrap_or(0),
            is_scheduled: ["", "default-scheduler"].contains(&or_empty(&pod.scheduler_name)),
            terms: terms(&pod),
            preferences: preferences(&pod),
            volumes: Vec::new(),
            ports,
            shuns_soft_taints: false,
            namespace: namespace.to_owned(),
            labels: Arc::new(labels.clone()),
            pod: Arc::new(pod),
        }
    }

    /// A pod that asks for nothing, and that no taint keeps out.
    pub fn tolerating_all(name: &str) -> Self {
        let toleration =
            Toleration { operator: Some("Exists".to_owned()), ..Toleration::default() };
        let pod = PodSpec { tolerations: Some(vec![toleration]), ..PodSpec::default() };
        Self::new(name.to_owned(), "", &Labels::new(), pod, 1)
    }

    /// Whether it asks for anything that Karpenter may give up.
    pub fn has_preferences(&self) -> bool {
        let mut spreads = self.pod.topology_spread_constraints.iter().flatten();
        let mut terms = attractions(&self.pod).chain(repulsions(&self.pod));
        !self.preferences.is_empty()
            || spreads.any(|spread| spread.when_unsatisfiable == "ScheduleAnyway")
            || terms.any(|(_, is_soft)| is_soft)
    }

    /// Whether it has a spread, or an affinity to or against pods.
    pub fn minds_other_pods(&self) -> bool {
        topology_keys(&self.pod).next().is_some()
    }

    pub fn tolerates(&self, taint: &Taint) -> bool {
        let mut tolerations = self.pod.tolerations.iter().flatten();
        taint.effect == "PreferNoSchedule" && !self.shuns_soft_taints
            || tolerations.any(|it| tolerates(it, taint))
    }

    /// Whether its selectors allow a node with these labels.
    pub(crate) fn selects_node(&self, labels: &Labels) -> bool {
        crate::constraint::any_holds(&self.terms, labels)
    }

    /// A host port that both want.
    pub(crate) fn shared_port(&self, other: &Self) -> Option<i32> {
        let clash = |(a, b): &(&HostPort, &HostPort)| a.clashes_with(b, PortRule::Karpenter);
        self.ports.iter().cartesian_product(&other.ports).find(clash).map(|(port, _)| port.number)
    }

    /// What the two ask of a node that they share.
    pub fn joined(&self, other: &Self) -> Self {
        let mut both = self.clone();
        add_resources(&mut both.requests, &other.requests);
        if self.terms != other.terms {
            let pairs = self.terms.iter().cartesian_product(&other.terms);
            let merged = pairs.map(|(a, b)| a.iter().chain(b).unique().cloned().collect());
            both.terms = merged.unique().take(MOST_TERMS).collect();
        }
        both.volumes.extend(other.volumes.iter().cloned());
        both.ports.extend(other.ports.iter().cloned());
        both
    }

    /// Gives the forms in which Karpenter tries it, as `preferences.go` of v1.15.2 relaxes a pod.
    ///
    /// It drops the required terms one by one but for the last, then the preferences, and then tolerates soft taints.
    pub fn attempts(&self) -> impl Iterator<Item = Self> {
        let relaxations = self.relaxations(self.preferences.len());
        relaxations.map(|it| self.relaxed(it, self.preferences.get(it.dropped_preferences)))
    }

    /// Gives Karpenter's steps for a pod that has so many preferences to give up.
    pub(crate) fn relaxations(&self, preferences: usize) -> impl Iterator<Item = Relaxation> {
        let step = |term, dropped_preferences, shuns_soft_taints| Relaxation {
            term,
            dropped_preferences,
            shuns_soft_taints,
        };
        self.terms.len().checked_sub(1).into_iter().flat_map(move |last| {
            let by_term = (0..last).map(move |term| step(term, 0, true));
            let by_preference = (0..=preferences).map(move |dropped| step(last, dropped, true));
            by_term.chain(by_preference).chain([step(last, preferences, false)])
        })
    }

    pub(crate) fn relaxed(&self, step: Relaxation, preference: Option<&Vec<Requirement>>) -> Self {
        let term = self.terms[step.term].iter().chain(preference.into_iter().flatten());
        let terms = vec![term.cloned().collect()];
        Self { terms, shuns_soft_taints: step.shuns_soft_taints, ..self.clone() }
    }

    pub(crate) fn required_terms(&self) -> &[NodeSelectorTerm] {
        required_node_affinity(&self.pod).map_or(&[], |selector| &selector.node_selector_terms)
    }

    /// Whether this DaemonSet's pod keeps its room against the other: by preempting it, or by arriving first.
    pub fn prevails_over(&self, other: &Self) -> bool {
        let not_ready = Taint {
            key: "node.kubernetes.io/not-ready".to_owned(),
            effect: "NoSchedule".to_owned(),
            ..Taint::default()
        };
        self.priority > other.priority
            || (self.priority == other.priority && self.tolerates(&not_ready))
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Relaxation {
    /// The position of the one required term that is tried.
    term: usize,
    pub(crate) dropped_preferences: usize,
    shuns_soft_taints: bool,
}

/// To Kubernetes, a field that is absent and one that is empty are the same.
pub fn or_empty(field: &Option<String>) -> &str {
    field.as_deref().unwrap_or_default()
}

fn terms(pod: &PodSpec) -> Vec<Vec<Requirement>> {
    let selector = pod.node_selector.iter().flatten();
    let always: Vec<_> = selector.map(|(key, value)| Requirement::equal(key, value)).collect();
    let Some(affinity) = required_node_affinity(pod) else { return vec![always] };
    terms_of(affinity).into_iter().map(|own| [always.clone(), own].concat()).collect()
}

fn required_node_affinity(pod: &PodSpec) -> Option<&NodeSelector> {
    let affinity = pod.affinity.as_ref()?.node_affinity.as_ref()?;
    affinity.required_during_scheduling_ignored_during_execution.as_ref()
}

fn preferences(pod: &PodSpec) -> Vec<Vec<Requirement>> {
    let preferred = pod.affinity.as_ref().and_then(|affinity| {
        affinity
            .node_affinity
            .as_ref()?
            .preferred_during_scheduling_ignored_during_execution
            .as_ref()
    });
    let mut terms = Vec::from_iter(preferred.into_iter().flatten());
    terms.sort_by_key(|term| Reverse(term.weight));
    let rules = terms.iter().map(|term| term.preference.match_expressions.iter().flatten());
    rules.map(|rules| rules.map(Requirement::from).collect()).collect()
}

pub fn selects(selector: &LabelSelector, labels: &Labels) -> bool {
    selector.match_labels.iter().flatten().all(|(key, value)| labels.get(key) == Some(value))
        && selector.match_expressions.iter().flatten().all(|it| {
            let values = it.values.as_deref().unwrap_or_default();
            expression_holds(&it.operator, values, labels.get(&it.key).map(String::as_str))
        })
}

fn repels_its_like(pod: &PodSpec, labels: &Labels) -> bool {
    let repulsions = pod.affinity.as_ref().and_then(|affinity| {
        let repulsion = affinity.pod_anti_affinity.as_ref()?;
        repulsion.required_during_scheduling_ignored_during_execution.as_ref()
    });
    // With `mismatchLabelKeys`, a pod repels only those of other revisions or tenants.
    let of_its_like = repulsions
        .into_iter()
        .flatten()
        .filter(|it| it.mismatch_label_keys.as_ref().is_none_or(Vec::is_empty));
    let mut repelled = of_its_like.filter_map(|it| it.label_selector.as_ref());
    repelled.any(|selector| selects(selector, labels))
}

/// Each with whether it is only preferred.
pub(crate) fn attractions(pod: &PodSpec) -> impl Iterator<Item = (&PodAffinityTerm, bool)> {
    pod.affinity.iter().flat_map(|it| &it.pod_affinity).flat_map(|it| {
        hard_and_soft(
            &it.required_during_scheduling_ignored_during_execution,
            &it.preferred_during_scheduling_ignored_during_execution,
        )
    })
}

pub(crate) fn repulsions(pod: &PodSpec) -> impl Iterator<Item = (&PodAffinityTerm, bool)> {
    pod.affinity.iter().flat_map(|it| &it.pod_anti_affinity).flat_map(|it| {
        hard_and_soft(
            &it.required_during_scheduling_ignored_during_execution,
            &it.preferred_during_scheduling_ignored_during_execution,
        )
    })
}

fn hard_and_soft<'p>(
    required: &'p Option<Vec<PodAffinityTerm>>,
    preferred: &'p Option<Vec<WeightedPodAffinityTerm>>,
) -> impl Iterator<Item = (&'p PodAffinityTerm, bool)> {
    let soft = preferred.iter().flatten().map(|it| (&it.pod_affinity_term, true));
    required.iter().flatten().map(|term| (term, false)).chain(soft)
}

/// The labels by which the pod's own constraints tell domains apart.
pub(crate) fn topology_keys(pod: &PodSpec) -> impl Iterator<Item = &str> {
    let spreads = pod.topology_spread_constraints.iter().flatten().map(|it| &it.topology_key);
    let terms = attractions(pod).chain(repulsions(pod)).map(|(term, _)| &term.topology_key);
    spreads.chain(terms).map(|key| standard_label(key))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_sidecar_holds_its_host_port_and_a_plain_init_container_does_not() {
        for (policy, held) in [(Some("Always"), Some(9000)), (None, None)] {
            let ports = json!([{"containerPort": 80, "hostPort": 9000}]);
            let init = json!({"name": "init", "restartPolicy": policy, "ports": ports});
            let pod = serde_json::from_value(json!({"initContainers": [init], "containers": []}));
            let workload = Workload::new("web".into(), "", &Labels::new(), pod.unwrap(), 2);
            assert_eq!(workload.shared_port(&workload), held);
        }
    }
}
