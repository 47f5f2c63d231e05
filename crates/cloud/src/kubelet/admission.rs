//! Whether the kubelet lets a bound pod run. It follows `pkg/kubelet/lifecycle/predicate.go` of Kubernetes 1.34.

use churnlab_k8s::{NATIVE_RESOURCES, Quantity, amount};

use super::demand::Demand;
use super::placement::Rejection;
use super::preemption;
use crate::node_facts::NodeFacts;

/// On success, the positions in `others` of the pods that must be preempted first.
pub(super) fn admit(
    pod: &Demand,
    node: &NodeFacts,
    others: &[&Demand],
) -> Result<Vec<usize>, Rejection> {
    pod.placement.check_os(node)?;
    let shortages = shortages(pod, node, others);
    if let Some(first) = shortages.first().filter(|_| !pod.rank.is_critical()) {
        return Err(first.rejection());
    }
    pod.placement.check(node, others.iter().map(|other| &other.placement))?;
    if shortages.is_empty() {
        return Ok(Vec::new());
    }
    let missing =
        shortages.iter().map(|it| (it.name.to_owned(), it.requested + it.used - it.capacity));
    preemption::victims(pod, others, &missing.collect()).ok_or_else(|| Rejection {
        reason: "UnexpectedAdmissionError".to_owned(),
        message: "no set of running pods found to reclaim resources".to_owned(),
    })
}

struct Shortage<'a> {
    name: &'a str,
    requested: Quantity,
    used: Quantity,
    capacity: Quantity,
}

fn shortages<'a>(pod: &'a Demand, node: &NodeFacts, others: &[&Demand]) -> Vec<Shortage<'a>> {
    // An extended resource that the Node does not list is taken to be the cluster's, not the node's.
    let checked = |name: &&str| {
        let extended = name.contains('/') && !name.contains("kubernetes.io/");
        !NATIVE_RESOURCES.contains(name) && (!extended || node.allocatable.contains_key(*name))
    };
    let names =
        NATIVE_RESOURCES.into_iter().chain(pod.requests.keys().map(String::as_str).filter(checked));
    names
        .map(|name| (name, amount(&pod.requests, name)))
        .filter(|(_, requested)| *requested > Quantity::ZERO)
        .map(|(name, requested)| Shortage {
            name,
            requested,
            used: others.iter().map(|other| amount(&other.requests, name)).sum(),
            capacity: amount(&node.allocatable, name),
        })
        .filter(|it| it.requested + it.used > it.capacity)
        .collect()
}

impl Shortage<'_> {
    fn rejection(&self) -> Rejection {
        let name = self.name;
        let [requested, used, capacity] = [self.requested, self.used, self.capacity]
            .map(|it| if name == "cpu" { it.millis() } else { (it.millis() + 999) / 1000 });
        Rejection {
            reason: format!("OutOf{name}"),
            message: format!(
                "Node didn't have enough resource: {name}, requested: {requested}, used: {used}, capacity: {capacity}"
            ),
        }
    }
}
