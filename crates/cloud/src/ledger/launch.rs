//! A launch: the choice of offering, and the Node that will come of it.

use std::time::Duration;

use churnlab_journal::{Event, Instance};
use churnlab_scenario::labels::{CAPACITY_TYPE, FLAVOR, HOSTNAME, ZONE};
use churnlab_scenario::{Figures, FixedNode, Flavor, Labels, Offering, Pick, Resources, Taint};
use rand::RngExt;

use super::faults::Target;
use super::reservations::labels_of;
use super::{Ledger, Machine};
use crate::LAYOUT_ANNOTATION;
use crate::protocol::{Claim, Description, ListedFlavor, Refusal, UpstreamLaunch};

#[derive(Debug)]
pub(crate) struct Launch {
    pub(crate) description: Description,
    /// Until Karpenter gets its answer. The boot starts then.
    pub(crate) delay: Duration,
    pub(crate) boot: Duration,
    /// None if it never joins.
    pub(crate) node: Option<NewNode>,
    pub(crate) overlay_added_resources: bool,
}

/// A Node as it joins.
#[derive(Debug)]
pub(crate) struct NewNode {
    pub(crate) name: String,
    pub(crate) labels: Labels,
    pub(crate) taints: Vec<Taint>,
    pub(crate) figures: Figures,
}

/// What happens to a Node, timed from when it joins.
#[derive(Debug, Clone, Default)]
pub(crate) struct NodeLife {
    pub(crate) ready: Duration,
    /// The keys of the taints that lift at Ready.
    pub(crate) startup_taints: Vec<String>,
    pub(crate) timed_taints: Vec<(Duration, String)>,
    pub(crate) late_resources: Vec<(Duration, Figures)>,
    pub(crate) attach_limit: Option<u32>,
    pub(crate) pod_addresses: Option<u32>,
}

impl NodeLife {
    pub(super) fn of(flavor: &Flavor) -> Self {
        let Flavor { attach_limit, pod_addresses, .. } = *flavor;
        Self { attach_limit, pod_addresses, ..Self::default() }
    }
}

pub(crate) fn fixed_id(fixed: &FixedNode) -> String {
    format!("fixed://{}", fixed.name)
}

impl NewNode {
    pub(crate) fn fixed(fixed: &FixedNode) -> Self {
        let flavor = &fixed.flavor;
        let mut labels = flavor.labels.clone();
        labels.insert(HOSTNAME.to_owned(), fixed.name.clone());
        labels.insert(FLAVOR.to_owned(), flavor.name.clone());
        let in_its_zone =
            |it: &&Offering| fixed.labels.get(ZONE).is_none_or(|zone| *zone == it.zone);
        if let Some(offering) = flavor.offerings.iter().find(in_its_zone) {
            labels.insert(ZONE.to_owned(), offering.zone.clone());
            labels.extend(offering.labels.clone());
        }
        labels.extend(fixed.labels.clone());
        let (name, taints) = (fixed.name.clone(), fixed.taints.clone());
        Self { name, labels, taints, figures: flavor.actual.clone() }
    }
}

impl Ledger {
    /// The instance that this claim already has, if launches are idempotent.
    pub(crate) fn repeated_launch(&self, claim: &Claim) -> Option<Description> {
        if !self.plan.idempotent {
            return None;
        }
        let earlier = self.machines.values().find(|machine| machine.claim_uid == claim.uid)?;
        Some(earlier.description.clone())
    }

    pub(crate) fn launch(
        &mut self,
        claim: &Claim,
        candidates: &[ListedFlavor],
        now: Duration,
    ) -> Result<Launch, Refusal> {
        self.try_launch(claim, candidates, now).inspect_err(|refusal| {
            self.events.push(Event::LaunchFailed {
                claim: claim.name.clone(),
                pool: claim.pool.clone(),
                reason: refusal.to_string(),
            });
        })
    }

    /// Books a launch that upstream's provider has made, and returns its boot time.
    pub(crate) fn record_upstream(&mut self, launch: &UpstreamLaunch) -> Result<Duration, Refusal> {
        let UpstreamLaunch { claim, instance: id, flavor, zone, capacity_type } = launch;
        let target = Target { pool: &claim.pool, flavor, zone, capacity_type };
        let mut machine = self.machine(claim, target)?;
        machine.instance.id.clone_from(id);
        let boot = self.boot_time(&machine.instance);
        self.book(machine);
        Ok(boot)
    }

    fn try_launch(
        &mut self,
        claim: &Claim,
        candidates: &[ListedFlavor],
        now: Duration,
    ) -> Result<Launch, Refusal> {
        let (listed, target) = self.choose(&claim.pool, candidates, now).ok_or_else(|| {
            Refusal::InsufficientCapacity("no offering that suits the claim is available".into())
        })?;
        let mut machine = self.machine(claim, target)?;
        let added = self.added_by_overlay(listed, target)?;
        machine.instance.actual.capacity.extend(added.clone());
        machine.instance.actual.allocatable.extend(added.clone());
        if !machine.instance.initial {
            self.obstruct(&machine.instance, now)?;
        }

        let mut labels = claim.labels.clone();
        labels.extend(self.flavor(target)?.labels.clone());
        labels.extend(labels_of(target.flavor, self.offering(target)?));
        labels.insert(FLAVOR.to_owned(), target.flavor.to_owned());
        labels.insert(ZONE.to_owned(), target.zone.to_owned());
        labels.insert(CAPACITY_TYPE.to_owned(), target.capacity_type.to_owned());
        let node = self.new_node(claim, &machine.instance, labels.clone());
        machine.node = Some(node.name.clone());
        let id = machine.instance.id.clone();
        let mut launch = Launch {
            description: Description { id, labels, figures: listed.figures.clone() },
            delay: Duration::ZERO,
            boot: self.boot_time(&machine.instance),
            node: Some(node),
            overlay_added_resources: !added.is_empty(),
        };
        if !machine.instance.initial {
            self.spoil(&mut launch, &mut machine, now);
        }
        machine.description = launch.description.clone();
        self.book(machine);
        Ok(launch)
    }

