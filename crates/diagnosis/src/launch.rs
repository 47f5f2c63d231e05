//! A launch beside the pods that it was made for. The journal has no plan of Karpenter's, so those are worked out.

use std::collections::HashSet;

use churnlab_journal::history::{Claim, Machine, Node, Pod, RunHistory};
use churnlab_k8s::{Quantity, amount};

use crate::amounts::requests;
use crate::names::grouped;

/// The scheduler binds a pod well within this long of its node becoming ready.
pub(crate) const BINDING_MILLIS: u64 = 15_000;

/// An instance whose Node joined.
pub(crate) struct Launch<'a> {
    history: &'a RunHistory,
    pub machine: &'a Machine,
    pub claim: &'a Claim,
    pub node: &'a Node,
    /// Every pod that was ever bound to the Node.
    pub pods: Vec<&'a Pod>,
    /// The pods that were waiting when the claim was made, and may be part of it.
    pub candidates: Vec<&'a Pod>,
}

pub(crate) fn launches(history: &RunHistory) -> Vec<Launch<'_>> {
    let mut by_node = history.pods_by_node();
    let nominated = history.pods.values().filter(|pod| !history.nominations(pod).is_empty());
    let planned: HashSet<_> = nominated.map(Pod::workload_key).collect();
    // A pod that suits no pool waits for ever, and no node is launched for it.
    let placeable = history.pods.values().filter(|pod| {
        pod.bound.is_some() || planned.is_empty() || planned.contains(&pod.workload_key())
    });
    let placeable: Vec<_> = placeable.collect();
    let machines = history.machines.iter().filter(|machine| !machine.instance.initial);
    let launch = |machine| {
        let (claim, node) = (history.claim_of(machine)?, history.node_of(machine)?);
        let pods = by_node.remove(node.state.name.as_str()).unwrap_or_default();
        let mut launch = Launch { history, machine, claim, node, pods, candidates: Vec::new() };
        launch.candidates =
            placeable.iter().copied().filter(|pod| launch.may_be_for(pod)).collect();
        Some(launch)
    };
    machines.filter_map(launch).collect()
}

impl<'a> Launch<'a> {
    pub(crate) fn offered(&self, resource: &str) -> Quantity {
        amount(&self.node.state.status.allocatable, resource)
    }

    pub(crate) fn planned(&self, resource: &str) -> Quantity {
        amount(&self.claim.state.requests, resource)
    }

    /// Returns one pod of each DaemonSet on the Node.
    pub(crate) fn daemons(&self) -> Vec<&'a Pod> {
        let daemons = self.pods.iter().copied().filter(|pod| !pod.is_workload());
        grouped(daemons, |pod| pod.workload_key()).iter().map(|group| group[0]).collect()
    }

    pub(crate) fn was_waiting(&self, pod: &Pod) -> bool {
        pod.was_waiting_for(self.claim)
    }

    /// Karpenter said that it planned the pod onto this very claim.
    pub(crate) fn is_named_for(&self, pod: &Pod) -> bool {
        self.history.nominations(pod).contains(&self.claim.state.name)
    }

    /// Karpenter names a pod's claim at most every two minutes, so in a quick loop it has named only an earlier one.
    pub(crate) fn is_like_one_named_for(&self, pod: &Pod) -> bool {
        let named =
            self.history.nominations(pod).iter().filter_map(|name| self.history.claims.get(name));
        let own = &self.claim.state;
        named.map(|claim| &claim.state).any(|other| {
            other.pool == own.pool && (other.flavor.is_none() || other.flavor == own.flavor)
        })
    }

    pub(crate) fn meant_for(&self) -> Vec<&'a Pod> {
        let named: Vec<_> =
            self.candidates.iter().copied().filter(|pod| self.is_named_for(pod)).collect();
        if named.is_empty() { self.candidates.clone() } else { named }
    }

    fn may_be_for(&self, pod: &Pod) -> bool {
        let fits = |resource| requests([pod], resource) <= self.planned(resource);
        // A static pool's claims request nothing.
        self.was_waiting(pod)
            && !self.claim.state.requests.is_empty()
            && ["cpu", "memory"].into_iter().all(fits)
            && (self.history.nominations(pod).is_empty() || self.is_like_one_named_for(pod))
    }

    /// When the node had been ready for long enough to be judged.
    fn chance(&self) -> Option<u64> {
        Some(self.claim.initialized.or(self.node.ready)? + BINDING_MILLIS)
    }

    pub(crate) fn had_its_chance(&self, until: u64) -> bool {
        self.chance().is_some_and(|chance| chance <= until)
    }

    /// The node was there for the pod, which went on waiting. A pod that had found another place by then was not failed.
    pub(crate) fn failed(&self, pod: &Pod) -> bool {
        let got_later_node = self.home_of(pod).zip(self.node.joined);
        match &pod.state.node {
            Some(node) if *node == self.node.state.name => pod.preempted.is_some(),
            _ if got_later_node.is_some_and(|((_, machine), joined)| machine.launched > joined) => {
                true
            }
            _ => self.had_its_chance(pod.bound.or(pod.gone).unwrap_or(self.history.now)),
        }
    }

    pub(crate) fn had_room_for(&self, pod: &Pod, resource: &str) -> bool {
        let at =
            self.chance().unwrap_or(u64::MAX).min(self.machine.removed_at().unwrap_or(u64::MAX));
        let stays = |other: &&Pod| {
            other.bound <= Some(at)
                && (!other.is_workload() || other.ended().is_none_or(|end| end > at))
        };
        let occupants = self.pods.iter().copied().filter(stays);
        requests(occupants.chain([pod]), resource) <= self.offered(resource)
    }

    /// The pod's own node had joined before this claim was made, and nothing had to leave it for the pod.
    pub(crate) fn is_second_node_of(&self, pod: &Pod) -> bool {
        let Some((node, machine)) = self.home_of(pod) else { return false };
        let made_room = |other: &Pod| {
            other.is_workload()
                && other.state.node == pod.state.node
                && other.ended().is_some_and(|ended| Some(ended) <= pod.bound)
        };
        node.joined.is_some_and(|joined| joined <= self.claim.created)
            && self.history.claim_of(machine).is_some_and(|claim| pod.was_waiting_for(claim))
            && !self.history.pods.values().any(made_room)
    }

    fn home_of(&self, pod: &Pod) -> Option<(&Node, &Machine)> {
        self.history.nodes.get(pod.state.node.as_ref()?).zip(self.history.machine_under(pod))
    }
}
