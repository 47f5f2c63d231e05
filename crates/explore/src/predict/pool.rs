//! A NodePool's flavors, each with the room that Karpenter believes it has and the room that it has.

use std::collections::{BTreeMap, BTreeSet};

use churnlab_scenario::{
    CloudPlan, Flavor, Learning, Manifest, Offering, Pick, Quantity, Resources, amount,
};
use serde_json::Value;

use super::workload::{Requirement, Workload};
use super::{Range, copies, subtract};
use crate::{items, text};

pub(super) struct Pool<'a> {
    pub(super) name: &'a str,
    pub(super) machines: Vec<Machine<'a>>,
    template: &'a Value,
    requirements: Vec<Requirement>,
    /// Labels that the cloud decides. A pool's requirement on any other makes Karpenter set it.
    flavor_keys: BTreeSet<&'a str>,
    pick: Pick,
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
    pub(super) fn new(pool: &'a Manifest, cloud: &'a CloudPlan, daemons: &[Workload]) -> Self {
        let spec = &pool.object["spec"];
        let every_flavor = cloud.flavors.iter().chain(cloud.pool_flavors.values().flatten());
        let mut this = Self {
            name: pool.name(),
            machines: Vec::new(),
            template: &spec["template"],
            requirements: Requirement::list(&spec["template"]["spec"]["requirements"]),
            flavor_keys: every_flavor.flat_map(|it| it.labels.keys()).map(String::as_str).collect(),
            pick: cloud.pick,
        };
        let flavors = cloud.pool_flavors.get(this.name).unwrap_or(&cloud.flavors);
        this.machines = (flavors.iter().filter(|flavor| is_within(flavor, &spec["limits"])))
            .filter_map(|flavor| this.machine(flavor, cloud.learns, daemons))
            .collect();
        this
    }

    fn machine(
        &self,
        flavor: &'a Flavor,
        learns: Learning,
        daemons: &[Workload],
    ) -> Option<Machine<'a>> {
        let mut offerings: Vec<_> = flavor.offerings.iter().collect();
        offerings.retain(|it| self.requirements.iter().all(|rule| self.meets(rule, flavor, it)));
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
        let holds = |term: &Vec<_>| term.iter().all(|rule| self.meets(rule, flavor, offering));
        items(&self.template["spec"]["taints"]).iter().all(|taint| workload.tolerates(taint))
            && workload.terms.iter().any(holds)
    }

    fn meets(&self, rule: &Requirement, flavor: &Flavor, offering: &Offering) -> bool {
        let key = rule.key.as_str();
        let label = match key {
            "karpenter.sh/nodepool" => Some(self.name),
            "node.kubernetes.io/instance-type" => Some(flavor.name.as_str()),
            "topology.kubernetes.io/zone" => Some(offering.zone.as_str()),
            "karpenter.sh/capacity-type" => Some(offering.capacity_type.as_str()),
            "kubernetes.io/hostname" => Some(""),
            _ => (flavor.labels.get(key).map(String::as_str))
                .or(self.template["metadata"]["labels"].get(key).map(text)),
        };
        if label.is_some() || self.flavor_keys.contains(key) {
            return rule.holds(label);
        }
        let own: Vec<_> = self.requirements.iter().filter(|own| own.key == key).collect();
        if own.is_empty() && key != "topology.kubernetes.io/region" {
            return rule.holds(None);
        }
        let named = own.iter().copied().chain([rule]).flat_map(|it| &it.values);
        let unnamed = [None, Some("0"), Some("999999999999")];
        (named.map(|value| Some(value.as_str())).chain(unnamed))
            .any(|value| rule.holds(value) && own.iter().all(|own| own.holds(value)))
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

fn is_within(flavor: &Flavor, limits: &Value) -> bool {
    limits.as_object().into_iter().flatten().all(|(name, limit)| {
        let limit = limit.as_str().map_or_else(|| limit.to_string(), str::to_owned).parse();
        limit.ok().is_none_or(|limit| amount(&flavor.advertised.capacity, name) <= limit)
    })
}
