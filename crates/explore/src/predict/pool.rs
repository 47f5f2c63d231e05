//! A NodePool's flavors, each with the room that Karpenter believes it has and the room that it has.

use std::collections::{BTreeMap, BTreeSet};

use churnlab_scenario::labels::{CAPACITY_TYPE, FLAVOR, HOSTNAME, POOL, REGION, ZONE};
use churnlab_scenario::{
    ApiResources, CloudPlan, Flavor, Labels, Learning, Manifest, Offering, Pick, Quantity,
    Resources, amount, resources_from_api,
};
use k8s_openapi::api::core::v1::Taint;
use serde::Deserialize;

use super::requirement::Requirement;
use super::workload::Workload;
use super::{Error, Range, copies, read, subtract};

pub(super) struct Pool<'a> {
    pub(super) name: &'a str,
    pub(super) machines: Vec<Machine<'a>>,
    spec: PoolSpec,
    labels: Labels,
    claims: ClaimSpec,
    /// Labels that the cloud decides. A pool's requirement on any other makes Karpenter set it.
    flavor_keys: BTreeSet<&'a str>,
    pick: Pick,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct PoolSpec {
    replicas: Option<u64>,
    weight: i64,
    limits: ApiResources,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct ClaimSpec {
    requirements: Vec<Requirement>,
    taints: Vec<Taint>,
}

pub(super) struct Machine<'a> {
    pub(super) flavor: &'a Flavor,
    /// Those that the pool allows, cheapest first.
    offerings: Vec<&'a Offering>,
    pub(super) believed: Resources,
    pub(super) room: Resources,
    /// The positions of the DaemonSets whose pods run on it.
    residents: Vec<usize>,
}

impl<'a> Pool<'a> {
    pub(super) fn new(
        pool: &'a Manifest,
        cloud: &'a CloudPlan,
        daemons: &[Workload],
    ) -> Result<Self, Error> {
        let every_flavor = cloud.flavors.iter().chain(cloud.pool_flavors.values().flatten());
        let mut this = Self {
            name: pool.name(),
            machines: Vec::new(),
            spec: read(pool, "/spec")?,
            labels: read(pool, "/spec/template/metadata/labels")?,
            claims: read(pool, "/spec/template/spec")?,
            flavor_keys: every_flavor.flat_map(|it| it.labels.keys()).map(String::as_str).collect(),
            pick: cloud.pick,
        };
        let limits = resources_from_api(Some(&this.spec.limits));
        let is_within_limits = |flavor: &&Flavor| {
            limits.iter().all(|(name, limit)| amount(&flavor.advertised.capacity, name) <= *limit)
        };
        let flavors = cloud.pool_flavors.get(this.name).unwrap_or(&cloud.flavors);
        let allowed = flavors.iter().filter(is_within_limits);
        this.machines = allowed.filter_map(|it| this.machine(it, cloud.learns, daemons)).collect();
        Ok(this)
    }

    /// It keeps a fixed size, whatever is pending.
    pub(super) fn is_static(&self) -> bool {
        self.spec.replicas.is_some()
    }

    pub(super) fn weight(&self) -> i64 {
        self.spec.weight
    }

    fn machine(
        &self,
        flavor: &'a Flavor,
        learns: Learning,
        daemons: &[Workload],
    ) -> Option<Machine<'a>> {
        let mut offerings: Vec<_> = flavor.offerings.iter().collect();
        offerings.retain(|it| self.meets_all(&self.claims.requirements, flavor, it));
        offerings.sort_by(|a, b| a.price.total_cmp(&b.price).then(a.zone.cmp(&b.zone)));
        let launched = *offerings.first()?;
        let (mut believed, mut room) = (told(flavor, learns), flavor.actual.allocatable.clone());
        let mut residents = Vec::new();
        for (index, daemon) in daemons.iter().enumerate() {
            if offerings.iter().any(|offering| self.suits(daemon, flavor, offering)) {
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
        let suited = machine.offerings.iter().find(|it| self.suits(workload, machine.flavor, it));
        suited.map(|offering| offering.price)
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

    fn suits(&self, workload: &Workload, flavor: &Flavor, offering: &Offering) -> bool {
        self.claims.taints.iter().all(|taint| workload.tolerates(taint))
            && workload.terms.iter().any(|term| self.meets_all(term, flavor, offering))
    }

    fn meets_all(&self, rules: &[Requirement], flavor: &Flavor, offering: &Offering) -> bool {
        rules.iter().all(|rule| self.meets(rule, flavor, offering))
    }

    fn meets(&self, rule: &Requirement, flavor: &Flavor, offering: &Offering) -> bool {
        let key = rule.key();
        let label = match key {
            POOL => Some(self.name),
            FLAVOR => Some(flavor.name.as_str()),
            ZONE => Some(offering.zone.as_str()),
            CAPACITY_TYPE => Some(offering.capacity_type.as_str()),
            HOSTNAME => Some(""),
            _ => flavor.labels.get(key).or(self.labels.get(key)).map(String::as_str),
        };
        if label.is_some() || self.flavor_keys.contains(key) {
            return rule.holds(label);
        }
        let own: Vec<_> = self.claims.requirements.iter().filter(|own| own.key() == key).collect();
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
            let mut allocatable = actual.capacity.clone();
            subtract(&mut allocatable, &overhead);
            allocatable
        }
    }
}
