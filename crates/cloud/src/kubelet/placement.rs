//! The kubelet's checks that are not about room: operating system, node affinity, host ports and NoExecute taints.

use churnlab_k8s::labels::{Labels, OS};
use churnlab_k8s::{HostPort, PortRule, tolerates};
use k8s_openapi::api::core::v1::{NodeSelectorTerm, Pod, Toleration};

use crate::node_facts::NodeFacts;

#[derive(Debug, Default)]
pub(super) struct Placement {
    os_label: Option<String>,
    os_field: Option<String>,
    selector: Labels,
    /// One of them must match.
    terms: Option<Vec<NodeSelectorTerm>>,
    ports: Vec<HostPort>,
    tolerations: Vec<Toleration>,
}

#[derive(Debug, PartialEq, Eq)]
pub(super) struct Rejection {
    pub(super) reason: String,
    pub(super) message: String,
}

impl Placement {
    pub(super) fn of(pod: &Pod) -> Self {
        let Some(spec) = &pod.spec else { return Self::default() };
        let affinity = spec.affinity.as_ref().and_then(|it| it.node_affinity.as_ref());
        let required =
            affinity.and_then(|it| it.required_during_scheduling_ignored_during_execution.as_ref());
        Self {
            os_label: pod.metadata.labels.as_ref().and_then(|labels| labels.get(OS)).cloned(),
            os_field: spec.os.as_ref().map(|os| os.name.clone()),
            selector: spec.node_selector.clone().unwrap_or_default(),
            terms: required.map(|selector| selector.node_selector_terms.clone()),
            ports: HostPort::all_of(spec),
            tolerations: spec.tolerations.clone().unwrap_or_default(),
        }
    }

    pub(super) fn check_os(&self, node: &NodeFacts) -> Result<(), Rejection> {
        let os = node.labels.get(OS).map_or("linux", String::as_str);
        let (reason, what) = if self.os_label.as_ref().is_some_and(|wanted| wanted != os) {
            (
                "PodOSSelectorNodeLabelDoesNotMatch",
                "`kubernetes.io/os` label doesn't match node label",
            )
        } else if self.os_field.as_ref().is_some_and(|wanted| wanted != os) {
            ("PodOSNotSupported", "OS field doesn't match node OS")
        } else {
            return Ok(());
        };
        Err(Rejection {
            reason: reason.to_owned(),
            message: format!("Failed to admit pod as the {what}"),
        })
    }

    pub(super) fn check<'a>(
        &self,
        node: &NodeFacts,
        others: impl Iterator<Item = &'a Self>,
    ) -> Result<(), Rejection> {
        let mut taken = others.flat_map(|other| &other.ports);
        let is_wanted =
            |taken| self.ports.iter().any(|port| port.clashes_with(taken, PortRule::Kubernetes));
        let mut evicting = node.taints.iter().filter(|taint| taint.effect == "NoExecute");
        let (predicate, problem) = if !self.selects(node) {
            ("NodeAffinity", "didn't match Pod's node affinity/selector")
        } else if taken.any(is_wanted) {
            ("NodePorts", "didn't have free ports for the requested pod ports")
        } else if evicting.any(|taint| !self.tolerations.iter().any(|it| tolerates(it, taint))) {
            ("TaintToleration", "had taints that the pod didn't tolerate")
        } else {
            return Ok(());
        };
        let message = format!("Predicate {predicate} failed: node(s) {problem}");
        Err(Rejection { reason: predicate.to_owned(), message })
    }

    fn selects(&self, node: &NodeFacts) -> bool {
        self.selector.iter().all(|(key, value)| node.labels.get(key) == Some(value))
            && self.terms.as_ref().is_none_or(|terms| node.satisfies(terms))
    }
}
