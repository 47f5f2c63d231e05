//! A NodePool's flavors, each with the room that Karpenter believes it has and the room that it has.

use std::collections::{BTreeMap, BTreeSet};

use churnlab_scenario::karpenter::{PoolSpec, Requirement};
use churnlab_scenario::labels::{HOSTNAME, POOL, REGION};
use churnlab_scenario::{
    CloudPlan, Flavor, Learning, Manifest, Offering, Pick, Quantity, Resources, amount,
    resources_from_api,
};

use super::overlay::Overlay;

use super::workload::Workload;
use super::{Error, Range, copies, read, subtract};

pub(super) struct Pool<'a> {
    pub(super) name: &'a str,
    pub(super) machines: Vec<Machine<'a>>,
    spec: PoolSpec,

    /// Labels that the cloud decides. A pool's requirement on any other makes Karpenter set it.
    flavor_keys: BTreeSet<String>,
    pick: Pick,
}

pub(super) struct Machine<'a> {
    pub(super) flavor: &'a Flavor,
    /// Those that the pool allows, cheapest first, each with the price that Karpenter is told.
    offerings: Vec<(&'a Offering, f64)>,
    pub(super) believed: Resources,
    pub(super) room: Resources,
    /// The positions of the DaemonSets whose pods run on it.
    residents: Vec<usize>,
}

impl<'a> Pool<'a> {
    pub(super) fn new(
        pool: &'a Manifest,
        cloud: &'a CloudPlan,
        overlays: &[Overlay],
        daemons: &[Workload],
    ) -> Result<Self, Error> {
        let mut this = Self {
            name: pool.name(),
            machines: Vec::new(),
            spec: read(pool, "/spec")?,
            flavor_keys: cloud.label_keys(),
            pick: cloud.pick,
        };
        let limits = resources_from_api(Some(&this.spec.limits));
        let is_within_limits = |flavor: &&Flavor| {
            limits.iter().all(|(name, limit)| amount(&flavor.advertised.capacity, name) <= *limit)
        };
        let flavors = cloud.pool_flavors.get(this.name).unwrap_or(&cloud.flavors);
        let allowed = flavors.iter().filter(is_within_limits);
        this.machines =
            allowed.filter_map(|it| this.machine(it, cloud.learns, overlays, daemons)).collect();
        Ok(this)
    }

    /// It keeps a fixed size, whatever is pending.
    pub(super) fn is_static(&self) -> bool {
        self.spec.replicas.is_some()
    }

