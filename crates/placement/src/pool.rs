//! A NodePool's flavors, each with the room that Karpenter believes it has and the room that it has.

use std::borrow::Cow;
use std::cell::RefCell;
use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use churnlab_catalog::{Flavor, Learning, Offering};
use churnlab_k8s::karpenter::{PoolSpec, Requirement};
use churnlab_k8s::labels::{
    AWS_NODE_CLASS, CAPACITY_TYPE, HOSTNAME, INITIALIZED, POOL, REGION, REGISTERED,
};
use churnlab_k8s::{Quantity, Resources, add_resources, amount, resources_from_api};

use crate::machine::{Machine, Offer};
use crate::obstacle::Obstacle;
use crate::overlay::Overlay;
use crate::resources::{copies, subtract};
use crate::workload::Workload;

/// What all the pools of a cluster have in common.
pub struct Market {
    flavor_keys: BTreeSet<String>,
    learns: Learning,
    /// Heaviest first.
    overlays: Vec<Overlay>,
    /// Highest priority first.
    daemons: Vec<Workload>,
    insists_on_choice: bool,
    ignores_device_claims: bool,
}

pub struct Pool<'a> {
    pub name: &'a str,
    pub spec: PoolSpec,
    /// Why Karpenter passes it over, if it does.
    pub not_ready: Option<String>,
    pub(crate) flavors: &'a [Flavor],
    /// Those that its requirements allow, whatever its limits.
    pub(crate) allowed: Vec<Machine<'a>>,
    pub(crate) limits: Resources,
    /// Its requirements and its labels.
    pub(crate) rules: Vec<Requirement>,
    /// It launches nothing, rather than less choice than its `minValues` ask for.
    pub(crate) insists_on_choice: bool,
    /// Labels that the cloud decides. A pool's requirement on any other makes Karpenter set it.
    pub(crate) flavor_keys: BTreeSet<String>,
    ignores_device_claims: bool,
    /// What [`Pool::domains`] has worked out. A packing asks for each pod, and a pool may have thousands of offers.
    domains: RefCell<BTreeMap<String, Rc<[String]>>>,
}

impl Market {
    /// `overlays` come in the order of their names, and `settings` are Karpenter's.
    pub fn new(
        flavor_keys: BTreeSet<String>,
        learns: Learning,
        mut overlays: Vec<Overlay>,
        mut daemons: Vec<Workload>,
        settings: &BTreeMap<String, String>,
    ) -> Self {
        // Of two with one weight, the later name comes first.
        overlays.sort_by_key(|overlay| overlay.weight);
        overlays.reverse();
        daemons.sort_by_key(|daemon| Reverse(daemon.priority));
        let insists_on_choice =
            settings.get("min-values-policy").is_none_or(|it| it != "BestEffort");
        let ignores_device_claims =
            settings.get("ignore-dra-requests").is_none_or(|value| value != "false");
        Self { flavor_keys, learns, overlays, daemons, insists_on_choice, ignores_device_claims }
    }
}

impl<'a> Pool<'a> {
    pub fn new(name: &'a str, spec: PoolSpec, flavors: &'a [Flavor], market: &Market) -> Self {
        let labels = spec.template.metadata.labels.iter();
        let of_flavors =
            labels.filter(|(key, _)| flavors.iter().any(|it| it.labels.contains_key(*key)));
        let mut rules = spec.template.spec.requirements.clone();
        rules.extend(of_flavors.map(|(key, value)| Requirement::equal(key, value)));
        let mut this = Self {
            name,
            limits: resources_from_api(Some(&spec.limits)),
            spec,
            not_ready: None,
            flavors,
            allowed: Vec::new(),
            rules,
            insists_on_choice: market.insists_on_choice,
            flavor_keys: market.flavor_keys.clone(),
            ignores_device_claims: market.ignores_device_claims,
            domains: RefCell::default(),
        };
        this.allowed = flavors.iter().filter_map(|it| this.machine(it, market)).collect();
        this
    }

