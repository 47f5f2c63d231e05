//! What a workload's pod asks of a node.

use std::borrow::Cow;
use std::cmp::Reverse;

use churnlab_scenario::karpenter::Requirement;
use churnlab_scenario::labels::{HOSTNAME, ZONE};
use churnlab_scenario::{
    Labels, Quantity, Resources, expression_holds, pod_requests, standard_label, tolerates,
};
use k8s_openapi::api::core::v1::{NodeSelector, NodeSelectorTerm, PodSpec, Taint, Toleration};
use k8s_openapi::apimachinery::pkg::apis::meta::v1::LabelSelector;

#[derive(Clone)]
pub(super) struct Workload {
    pub(super) name: String,
    /// One of the node's `pods` included.
    pub(super) requests: Resources,
    pub(super) replicas: u64,
    pub(super) most_per_node: u64,
    /// Its replicas are spread over zones.
    pub(super) spreads: bool,
    pub(super) priority: i32,
    /// False if it names a scheduler that the lab does not run.
    pub(super) is_scheduled: bool,
    /// One of these must hold, in full.
    pub(super) terms: Vec<Vec<Requirement>>,
    /// Heaviest first.
    pub(super) preferences: Vec<Vec<Requirement>>,
    tolerations: Vec<Toleration>,
}

impl Workload {
    /// `pod` has been admitted.
    pub(super) fn new(name: String, labels: &Labels, pod: PodSpec, replicas: u64) -> Self {
        let mut requests = pod_requests(&pod);
        requests.insert("pods".to_owned(), Quantity::from_units(1));
        let constraints = pod.topology_spread_constraints.iter().flatten();
        let own = constraints
            .filter(|it| it.label_selector.as_ref().is_some_and(|it| selects(it, labels)));
        let skew = |key| {
            let along = own.clone().filter(|it| standard_label(&it.topology_key) == key);
            along.map(|it| u64::from(it.max_skew.unsigned_abs()).max(1)).min()
        };
        // Karpenter can always make another, empty, node, so none may have more than the skew.
        let most_per_node = if wants_a_node_alone(&pod, labels) { Some(1) } else { skew(HOSTNAME) };
        let spreads = skew(ZONE).is_some();
        Self {
            name,
            requests,
            replicas,
            most_per_node: most_per_node.unwrap_or(u64::MAX),
            spreads,
            priority: pod.priority.unwrap_or(0),
            is_scheduled: ["", "default-scheduler"].contains(&or_empty(&pod.scheduler_name)),
            terms: terms(&pod),
            preferences: preferences(&pod),
            tolerations: pod.tolerations.unwrap_or_default(),
        }
    }

    pub(super) fn tolerates(&self, taint: &Taint) -> bool {
        taint.effect == "PreferNoSchedule" || self.tolerations.iter().any(|it| tolerates(it, taint))
    }

    /// The forms in which Karpenter tries it: each preference as a requirement, heaviest first, and then none.
    pub(super) fn attempts(&self) -> impl Iterator<Item = Cow<'_, Self>> {
        let insisting = |preference: &Vec<Requirement>| {
            let mut strict = self.clone();
            strict.terms.iter_mut().for_each(|term| term.extend(preference.iter().cloned()));
            Cow::Owned(strict)
        };
        self.preferences.iter().map(insisting).chain([Cow::Borrowed(self)])
    }

    /// Whether this DaemonSet's pod keeps its room against the other: by preempting it, or by arriving first.
    pub(super) fn prevails_over(&self, other: &Self) -> bool {
        let not_ready = Taint {
            key: "node.kubernetes.io/not-ready".to_owned(),
            effect: "NoSchedule".to_owned(),
            ..Taint::default()
        };
        self.priority > other.priority
            || (self.priority == other.priority && self.tolerates(&not_ready))
    }
}

/// To Kubernetes, a field that is absent and one that is empty are the same.
pub(super) fn or_empty(field: &Option<String>) -> &str {
    field.as_deref().unwrap_or_default()
}

fn terms(pod: &PodSpec) -> Vec<Vec<Requirement>> {
    let selector = pod.node_selector.iter().flatten();
    let always: Vec<_> = selector.map(|(key, value)| Requirement::equal(key, value)).collect();
    let Some(affinity) = required_node_affinity(pod) else { return vec![always] };
    // A term on a node's name matches no new node.
    let suits_new_nodes =
        |term: &&NodeSelectorTerm| term.match_fields.as_ref().is_none_or(Vec::is_empty);
    let rules = |term: &NodeSelectorTerm| {
        let own = term.match_expressions.iter().flatten().map(Requirement::from);
        always.iter().cloned().chain(own).collect()
    };
    affinity.node_selector_terms.iter().filter(suits_new_nodes).map(rules).collect()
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

fn selects(selector: &LabelSelector, labels: &Labels) -> bool {
    selector.match_labels.iter().flatten().all(|(key, value)| labels.get(key) == Some(value))
        && selector.match_expressions.iter().flatten().all(|it| {
            let values = it.values.as_deref().unwrap_or_default();
            expression_holds(&it.operator, values, labels.get(&it.key).map(String::as_str))
        })
}

fn wants_a_node_alone(pod: &PodSpec, labels: &Labels) -> bool {
    let repulsions = pod.affinity.as_ref().and_then(|affinity| {
        let repulsion = affinity.pod_anti_affinity.as_ref()?;
        repulsion.required_during_scheduling_ignored_during_execution.as_ref()
    });
    let mut ports = pod.containers.iter().flat_map(|it| it.ports.iter().flatten());
    // With `mismatchLabelKeys`, a pod repels only those of other revisions or tenants.
    let of_its_like = repulsions
        .into_iter()
        .flatten()
        .filter(|it| it.mismatch_label_keys.as_ref().is_none_or(Vec::is_empty));
    let mut repelled = of_its_like.filter_map(|it| it.label_selector.as_ref());
    repelled.any(|selector| selects(selector, labels))
        || ports.any(|port| pod.host_network == Some(true) || port.host_port > Some(0))
}