    pub(super) fn flavors(&self) -> Vec<&'a Flavor> {
        self.machines.iter().map(|machine| machine.flavor).collect()
    }

    pub(super) fn weight(&self) -> i64 {
        self.spec.weight
    }

    /// `overlays` come heaviest first.
    fn machine(
        &self,
        flavor: &'a Flavor,
        learns: Learning,
        overlays: &[Overlay],
        daemons: &[Workload],
    ) -> Option<Machine<'a>> {
        let matching = |offering: &'a Offering| {
            overlays.iter().filter(move |it| self.meets_all(&it.requirements, flavor, offering))
        };
        let allowed = flavor
            .offerings
            .iter()
            .filter(|it| self.meets_all(&self.spec.template.spec.requirements, flavor, it));
        let priced = |it: &'a Offering| {
            (it, matching(it).find_map(|overlay| overlay.price(it.price)).unwrap_or(it.price))
        };
        let mut offerings: Vec<_> = allowed.map(priced).collect();
        offerings.sort_by(|a, b| a.1.total_cmp(&b.1).then(a.0.zone.cmp(&b.0.zone)));
        let (launched, _) = *offerings.first()?;
        let (mut believed, mut room) = (told(flavor, learns), flavor.actual.allocatable.clone());
        for (name, added) in
            matching(launched).rev().flat_map(|it| resources_from_api(Some(&it.capacity)))
        {
            // A resource that only an overlay adds appears on the Node.
            if !flavor.actual.capacity.contains_key(&name) {
                room.insert(name.clone(), added);
            }
            believed.insert(name, added);
        }
        let mut residents = Vec::new();
        for (index, daemon) in daemons.iter().enumerate() {
            if offerings.iter().any(|(offering, _)| self.suits(daemon, flavor, offering)) {
                subtract(&mut believed, &daemon.requests);
            }
            if daemon.is_scheduled
                && self.suits(daemon, flavor, launched)
                && copies(&daemon.requests, &room) > 0
            {
                subtract(&mut room, &daemon.requests);
                residents.push(index);
            }
        }
        Some(Machine { flavor, offerings, believed, room, residents })
    }

    /// What the cheapest offering that suits the workload costs.
    pub(super) fn price(&self, machine: &Machine<'_>, workload: &Workload) -> Option<f64> {
        let suited =
            machine.offerings.iter().find(|(it, _)| self.suits(workload, machine.flavor, it));
        suited.map(|(_, price)| *price)
    }

    /// The machines that Karpenter believes hold the workload's pod, in the cloud's order of choice.
    pub(super) fn options(&self, workload: &Workload) -> Vec<&Machine<'a>> {
        let roomy = self.machines.iter().filter(|it| copies(&workload.requests, &it.believed) > 0);
        let mut priced: Vec<_> =
            roomy.filter_map(|machine| Some((machine, self.price(machine, workload)?))).collect();
        priced.sort_by_key(|(machine, _)| machine.name());
        if self.pick == Pick::Cheapest {
            priced.sort_by(|a, b| a.1.total_cmp(&b.1));
        }
        priced.into_iter().map(|(machine, _)| machine).collect()
    }

    /// The most of a pod that one claim can hold and keep the pool's `minValues`, where `copies` says how many a machine holds.
    pub(super) fn most_with_enough_choice(
        &self,
        options: &[&Machine<'a>],
        copies: impl Fn(&Machine<'a>) -> u64,
    ) -> u64 {
        let most = |rule: &Requirement| {
            let mut by_value: BTreeMap<&str, u64> = BTreeMap::new();
            for machine in options {
                let values = machine
                    .offerings
                    .iter()
                    .filter_map(|(it, _)| self.label(rule.standard_key(), machine.flavor, it));
                for value in values {
                    let best = by_value.entry(value).or_default();
                    *best = copies(machine).max(*best);
                }
            }
            let mut counts = Vec::from_iter(by_value.into_values());
            counts.sort_unstable();
            counts.into_iter().nth_back(rule.min_values.unwrap_or(1) - 1).unwrap_or(0)
        };
        let rules =
            self.spec.template.spec.requirements.iter().filter(|rule| rule.min_values > Some(0));
        rules.map(most).min().unwrap_or(u64::MAX)
    }

    /// How many zones the workload's pods can have on these machines.
    pub(super) fn zone_count(&self, options: &[&Machine<'a>], workload: &Workload) -> u64 {
        let offerings = options.iter().flat_map(|machine| {
            machine.offerings.iter().filter(|(it, _)| self.suits(workload, machine.flavor, it))
        });
        BTreeSet::from_iter(offerings.map(|(offering, _)| &offering.zone)).len() as u64
    }

    fn suits(&self, workload: &Workload, flavor: &Flavor, offering: &Offering) -> bool {
        self.spec.template.spec.taints.iter().all(|taint| workload.tolerates(taint))
            && workload.terms.iter().any(|term| self.meets_all(term, flavor, offering))
    }

    fn meets_all(&self, rules: &[Requirement], flavor: &Flavor, offering: &Offering) -> bool {
        rules.iter().all(|rule| self.meets(rule, flavor, offering))
    }

    fn label<'s>(
        &'s self,
        key: &str,
        flavor: &'s Flavor,
        offering: &'s Offering,
    ) -> Option<&'s str> {
        match key {
            POOL => Some(self.name),
            HOSTNAME => Some(""),
            _ => flavor
                .node_label(offering, key)
                .or_else(|| self.spec.template.metadata.labels.get(key).map(String::as_str)),
        }
    }

    fn meets(&self, rule: &Requirement, flavor: &Flavor, offering: &Offering) -> bool {
        let key = rule.standard_key();
        let label = self.label(key, flavor, offering);
        if label.is_some() || self.flavor_keys.contains(key) {
            return rule.holds(label);
        }
        let own: Vec<_> = self
            .spec
            .template
            .spec
            .requirements
            .iter()
            .filter(|own| own.standard_key() == key)
            .collect();
        // Karpenter sets a label that the pool says nothing of only if it is well known.
        if own.is_empty() && key != REGION {
            return rule.holds(None);
        }
        rule.can_hold_with(&own)
    }
}

impl<'a> Machine<'a> {
    pub(super) fn name(&self) -> &'a str {
        &self.flavor.name
    }

    /// Empty if Karpenter believes that the DaemonSets alone overfill it, since it then never launches one.
    pub(super) fn ranges(&self) -> BTreeMap<String, Range> {
        if self.believed.values().any(|left| *left < Quantity::ZERO) {
            return BTreeMap::new();
        }
        let range = |(name, up_to): (&String, &Quantity)| {
            let above = amount(&self.room, name);
            (above < *up_to && (name != "pods" || above == Quantity::ZERO))
                .then(|| (name.clone(), Range { above, up_to: *up_to }))
        };
        self.believed.iter().filter_map(range).collect()
    }

    pub(super) fn fits_by_crowding(&self, workload: &Workload, daemons: &[Workload]) -> bool {
        let mut room = self.flavor.actual.allocatable.clone();
        let residents = self.residents.iter().map(|index| &daemons[*index]);
        for daemon in residents.filter(|daemon| daemon.prevails_over(workload)) {
            subtract(&mut room, &daemon.requests);
        }
        copies(&workload.requests, &room) > 0
    }
}

/// The allocatable that the provider settles on, once it has learned what it can.
fn told(flavor: &Flavor, learns: Learning) -> Resources {
    let Flavor { actual, advertised, .. } = flavor;
    match learns {
        Learning::Nothing => advertised.allocatable.clone(),
        Learning::Allocatable => actual.allocatable.clone(),
        Learning::Capacity => {
            let mut overhead = advertised.capacity.clone();
            subtract(&mut overhead, &advertised.allocatable);
            let mut allocatable = advertised.capacity.clone();
            allocatable.extend(actual.capacity.clone());
            subtract(&mut allocatable, &overhead);
            allocatable
        }
    }
}