    fn choose<'a>(
        &self,
        pool: &'a str,
        candidates: &'a [ListedFlavor],
        now: Duration,
    ) -> Option<(&'a ListedFlavor, Target<'a>)> {
        let options = candidates.iter().flat_map(|listed| {
            listed.offerings.iter().map(move |offering| {
                let (zone, capacity_type) = (&offering.zone, &offering.capacity_type);
                (listed, Target { pool, flavor: &listed.name, zone, capacity_type }, offering.price)
            })
        });
        let available = options.filter(|(_, target, _)| {
            !self.catalog.hides(*target, now) && !self.catalog.is_used_up(*target)
        });
        let best = available.min_by(|(_, a, a_price), (_, b, b_price)| {
            let (by_price, by_name) = (a_price.total_cmp(b_price), a.flavor.cmp(b.flavor));
            let by_rule = match self.plan.pick {
                Pick::Cheapest => by_price.then(by_name),
                Pick::FirstByName => by_name.then(by_price),
            };
            by_rule.then((a.zone, a.capacity_type).cmp(&(b.zone, b.capacity_type)))
        });
        best.map(|(listed, target, _)| (listed, target))
    }

    fn flavor(&self, target: Target<'_>) -> Result<&Flavor, Refusal> {
        let mut flavors = self.catalog.flavors(target.pool).iter();
        flavors.find(|flavor| flavor.name == target.flavor).ok_or_else(|| withdrawn(target))
    }

    fn offering(&self, target: Target<'_>) -> Result<&Offering, Refusal> {
        let mut offerings = self.flavor(target)?.offerings.iter();
        offerings
            .find(|it| it.zone == target.zone && it.capacity_type == target.capacity_type)
            .ok_or_else(|| withdrawn(target))
    }

    fn added_by_overlay(
        &self,
        listed: &ListedFlavor,
        target: Target<'_>,
    ) -> Result<Resources, Refusal> {
        let Flavor { actual, advertised, .. } = self.flavor(target)?;
        let mut added = listed.figures.capacity.clone();
        added.retain(|name, _| {
            !actual.capacity.contains_key(name) && !advertised.capacity.contains_key(name)
        });
        Ok(added)
    }

    /// The machine that the claim would get. It is billed at the catalog's price, whatever an overlay says.
    fn machine(&self, claim: &Claim, target: Target<'_>) -> Result<Machine, Refusal> {
        let (flavor, offering) = (self.flavor(target)?, self.offering(target)?);
        let (serial, initial) =
            (self.launches + 1, claim.annotations.contains_key(LAYOUT_ANNOTATION));
        Ok(Machine {
            serial,
            instance: Instance {
                id: format!("churnlab://i-{serial:05}"),
                claim: claim.name.clone(),
                pool: claim.pool.clone(),
                flavor: flavor.name.clone(),
                zone: offering.zone.clone(),
                capacity_type: offering.capacity_type.clone(),
                price: offering.price,
                actual: flavor.actual.clone(),
                initial,
            },
            claim_uid: claim.uid.clone(),
            life: NodeLife {
                ready: if initial { Duration::ZERO } else { self.plan.ready },
                startup_taints: claim.startup_taints.iter().map(|it| it.key.clone()).collect(),
                ..NodeLife::of(flavor)
            },
            ..Machine::default()
        })
    }

    fn book(&mut self, machine: Machine) {
        self.launches = machine.serial;
        self.catalog.count(&machine.instance, 1);
        self.events.push(Event::Launched(machine.instance.clone()));
        self.machines.insert(machine.instance.id.clone(), machine);
    }

    fn boot_time(&mut self, instance: &Instance) -> Duration {
        if instance.initial {
            return Duration::ZERO;
        }
        self.plan.boot.saturating_add(self.plan.boot_jitter.mul_f64(self.jitter.random()))
    }

    fn new_node(&mut self, claim: &Claim, instance: &Instance, mut labels: Labels) -> NewNode {
        let launches = self.launches_by_claim.entry(claim.name.clone()).or_default();
        *launches += 1;
        let name = match *launches {
            1 => claim.name.clone(),
            nth => format!("{}-{nth}", claim.name),
        };
        labels.insert(HOSTNAME.to_owned(), name.clone());
        let unregistered = Taint {
            key: "karpenter.sh/unregistered".to_owned(),
            value: None,
            effect: "NoExecute".to_owned(),
        };
        let mut node = NewNode { name, labels, taints: vec![], figures: instance.actual.clone() };
        for taint in claim.taints.iter().chain(&claim.startup_taints).chain([&unregistered]) {
            add_taint(&mut node, taint.clone());
        }
        node
    }
}

fn withdrawn(target: Target<'_>) -> Refusal {
    Refusal::InsufficientCapacity(format!("{target} is no longer on offer"))
}

/// The API server refuses two taints of one key and effect.
pub(super) fn add_taint(node: &mut NewNode, taint: Taint) {
    if !node.taints.iter().any(|it| it.key == taint.key && it.effect == taint.effect) {
        node.taints.push(taint);
    }
}