    /// Into the order in which Karpenter tries them.
    pub fn rank(pools: &mut [Self]) {
        pools.sort_by_key(|pool| Reverse((pool.spec.weight, pool.name)));
    }

    /// It keeps a fixed size, whatever is pending.
    pub fn is_static(&self) -> bool {
        self.spec.replicas.is_some()
    }

    /// Those that it could launch while it is empty.
    pub fn machines(&self) -> impl Iterator<Item = &Machine<'a>> {
        self.allowed.iter().filter(|machine| {
            let capacity = &machine.flavor.advertised.capacity;
            self.limits.iter().all(|(name, limit)| amount(capacity, name) <= *limit)
        })
    }

    /// All that its requirements allow.
    pub fn offers(&self) -> Vec<Offer<'_>> {
        self.allowed.iter().flat_map(|machine| machine.offers()).collect()
    }

    /// Whether the flavors or the pool have a say in this label.
    pub fn knows_label(&self, key: &str) -> bool {
        churnlab_catalog::offerings(self.flavors)
            .any(|(flavor, offering)| !self.values(key, flavor, offering).is_empty())
    }

    /// Says why Karpenter launches nothing for the pod, whatever is on offer. This follows `Provisioner.Validate` of v1.15.2.
    pub fn refusal(&self, workload: &Workload) -> Option<Obstacle> {
        let terms = workload.required_terms();
        let expressions = terms.iter().flat_map(|term| term.match_expressions.iter().flatten());
        let selector = workload.pod.node_selector.iter().flat_map(BTreeMap::keys);
        let is_restricted = |key: &&String| {
            let domain = key.split_once('/').map_or("", |(domain, _)| domain);
            let is_well_known =
                [POOL, CAPACITY_TYPE].contains(&key.as_str()) || self.flavor_keys.contains(*key);
            // The AWS provider gives every node this label, and yet does not list it as well known.
            *key == HOSTNAME
                || *key == AWS_NODE_CLASS && self.aws_class().is_some()
                || !is_well_known && (domain == "karpenter.sh" || domain.ends_with(".karpenter.sh"))
        };
        let has_claims = workload.pod.resource_claims.iter().flatten().next().is_some();
        if let Some(key) = selector.chain(expressions.map(|rule| &rule.key)).find(is_restricted) {
            Some(Obstacle::RestrictedLabel(key.clone()))
        } else if terms.iter().any(|term| term.match_fields.is_some()) {
            Some(Obstacle::MatchFields)
        } else {
            (has_claims && self.ignores_device_claims).then_some(Obstacle::DeviceClaims)
        }
    }

    /// The name of its class, if that is the AWS provider's own.
    fn aws_class(&self) -> Option<&str> {
        let class = self.spec.template.spec.node_class_ref.as_ref()?;
        AWS_NODE_CLASS.starts_with(&format!("{}/", class.group)).then_some(&class.name)
    }

    pub fn flavors(&self) -> &'a [Flavor] {
        self.flavors
    }

    fn machine(&self, flavor: &'a Flavor, market: &Market) -> Option<Machine<'a>> {
        let matching = |offering: &'a Offering| {
            let overlays = market.overlays.iter();
            overlays.filter(move |it| self.meets_all(&it.requirements, flavor, offering))
        };
        let allowed = flavor.offerings.iter().filter(|it| self.allows(flavor, it));
        let priced = |it: &'a Offering| {
            (it, matching(it).find_map(|overlay| overlay.price(it.price)).unwrap_or(it.price))
        };
        let mut offerings: Vec<_> = allowed.map(priced).collect();
        offerings.sort_by(|a, b| a.1.total_cmp(&b.1).then(a.0.zone.cmp(&b.0.zone)));
        let (launched, _) = *offerings.first()?;
        let (mut believed, mut room) = (
            market.learns.corrected(&flavor.advertised, &flavor.actual).allocatable,
            flavor.actual.allocatable.clone(),
        );
        for (name, added) in
            matching(launched).rev().flat_map(|it| resources_from_api(Some(&it.capacity)))
        {
            // A resource that only an overlay adds appears on the Node.
            if !flavor.actual.capacity.contains_key(&name) {
                room.insert(name.clone(), added);
            }
            believed.insert(name, added);
        }
        let (mut overhead, mut residents) = (Resources::new(), Vec::new());
        for daemon in &market.daemons {
            if offerings.iter().any(|(offering, _)| self.suits(daemon, flavor, offering)) {
                add_resources(&mut overhead, &daemon.requests);
            }
            if daemon.is_scheduled
                && self.suits(daemon, flavor, launched)
                && copies(&daemon.requests, &room) > 0
            {
                subtract(&mut room, &daemon.requests);
                residents.push(daemon.clone());
            }
        }
        subtract(&mut believed, &overhead);
        Some(Machine { flavor, offerings, believed, room, overhead, residents })
    }

    /// The most of a pod that one claim can hold and keep the pool's `minValues`, where `copies` says how many a machine holds.
    pub fn most_with_enough_choice(
        &self,
        offers: &[Offer<'_>],
        copies: impl Fn(&Machine<'_>) -> u64,
    ) -> u64 {
        let most = |rule: &Requirement| {
            let mut counts = Vec::from_iter(self.by_value(rule, offers, &copies).into_values());
            counts.sort_unstable();
            counts.into_iter().nth_back(rule.min_values.unwrap_or(1) - 1).unwrap_or(0)
        };
        self.min_values_rules().map(most).min().unwrap_or(u64::MAX)
    }

    pub(crate) fn min_values_rules(&self) -> impl Iterator<Item = &Requirement> {
        self.rules.iter().filter(|rule| rule.min_values > Some(0))
    }

    /// The highest score among the offers with each value of the rule's label.
    pub(crate) fn by_value<'s>(
        &'s self,
        rule: &Requirement,
        offers: &[Offer<'s>],
        score: impl Fn(&Machine<'_>) -> u64,
    ) -> BTreeMap<&'s str, u64> {
        let mut by_value: BTreeMap<&str, u64> = BTreeMap::new();
        for Offer { machine, offering, .. } in offers {
            for value in self.values(rule.standard_key(), machine.flavor, offering) {
                let best = by_value.entry(value).or_default();
                *best = score(machine).max(*best);
            }
        }
        by_value
    }

    /// The room of a node of this offering, if it has only the DaemonSets that it cannot escape by a label.
    pub fn most_room<'m>(
        &self,
        machine: &'m Machine<'_>,
        offering: &Offering,
    ) -> Cow<'m, Resources> {
        let is_sure = |rule: &Requirement| {
            let values = self.values(rule.standard_key(), machine.flavor, offering);
            let mut own = self.rules.iter().filter(|it| it.standard_key() == rule.standard_key());
            match values.is_empty() {
                true => rule.holds(None) && own.all(|it| it.holds(None)),
                false => values.iter().all(|value| rule.holds(Some(value))),
            }
        };
        let mut room = Cow::Borrowed(&machine.room);
        for daemon in &machine.residents {
            if !daemon.terms.iter().any(|term| term.iter().all(is_sure)) {
                add_resources(room.to_mut(), &daemon.requests);
            }
        }
        room
    }

    /// Whether its requirements allow this offering.
    pub fn allows(&self, flavor: &Flavor, offering: &Offering) -> bool {
        self.meets_all(&self.rules, flavor, offering)
    }

    /// Whether the pool's taints and the node's labels allow the pod, whatever its size.
    pub fn suits(&self, workload: &Workload, flavor: &Flavor, offering: &Offering) -> bool {
        self.spec.template.spec.taints.iter().all(|taint| workload.tolerates(taint))
            && workload.terms.iter().any(|term| self.meets_all(term, flavor, offering))
    }

    pub(crate) fn meets_all(
        &self,
        rules: &[Requirement],
        flavor: &Flavor,
        offering: &Offering,
    ) -> bool {
        (0..rules.len()).all(|last| self.meets_last(&rules[..=last], flavor, offering))
    }

    /// The label, where the flavor, the offering or the pool's template settles it.
    pub(crate) fn label<'s>(
        &'s self,
        key: &str,
        flavor: &'s Flavor,
        offering: &'s Offering,
    ) -> Option<&'s str> {
        match key {
            POOL => Some(self.name),
            HOSTNAME => Some(""),
            REGISTERED | INITIALIZED => Some("true"),
            AWS_NODE_CLASS if self.aws_class().is_some() => self.aws_class(),
            _ => flavor
                .node_label(offering, key)
                .or_else(|| self.spec.template.metadata.labels.get(key).map(String::as_str)),
        }
    }

    /// The label's value, or else those from which the pool lets Karpenter choose.
    pub(crate) fn values<'s>(
        &'s self,
        key: &str,
        flavor: &'s Flavor,
        offering: &'s Offering,
    ) -> Vec<&'s str> {
        if let Some(choices) = flavor.choices(key) {
            let own = || self.rules.iter().filter(|rule| rule.standard_key() == key);
            let is_allowed = |value: &&str| own().all(|rule| rule.holds(Some(value)));
            return choices.iter().copied().filter(is_allowed).collect();
        }
        if let Some(label) = self.label(key, flavor, offering) {
            return vec![label];
        }
        if self.flavor_keys.contains(key) { Vec::new() } else { self.listed_values(key) }
    }

    /// The values of a label that its nodes can have, and those that it only lists.
    pub(crate) fn domains(&self, key: &str) -> Rc<[String]> {
        let work_out = || {
            let offers = self.offers();
            let values =
                offers.iter().flat_map(|it| self.values(key, it.machine.flavor, it.offering));
            let distinct: BTreeSet<_> = values.chain(self.listed_values(key)).collect();
            distinct.into_iter().map(str::to_owned).collect()
        };
        self.domains.borrow_mut().entry(key.to_owned()).or_insert_with(work_out).clone()
    }

    /// The values of a label that its requirements name and allow, whatever is on offer.
    pub(crate) fn listed_values(&self, key: &str) -> Vec<&str> {
        let own = || self.rules.iter().filter(|it| it.standard_key() == key);
        let listed = own().flat_map(|it| &it.values).map(String::as_str);
        listed.filter(|value| own().all(|it| it.holds(Some(value)))).collect()
    }

    /// The earlier rules matter for a label whose value Karpenter is still to choose.
    pub(crate) fn meets_last(
        &self,
        rules: &[Requirement],
        flavor: &Flavor,
        offering: &Offering,
    ) -> bool {
        let Some((rule, earlier)) = rules.split_last() else { return true };
        let key = rule.standard_key();
        let is_on_key = |other: &&Requirement| other.standard_key() == key;
        if flavor.choices(key).is_some() {
            let suits = |value| rules.iter().filter(is_on_key).all(|it| it.holds(Some(value)));
            return self.values(key, flavor, offering).into_iter().any(suits);
        }
        let label = self.label(key, flavor, offering);
        if label.is_some() || self.flavor_keys.contains(key) {
            return rule.holds(label);
        }
        // Karpenter sets a label that the pool says nothing of only if it is well known.
        if key != REGION && !self.rules.iter().any(|own| is_on_key(&own)) {
            return rule.holds(None);
        }
        rule.can_hold_with(&Vec::from_iter(self.rules.iter().chain(earlier).filter(is_on_key)))
    }
}

/// What a node of this flavor counts for against a pool's limit.
pub(crate) fn footprint(flavor: &Flavor, resource: &str) -> Quantity {
    match resource {
        "nodes" => Quantity::from_units(1),
        _ => amount(&flavor.advertised.capacity, resource),
    }
}
