//! Finds new places for pods, first fit and largest first, as Karpenter does when it weighs a node's removal.

use std::borrow::Cow;
use std::cmp::Reverse;
use std::collections::BTreeSet;

use churnlab_k8s::amount;
use churnlab_k8s::labels::{HOSTNAME, Labels};
use itertools::Either;

use crate::constraint::{Constraint, Source};
use crate::machine::Offer;
use crate::pool::{Pool, footprint};
use crate::resources::copies;
use crate::topology::{Cluster, Host};
use crate::workload::{Workload, topology_keys};

/// Those of Karpenter's rules that a packing can do without, and still hold the pods.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Rules {
    /// A preference is given up only where no node at any price would meet it.
    pub preferences: bool,
    /// The same goes for a pod's first required term, and for keeping off a `PreferNoSchedule` taint.
    pub first_choices: bool,
    /// The first pool that can take a pod gets it, whatever the others would charge.
    pub weights: bool,
    /// New nodes come only from the pool at this position.
    pub only_pool: Option<usize>,
    pub limits: bool,
    /// Every new node must cost less.
    pub price_below: f64,
}

pub struct Repacking<'a> {
    pub new_nodes: Vec<NewNode<'a>>,
    /// The existing nodes that get pods.
    pub receivers: BTreeSet<&'a str>,
    /// What the packing does without and does not meet, each with its workload. First choices come before preferences.
    pub given_up: Vec<(&'a str, Source)>,
}

pub struct NewNode<'a> {
    pub pool: &'a Pool<'a>,
    /// Never empty, and cheapest first. It has every offering that suits of each flavor that is cheap enough somewhere.
    pub offers: Vec<Offer<'a>>,
    load: Workload,
    /// Its place among the hosts.
    host: usize,
}

/// A pod for which there is no place.
pub struct Stranded<'a> {
    pub pod: &'a Workload,
    /// It has the pods that found a place before this one.
    pub cluster: Cluster<'a>,
}

struct Packer<'a> {
    cluster: Cluster<'a>,
    rules: Rules,
    keys: BTreeSet<&'a str>,
    packing: Repacking<'a>,
}

#[derive(PartialEq)]
enum Failure {
    NoPlace,
    TooDear,
}

impl<'a> Cluster<'a> {
    /// The cluster must no longer have the nodes that the pods are leaving.
    pub fn repack(
        self,
        mut pods: Vec<&'a Workload>,
        rules: Rules,
    ) -> Result<Repacking<'a>, Stranded<'a>> {
        pods.sort_by_key(|pod| Reverse(["cpu", "memory"].map(|it| amount(&pod.requests, it))));
        let keys = pods.iter().flat_map(|pod| topology_keys(&pod.pod)).collect();
        let packing =
            Repacking { new_nodes: Vec::new(), receivers: BTreeSet::new(), given_up: Vec::new() };
        let mut packer = Packer { cluster: self, rules, keys, packing };
        for pod in pods {
            if packer.place(pod).is_err() {
                return Err(Stranded { pod, cluster: packer.cluster });
            }
        }
        Ok(packer.packing)
    }
}

impl<'a> Packer<'a> {
    fn place(&mut self, pod: &'a Workload) -> Result<(), Failure> {
        let all = self.cluster.constraints(pod, true);
        let (soft, hard): (Vec<_>, Vec<_>) =
            all.iter().cloned().partition(|it| it.source.is_preference());
        let Rules { preferences, first_choices, .. } = self.rules;
        let wanted = if preferences { &all } else { &hard };
        let has_second_choice = self.cluster.has_second_choice(pod);
        // The preferences are given up together.
        let levels = if wanted.len() > hard.len() { &[wanted, &hard][..] } else { &[&hard] };
        let attempts = match first_choices && has_second_choice {
            true => Either::Left(pod.relaxations(levels.len() - 1).map(|step| {
                (Cow::Owned(pod.relaxed(step, None)), levels[step.dropped_preferences])
            })),
            false => Either::Right(levels.iter().map(|level| (Cow::Borrowed(pod), *level))),
        };
        let mut outcomes = attempts.map(|(form, constraints)| self.find_host(&form, constraints));
        let index = outcomes.find(|it| *it != Err(Failure::NoPlace)).ok_or(Failure::NoPlace)??;

        let host = &mut self.cluster.hosts[index];
        let unmet = soft.into_iter().filter(|it| !preferences && !it.holds(&host.labels));
        self.packing.given_up.extend(unmet.map(|it| (pod.name.as_str(), it.source)));
        if !first_choices
            && has_second_choice
            && let Some(source) = host.against_first_choice(pod)
        {
            self.packing.given_up.insert(0, (pod.name.as_str(), source));
        }
        host.add(pod);
        Ok(())
    }

