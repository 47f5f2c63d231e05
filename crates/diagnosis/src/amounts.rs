//! The amounts of a resource that pods request and that machines really have.

use churnlab_journal::history::{Machine, Pod, RunHistory};
use churnlab_k8s::Quantity;
use churnlab_placement::size;

use crate::phrases::only_if;

/// A figure of real machines.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Actual {
    pub amount: Quantity,
    pub is_estimated: bool,
}

impl Actual {
    pub(crate) fn shown(self, resource: &str) -> String {
        size(resource, self.amount) + only_if(self.is_estimated, " (estimated)")
    }
}

pub(crate) fn is_estimated(history: &RunHistory, machine: &Machine, resource: &str) -> bool {
    matches!(resource, "memory" | "ephemeral-storage")
        && history.has_estimated_figures(&machine.instance)
}

pub(crate) fn requests<'a>(pods: impl IntoIterator<Item = &'a Pod>, resource: &str) -> Quantity {
    let of = |pod: &Pod| match resource {
        "pods" => Quantity::from_units(1),
        _ => churnlab_k8s::amount(&pod.state.requests, resource),
    };
    pods.into_iter().map(of).sum()
}
