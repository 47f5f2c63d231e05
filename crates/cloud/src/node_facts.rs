//! What the kubelet and the storage driver need to know of a Node.

use churnlab_scenario::labels::ZONE;
use churnlab_scenario::{
    Labels, Quantity, Resources, amount, expression_holds, resources_from_api,
};
use k8s_openapi::api::core::v1::{Node, NodeSelectorRequirement, NodeSelectorTerm, Taint};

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
        terms.iter().any(|term| term_matches(term, self))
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

/// An empty term matches nothing. The name is the only field that a term can select.
fn term_matches(term: &NodeSelectorTerm, node: &NodeFacts) -> bool {
    let labels =
        term.match_expressions.iter().flatten().map(|it| holds(it, node.labels.get(&it.key)));
    let fields = term.match_fields.iter().flatten().map(|it| holds(it, Some(&node.name)));
    labels.chain(fields).reduce(|all, next| all && next).unwrap_or(false)
}

fn holds(requirement: &NodeSelectorRequirement, value: Option<&String>) -> bool {
    let values = requirement.values.as_deref().unwrap_or_default();
    expression_holds(&requirement.operator, values, value.map(String::as_str))
}
