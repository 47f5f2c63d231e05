//! The nodes that the real scheduler is offered, to learn whether Karpenter could have helped a waiting pod.

use std::collections::{BTreeMap, HashSet};

use churnlab_catalog::{Flavor, Offering};
use churnlab_k8s::labels::{
    AWS_NODE_CLASS, CAPACITY_TYPE, HOSTNAME, INITIALIZED, Labels, POOL, REGISTERED, ZONE,
};
use itertools::Itertools;

use crate::machine::Offer;
use crate::obstacle::Obstacle;
use crate::pool::Pool;
use crate::resources::copies;
use crate::topology::Cluster;
use crate::workload::{Workload, topology_keys};

/// A pool's own labels multiply its nodes. Trying fewer can only miss a node that would do.
const MOST_LABELLINGS: usize = 12;

#[derive(Clone)]
pub struct TrialNode<'a> {
    pub pool: &'a Pool<'a>,
    pub flavor: &'a Flavor,
    pub offering: &'a Offering,
    pub labels: Labels,
    /// Karpenter could launch it for the pod. Any other only shows the scheduler a domain that Karpenter knows of.
    pub is_open: bool,
}

impl<'a> Cluster<'a> {
    /// The roomiest node of each pool in each place that the pod can tell apart. Rules between pods are left to the scheduler.
    pub fn trial_nodes(
        &self,
        pod: &Workload,
        is_on_sale: impl Fn(&Pool, Offer) -> bool,
    ) -> Vec<TrialNode<'a>> {
        let own_keys: Vec<_> = topology_keys(&pod.pod).filter(|key| *key != HOSTNAME).collect();
        let mut best = BTreeMap::new();
        for pool in self.pools.iter().filter(|pool| !pool.is_static() && pool.not_ready.is_none()) {
            let offers = pool.options(pod, &[], Some(self.held_by(pool))).unwrap_or_default();
            let fitting: HashSet<_> =
                offers.iter().map(|it| std::ptr::from_ref(it.offering)).collect();
            let is_willing = self.is_willing(pool, pod, &own_keys);
            for offer in pool.offers() {
                let is_open = is_willing
                    && fitting.contains(&std::ptr::from_ref(offer.offering))
                    && is_on_sale(pool, offer);
                if !is_open && own_keys.is_empty() {
                    continue;
                }
                let room = copies(&pod.requests, &offer.machine.believed);
                for labels in pool.labellings(offer).filter(|labels| pod.selects_node(labels)) {
                    let keys = own_keys.iter().chain(&[ZONE, CAPACITY_TYPE]);
                    let place: Vec<_> = keys.map(|key| labels.get(*key).cloned()).collect();
                    let key = (is_open.then_some(pool.name), place);
                    if best.get(&key).is_none_or(|(most, _)| room > *most) {
                        let (flavor, offering) = (offer.machine.flavor, offer.offering);
                        best.insert(
                            key,
                            (room, TrialNode { pool, flavor, offering, labels, is_open }),
                        );
                    }
                }
            }
        }
        let nodes: Vec<_> = best.into_values().map(|(_, node)| node).collect();
        if nodes.iter().any(|node| node.is_open) { nodes } else { Vec::new() }
    }

    /// Karpenter documents that it refuses the pod otherwise.
    fn is_willing(&self, pool: &Pool, pod: &Workload, topology_keys: &[&str]) -> bool {
        // Whether enough choice is left depends on the domain that Karpenter picks.
        let has_choice = || pool.options(pod, &self.constraints(pod, false), None).is_ok();
        // It also refuses a pod that selects the label of its node class, but says so nowhere.
        let is_undocumented = |it| it == Obstacle::RestrictedLabel(AWS_NODE_CLASS.to_owned());
        pool.refusal(pod).is_none_or(is_undocumented)
            && topology_keys.iter().all(|key| pool.knows_label(key))
            && (pool.min_values_rules().next().is_none() || has_choice())
    }
}

impl Pool<'_> {
    /// The labels of its nodes of one offer, for each choice among the values of its own labels.
    fn labellings(&self, Offer { machine, offering, .. }: Offer) -> impl Iterator<Item = Labels> {
        let mut labels = self.spec.template.metadata.labels.clone();
        labels.extend(machine.flavor.node_labels(offering));
        for key in [POOL, REGISTERED, INITIALIZED, AWS_NODE_CLASS] {
            let value = self.label(key, machine.flavor, offering);
            labels.extend(value.map(|value| (key.to_owned(), value.to_owned())));
        }
        let keys = self.rules.iter().map(|rule| rule.standard_key()).unique();
        let choices: Vec<Vec<_>> = keys
            .filter(|key| !labels.contains_key(*key) && !self.flavor_keys.contains(*key))
            .map(|key| self.own_values(key).map(|value| (key.to_owned(), value)).collect())
            .filter(|values: &Vec<_>| !values.is_empty())
            .collect();
        let chosen = choices.into_iter().multi_cartesian_product().take(MOST_LABELLINGS);
        chosen.map(move |chosen| labels.clone().into_iter().chain(chosen).collect())
    }

    /// Where its requirements name no value, Karpenter makes up a number.
    fn own_values(&self, key: &str) -> impl Iterator<Item = String> {
        let listed = self.listed_values(key);
        let rules = || self.rules.iter().filter(|rule| rule.standard_key() == key);
        let numbers = (0..1000).take_while(|_| listed.is_empty()).map(|number| number.to_string());
        let made_up = numbers.into_iter().find(|value| rules().all(|rule| rule.holds(Some(value))));
        listed.into_iter().map(str::to_owned).chain(made_up)
    }
}