    fn find_host(&mut self, pod: &Workload, constraints: &[Constraint]) -> Result<usize, Failure> {
        if let Some(index) = self.cluster.hosts.iter().position(|host| host.takes(pod, constraints))
        {
            self.packing.receivers.insert(self.cluster.hosts[index].name);
            return Ok(index);
        }
        let (on_labels, on_flavors): (Vec<_>, Vec<_>) =
            constraints.iter().cloned().partition(|it| {
                it.terms
                    .iter()
                    .flatten()
                    .all(|rule| rule.key == HOSTNAME || self.keys.contains(rule.standard_key()))
            });
        for node in &mut self.packing.new_nodes {
            let labels = &self.cluster.hosts[node.host].labels;
            if on_labels.iter().all(|it| it.holds(labels))
                && node.join(pod, &on_flavors, self.rules)
            {
                return Ok(node.host);
            }
        }
        self.launch(pod, constraints)
    }

    fn launch(&mut self, pod: &Workload, constraints: &[Constraint]) -> Result<usize, Failure> {
        let Self { cluster, rules, keys, .. } = &*self;
        let pools = rules.only_pool.map_or(cluster.pools, |index| &cluster.pools[index..=index]);
        let willing = pools.iter().filter_map(|pool| {
            Some((
                pool,
                pool.options(pod, constraints, rules.limits.then(|| cluster.held_by(pool))).ok()?,
            ))
        });
        let willing = Vec::from_iter(willing.take(if rules.weights { 1 } else { usize::MAX }));
        if willing.is_empty() {
            return Err(Failure::NoPlace);
        }
        let cheap =
            willing.into_iter().filter_map(|(pool, it)| Some((pool, affordable(it, pod, *rules)?)));
        let (pool, mut offers) =
            cheap.min_by(|a, b| a.1[0].price.total_cmp(&b.1[0].price)).ok_or(Failure::TooDear)?;

        // Later pods are counted by its domains, so those are settled now.
        let host = cluster.hosts.len();
        let mut labels = Labels::from([(HOSTNAME.to_owned(), format!("new node {host}"))]);
        for key in keys.iter().filter(|key| **key != HOSTNAME) {
            let suits = |value: &&str| {
                let rules =
                    constraints.iter().flat_map(|it| it.terms.first()).chain(pod.terms.first());
                rules.flatten().all(|rule| rule.standard_key() != *key || rule.holds(Some(value)))
            };
            let values = |it: &Offer<'a>| pool.values(key, it.machine.flavor, it.offering);
            if let Some(value) = values(&offers[0]).into_iter().find(suits) {
                offers.retain(|it| values(it).contains(&value));
                labels.insert((*key).to_owned(), value.to_owned());
            }
        }
        let cheapest = offers[0];
        for (key, value) in cheapest.machine.flavor.node_labels(cheapest.offering) {
            labels.entry(key).or_insert(value);
        }
        labels.extend(pool.spec.template.metadata.labels.clone());
        labels.insert(churnlab_k8s::labels::POOL.to_owned(), pool.name.to_owned());

        let held = self.cluster.held.entry(pool.name).or_default();
        for resource in pool.limits.keys() {
            held.insert(
                resource.clone(),
                amount(held, resource) + footprint(cheapest.machine.flavor, resource),
            );
        }
        let (labels, free) = (Cow::Owned(labels), Default::default());
        self.cluster.hosts.push(Host {
            name: "",
            labels,
            taints: pool.spec.template.spec.taints.clone(),
            free,
            pods: Vec::new(),
            is_open: false,
        });
        self.packing.new_nodes.push(NewNode { pool, offers, load: pod.clone(), host });
        Ok(host)
    }
}

impl NewNode<'_> {
    fn join(&mut self, pod: &Workload, constraints: &[Constraint], rules: Rules) -> bool {
        let is_welcome = self.pool.spec.template.spec.taints.iter().all(|it| pod.tolerates(it));
        if !is_welcome || self.load.shared_port(pod).is_some() {
            return false;
        }
        let load = self.load.joined(pod);
        let offers = self.pool.sift(self.offers.clone(), &load, constraints, None).ok();
        let Some(offers) = offers.and_then(|it| affordable(it, &load, rules)) else { return false };
        (self.offers, self.load) = (offers, load);
        true
    }
}

/// Cheapest first, of the flavors that are cheap enough somewhere and that really hold the load.
fn affordable<'a>(
    mut offers: Vec<Offer<'a>>,
    load: &Workload,
    rules: Rules,
) -> Option<Vec<Offer<'a>>> {
    let cheap = offers.iter().filter(|it| it.price < rules.price_below).map(|it| it.machine);
    let roomy = cheap.filter(|machine| copies(&load.requests, &machine.room) > 0);
    let names = BTreeSet::from_iter(roomy.map(|machine| machine.name()));
    offers.retain(|it| names.contains(it.machine.name()));
    offers.sort_by(|a, b| a.price.total_cmp(&b.price));
    Some(offers).filter(|offers| !offers.is_empty())
}
