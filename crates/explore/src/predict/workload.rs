//! What a workload's pod asks of a node.

use churnlab_scenario::{Quantity, Resources, Taint, pod_requests};
use k8s_openapi::api::core::v1::{NodeSelector, NodeSelectorTerm, PodSpec, Toleration};

use super::requirement::Requirement;

pub(super) struct Workload {
    pub(super) name: String,
    /// One of the node's `pods` included.
    pub(super) requests: Resources,
    pub(super) replicas: u64,
    pub(super) most_per_node: u64,
    pub(super) priority: i32,
    /// False if it names a scheduler that the lab does not run.
    pub(super) is_scheduled: bool,
    /// One of these must hold, in full.
    pub(super) terms: Vec<Vec<Requirement>>,
    tolerations: Vec<Toleration>,
}

impl Workload {
    /// `pod` has been admitted.
    pub(super) fn new(name: String, pod: PodSpec, replicas: u64) -> Self {
        let mut requests = pod_requests(&pod);
        requests.insert("pods".to_owned(), Quantity::from_units(1));
        Self {
            name,
            requests,
            replicas,
            most_per_node: if wants_a_node_alone(&pod) { 1 } else { u64::MAX },
            priority: pod.priority.unwrap_or(0),
            is_scheduled: ["", "default-scheduler"].contains(&or_empty(&pod.scheduler_name)),
            terms: terms(&pod),
            tolerations: pod.tolerations.unwrap_or_default(),
        }
    }

    pub(super) fn tolerates(&self, taint: &Taint) -> bool {
        let matches = |it: &Toleration| {
            ["", &taint.effect].contains(&or_empty(&it.effect))
                && ["", &taint.key].contains(&or_empty(&it.key))
                && (or_empty(&it.operator) == "Exists"
                    || or_empty(&it.value) == or_empty(&taint.value))
        };
        taint.effect == "PreferNoSchedule" || self.tolerations.iter().any(matches)
    }

    /// Whether this DaemonSet's pod keeps its room against the other: by preempting it, or by arriving first.
    pub(super) fn prevails_over(&self, other: &Self) -> bool {
        let not_ready = Taint {
            key: "node.kubernetes.io/not-ready".to_owned(),
            value: None,
            effect: "NoSchedule".to_owned(),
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

fn wants_a_node_alone(pod: &PodSpec) -> bool {
    let repulsions = pod.affinity.as_ref().and_then(|affinity| {
        let repulsion = affinity.pod_anti_affinity.as_ref()?;
        repulsion.required_during_scheduling_ignored_during_execution.as_ref()
    });
    let mut ports = pod.containers.iter().flat_map(|it| it.ports.iter().flatten());
    repulsions.is_some_and(|terms| !terms.is_empty())
        || ports.any(|port| pod.host_network == Some(true) || port.host_port > Some(0))
}
