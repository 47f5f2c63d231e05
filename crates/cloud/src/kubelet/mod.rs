//! One fake kubelet for each Node that kwok manages. It decides and marks; kwok's Stages write the status.

mod admission;
mod containers;
mod demand;
mod node;
mod placement;
mod pod;
mod pod_task;
mod preemption;
mod readiness;
mod rules;
mod sandbox;
#[cfg(test)]
mod tests;

use std::collections::{BTreeMap, HashMap};
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, Mutex, MutexGuard};

use churnlab_plan::Plan;
use k8s_openapi::api::core::v1::{Node, Pod};
use tokio::sync::{Semaphore, watch};

use crate::node_facts::NodeFacts;
use crate::storage::{Drivers, Storage};
use crate::world::{World, lock};
pub(crate) use node::{joining_conditions, register, takes_pods};
use pod::Resident;
use readiness::NodeState;
pub(crate) use readiness::until_reported_unready;
use rules::PodRules;
pub use rules::workload_of;

/// What the kubelets' tasks share.
pub(crate) struct Fleet {
    pub(crate) world: Arc<World>,
    pub(crate) pod_rules: PodRules,
    /// Pods that are bound meanwhile have been running all along.
    pub(crate) is_laying_out: AtomicBool,
    pub(crate) drivers: Drivers,
    storage: watch::Receiver<Storage>,
    kubelets: Mutex<Kubelets>,
    /// Why a bound pod cannot start, by uid.
    stuck_pods: Mutex<HashMap<String, String>>,
}

impl Fleet {
    pub(crate) fn new(
        world: Arc<World>,
        plan: &Plan,
        storage: watch::Receiver<Storage>,
    ) -> Arc<Self> {
        Arc::new(Self {
            world,
            pod_rules: PodRules::new(&plan.pods),
            is_laying_out: AtomicBool::new(false),
            drivers: Drivers::of(plan),
            storage,
            kubelets: Mutex::default(),
            stuck_pods: Mutex::default(),
        })
    }

    pub(crate) fn kubelets(&self) -> MutexGuard<'_, Kubelets> {
        lock(&self.kubelets)
    }

    pub(crate) fn stuck_pods(&self) -> MutexGuard<'_, HashMap<String, String>> {
        lock(&self.stuck_pods)
    }
}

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
    /// Returns whether the Node has just joined.
    pub(crate) fn see_node(&mut self, fleet: &Arc<Fleet>, node: &Node) -> bool {
        let Some(name) = node.metadata.name.as_ref().filter(|_| node::is_fake(node)) else {
            return false;
        };
        let kubelet = self.by_node.entry(name.clone()).or_default();
        kubelet.state.send_if_modified(|state| state.observe(node));
        let is_new = kubelet.facts.replace(NodeFacts::of(node)).is_none();
        if is_new {
            kubelet.state.send_modify(|state| state.all_are_down = self.all_are_down);
            kubelet.join(fleet, node);
            kubelet.admit_waiting(fleet);
            self.take_stock();
        }
        is_new
    }

    /// Its pods are left to the controller manager's garbage collector.
    pub(crate) fn forget_node(&mut self, node: &Node) {
        if let Some(name) = &node.metadata.name {
            self.by_node.remove(name);
            self.take_stock();
        }
    }

    pub(crate) fn see_pod(&mut self, fleet: &Arc<Fleet>, pod: &Pod) {
        if let Some(node) = node_name(pod) {
            self.by_node.entry(node.clone()).or_default().see_pod(fleet, pod);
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
