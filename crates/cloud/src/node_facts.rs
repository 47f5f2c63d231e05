//! What the kubelet and the storage driver need to know of a Node.

use churnlab_k8s::labels::{Labels, ZONE};
use churnlab_k8s::{Quantity, Resources, amount, matches_terms, resources_from_api};
use k8s_openapi::api::core::v1::{Node, NodeSelectorTerm, Taint};

#[derive(Debug, Clone, Default)]
pub(crate) struct NodeFacts {
    pub(crate) name: String,
    pub(crate) labels: Labels,
    pub(crate) taints: Vec<Taint>,
    pub(crate) allocatable: Resources,
}

impl NodeFacts {
    pub(crate) fn zone(&self) -> Option<&String> {
        self.labels.get(ZONE)
    }

    /// Whether it matches one of the terms.
    pub(crate) fn satisfies(&self, terms: &[NodeSelectorTerm]) -> bool {
        matches_terms(terms, &self.name, &self.labels)
    }

    pub(crate) fn of(node: &Node) -> Self {
        let status = node.status.as_ref();
        let mut allocatable =
            resources_from_api(status.and_then(|status| status.allocatable.as_ref()));
        // The starting layout tells the scheduler that a Node holds no pod, which its kubelet knows better.
        if let Some(pods) = allocatable.get_mut("pods").filter(|pods| **pods == Quantity::ZERO) {
            *pods = amount(
                &resources_from_api(status.and_then(|status| status.capacity.as_ref())),
                "pods",
            );
        }
        Self {
            name: node.metadata.name.clone().unwrap_or_default(),
            labels: node.metadata.labels.clone().unwrap_or_default(),
            taints: node.spec.as_ref().and_then(|spec| spec.taints.clone()).unwrap_or_default(),
            allocatable,
        }
    }
}
