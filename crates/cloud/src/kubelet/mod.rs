//! One fake kubelet for each Node that kwok manages. It decides and marks; kwok's Stages write the status.

mod admission;
mod node;
mod placement;
mod pod;
mod preemption;
mod rules;
#[cfg(test)]
mod tests;

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use k8s_openapi::api::core::v1::{Node, Pod};
use tokio::sync::watch;

use crate::world::World;
use admission::NodeFacts;
use node::NodeState;
pub(crate) use node::{Readiness, manifest, takes_pods, until_reported_unready};
use pod::Resident;
pub(crate) use rules::PodRules;
pub use rules::workload_of;

/// By node name.
#[derive(Default)]
pub(crate) struct Kubelets(HashMap<String, Kubelet>);

#[derive(Default)]
struct Kubelet {
    /// None until the Node is seen, which may be after its pods. It stays so for a real node.
    facts: Option<NodeFacts>,
    state: watch::Sender<NodeState>,
    /// By uid.
    pods: BTreeMap<String, Resident>,
    arrivals: u64,
}

impl Kubelets {
    pub(crate) fn see_node(&mut self, world: &Arc<World>, node: &Node) {
        let Some(name) = node.metadata.name.as_ref().filter(|_| node::is_fake(node)) else {
            return;
        };
        let kubelet = self.0.entry(name.clone()).or_default();
        kubelet.state.send_if_modified(|state| state.observe(node));
        if kubelet.facts.replace(NodeFacts::of(node)).is_none() {
            node::join(world, node, &kubelet.state);
            kubelet.admit_waiting(world);
        }
    }

    /// Its pods are left to the controller manager's garbage collector.
    pub(crate) fn forget_node(&mut self, node: &Node) {
        if let Some(name) = &node.metadata.name {
            self.0.remove(name);
        }
    }

    pub(crate) fn see_pod(&mut self, world: &Arc<World>, pod: &Pod) {
        if let Some(node) = node_name(pod) {
            self.0.entry(node.clone()).or_default().see_pod(world, pod);
        }
    }

    pub(crate) fn forget_pod(&mut self, pod: &Pod) {
        let (Some(node), Some(uid)) = (node_name(pod), &pod.metadata.uid) else { return };
        let Some(kubelet) = self.0.get_mut(node) else { return };
        kubelet.pods.remove(uid);
        if kubelet.facts.is_none() && kubelet.pods.is_empty() {
            self.0.remove(node);
        }
    }

    /// Returns whether there is such a Node.
    pub(crate) fn update(&mut self, node: &str, change: impl FnOnce(&mut NodeState)) -> bool {
        let kubelet = self.0.get(node).filter(|kubelet| kubelet.facts.is_some());
        kubelet.map(|kubelet| kubelet.state.send_modify(change)).is_some()
    }
}

fn node_name(pod: &Pod) -> Option<&String> {
    pod.spec.as_ref()?.node_name.as_ref().filter(|name| !name.is_empty())
}
