//! One fake kubelet for each Node that kwok manages. It decides and marks; kwok's Stages write the status.

mod admission;
mod containers;
mod node;
mod placement;
mod pod;
mod preemption;
mod readiness;
mod rules;
mod sandbox;
#[cfg(test)]
mod tests;

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::Arc;

use k8s_openapi::api::core::v1::{Node, Pod};
use tokio::sync::{Semaphore, watch};

use crate::world::World;
pub(crate) use admission::NodeFacts;
pub(crate) use node::{register, takes_pods};
use pod::Resident;
use readiness::NodeState;
pub(crate) use readiness::until_reported_unready;
pub(crate) use rules::PodRules;
pub use rules::workload_of;

#[derive(Default)]
pub(crate) struct Kubelets {
    by_node: HashMap<String, Kubelet>,
    all_are_down: bool,
}

#[derive(Default)]
struct Kubelet {
    /// None until the Node is seen, which may be after its pods. It stays so for a real node.
    facts: Option<NodeFacts>,
    state: watch::Sender<NodeState>,
    /// By uid.
    pods: BTreeMap<String, Resident>,
    arrivals: u64,
    /// None if there are enough for any number of pods.
    addresses: Option<Arc<Semaphore>>,
}

impl Kubelets {
    pub(crate) fn see_node(&mut self, world: &Arc<World>, node: &Node) {
        let Some(name) = node.metadata.name.as_ref().filter(|_| node::is_fake(node)) else {
            return;
        };
        let kubelet = self.by_node.entry(name.clone()).or_default();
        kubelet.state.send_if_modified(|state| state.observe(node));
        if kubelet.facts.replace(NodeFacts::of(node)).is_none() {
            kubelet.state.send_modify(|state| state.all_are_down = self.all_are_down);
            kubelet.join(world, node);
            kubelet.admit_waiting(world);
            self.take_stock();
        }
    }

    /// Its pods are left to the controller manager's garbage collector.
    pub(crate) fn forget_node(&mut self, node: &Node) {
        if let Some(name) = &node.metadata.name {
            self.by_node.remove(name);
            self.take_stock();
        }
    }

    pub(crate) fn see_pod(&mut self, world: &Arc<World>, pod: &Pod) {
        if let Some(node) = node_name(pod) {
            self.by_node.entry(node.clone()).or_default().see_pod(world, pod);
        }
    }

    pub(crate) fn forget_pod(&mut self, pod: &Pod) {
        let (Some(node), Some(uid)) = (node_name(pod), &pod.metadata.uid) else { return };
        let Some(kubelet) = self.by_node.get_mut(node) else { return };
        kubelet.pods.remove(uid);
        if kubelet.facts.is_none() && kubelet.pods.is_empty() {
            self.by_node.remove(node);
        }
    }

    /// Returns whether there is such a Node.
    pub(crate) fn update(&mut self, node: &str, change: impl FnOnce(&mut NodeState)) -> bool {
        let kubelet = self.by_node.get(node).filter(|kubelet| kubelet.facts.is_some());
        let exists = kubelet.map(|kubelet| kubelet.state.send_modify(change)).is_some();
        self.take_stock();
        exists
    }

    pub(crate) fn zones(&self) -> BTreeSet<String> {
        let nodes = self.by_node.values().filter_map(|kubelet| kubelet.facts.as_ref());
        nodes.filter_map(|node| node.zone().cloned()).collect()
    }

    fn take_stock(&mut self) {
        let all_are_down = !self.by_node.values().any(|kubelet| kubelet.state.borrow().is_up());
        if std::mem::replace(&mut self.all_are_down, all_are_down) != all_are_down {
            for kubelet in self.by_node.values() {
                kubelet.state.send_modify(|state| state.all_are_down = all_are_down);
            }
        }
    }
}

fn node_name(pod: &Pod) -> Option<&String> {
    pod.spec.as_ref()?.node_name.as_ref().filter(|name| !name.is_empty())
}
