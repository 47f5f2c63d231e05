//! The cloud's books: flavors, instances and faults. Pure: time is an argument, and events are collected for the caller.

mod catalog;
mod faults;
mod launch;
mod mishaps;
mod reservations;
#[cfg(test)]
mod tests;

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use churnlab_journal::{Event, Instance, RemovalCause};
use churnlab_scenario::node_class::REVISION_ANNOTATION;
use churnlab_scenario::{
    Action, CloudPlan, Effect, Fault, Plan, Provider, Resources, add_resources,
};
use rand::SeedableRng;
use rand::rngs::ChaCha8Rng;

use crate::Error;
use crate::protocol::{Description, Listing, Refusal, Settings, joining_conditions};
use catalog::Catalog;
use faults::{Armed, Target};
pub(crate) use launch::{NewNode, NodeLife, fixed_id};
use reservations::RESERVATION_LABEL;

pub(crate) struct Ledger {
    plan: CloudPlan,
    catalog: Catalog,
    label_keys: BTreeSet<String>,
    /// Fixed nodes count against the account's quota.
    fixed_capacity: Resources,
    /// By provider id.
    fixed_lives: BTreeMap<String, NodeLife>,
    machines: BTreeMap<String, Machine>,
    /// How many instances each claim name has had.
    launches_by_claim: BTreeMap<String, u32>,
    launches: u64,
    armed: Vec<Armed>,
    /// How many faults there have been of each identity.
    injected: BTreeMap<String, u64>,
    seed: u64,
    jitter: ChaCha8Rng,
    events: Vec<Event>,
}

#[derive(Default)]
struct Machine {
    serial: u64,
    instance: Instance,
    claim_uid: String,
    description: Description,
    life: NodeLife,
    /// Upstream's provider picks the name, so there it is known only once the Node has joined.
    node: Option<String>,
    joined: bool,
    drifted: bool,
    interrupted: bool,
    deleting: bool,
}

#[derive(Debug, PartialEq, Eq)]
pub(crate) enum Deletion {
    Takes(Duration),
    UnderWay,
}

/// An existing instance that a fault has struck.
#[derive(Debug)]
pub(crate) struct Victim {
    pub(crate) id: String,
    pub(crate) claim: String,
    pub(crate) node: String,
}

impl Ledger {
    pub(crate) fn for_plan(plan: &Plan) -> Self {
        let mut ledger = Self::new(&plan.cloud, plan.seed);
        for fixed in &plan.nodes {
            add_resources(&mut ledger.fixed_capacity, &fixed.flavor.actual.capacity);
            ledger.fixed_lives.insert(fixed_id(fixed), NodeLife::of(&fixed.flavor));
        }
        // Karpenter's well-known labels are fixed when it starts, so they include those of flavors yet to come.
        for step in plan.all_steps() {
            if let Action::Cloud(later) = &step.action {
                ledger.label_keys.extend(later.label_keys());
            }
        }
        ledger
    }

    fn new(plan: &CloudPlan, seed: u64) -> Self {
        let mut catalog = Catalog::new(plan);
        Self {
            events: catalog.news(),
            plan: plan.clone(),
            catalog,
            label_keys: plan
                .label_keys()
                .into_iter()
                .chain([RESERVATION_LABEL.to_owned()])
                .collect(),
            fixed_capacity: Resources::new(),
            fixed_lives: BTreeMap::new(),
            machines: BTreeMap::new(),
            launches_by_claim: BTreeMap::new(),
            launches: 0,
            armed: Vec::new(),
            injected: BTreeMap::new(),
            seed,
            jitter: ChaCha8Rng::seed_from_u64(seed),
        }
    }

    pub(crate) fn take_events(&mut self) -> Vec<Event> {
        std::mem::take(&mut self.events)
    }

    pub(crate) fn is_upstream(&self) -> bool {
        self.plan.provider != Provider::Lab
    }

    pub(crate) fn settings(&self) -> Settings {
        Settings {
            upstream: self.is_upstream(),
            capacity_fix: self.plan.provider == Provider::UpstreamKwok { capacity_fix: true },
            label_keys: self.label_keys.clone(),
            reservation_label: RESERVATION_LABEL,
            revision_annotation: REVISION_ANNOTATION,
            joining_conditions: joining_conditions(None),
        }
    }

    pub(crate) fn begin(&mut self, now: Duration) {
        self.armed.iter_mut().for_each(|armed| armed.since = now);
    }

    pub(crate) fn reconfigure(&mut self, plan: &CloudPlan) {
        self.plan = plan.clone();
        self.catalog.stock(plan);
        self.events.extend(self.catalog.news());
    }

    pub(crate) fn list_flavors(
        &mut self,
        pool: &str,
        known: u64,
        now: Duration,
    ) -> Result<Listing, Refusal> {
        let target = Target { pool, ..Target::default() };
        let failing = |fault: &Fault| (fault.effect == Effect::CatalogError).then_some(());
        match self.strike(target, &target.to_string(), now, failing).is_empty() {
            true => Ok(self.catalog.list(pool, known, now)),
            false => Err(Refusal::Failed(format!("injected fault: no catalog for {target}"))),
        }
    }

    pub(crate) fn describe(&self, id: &str) -> Result<Description, Refusal> {
        let machine = self.machines.get(id).ok_or_else(|| Refusal::no_instance(id))?;
        Ok(machine.description.clone())
    }

    pub(crate) fn describe_all(&self) -> Vec<Description> {
        self.machines.values().map(|machine| machine.description.clone()).collect()
    }

    pub(crate) fn has_drifted(&self, id: &str) -> bool {
        self.machines.get(id).is_some_and(|machine| machine.drifted)
    }

    /// A Node has appeared. Returns what lies ahead of it.
    pub(crate) fn join(&mut self, id: &str, node: &str) -> NodeLife {
        let Some(machine) = self.machines.get_mut(id) else {
            let stranger = NodeLife { ready: self.plan.ready, ..NodeLife::default() };
            return self.fixed_lives.get(id).cloned().unwrap_or(stranger);
        };
        (machine.joined, machine.node) = (true, Some(node.to_owned()));
        if self.catalog.learn(&machine.instance.pool, &machine.instance.flavor, self.plan.learns) {
            self.events.extend(self.catalog.news());
        }
        machine.life.clone()
    }

    pub(crate) fn delete(&mut self, id: &str, now: Duration) -> Result<Deletion, Refusal> {
        let machine = self.machines.get_mut(id).ok_or_else(|| Refusal::no_instance(id))?;
        if std::mem::replace(&mut machine.deleting, true) {
            return Ok(Deletion::UnderWay);
        }
        let instance = machine.instance.clone();
        let delays =
            self.strike(Target::of(&instance), &instance.claim, now, |fault| match fault.effect {
                Effect::SlowDelete(delay) => Some(delay),
                _ => None,
            });
        Ok(Deletion::Takes(delays.into_iter().max().unwrap_or_default()))
    }

    /// Returns the name of the instance's Node, if it has or may get one.
    pub(crate) fn remove(&mut self, id: &str, cause: RemovalCause) -> Option<String> {
        let machine = self.machines.remove(id)?;
        self.catalog.count(&machine.instance, -1);
        // Karpenter may well drain and delete it within the notice.
        let cause = if machine.interrupted { RemovalCause::Interrupted } else { cause };
        self.events.push(Event::Removed { instance: id.to_owned(), cause });
        machine.node
    }

    /// Returns the instances that the fault strikes right now.
    pub(crate) fn inject(&mut self, fault: &Fault, now: Duration) -> Result<Vec<Victim>, Error> {
        let (origin, effect) = (fault.origin.clone(), fault.effect.name());

        let nth = self.injected.entry(faults::identity(fault)).or_default();
        *nth += 1;
        let mut armed = Armed::new(fault, now, self.seed, *nth);
        let (wanted, eligible): (_, fn(&Machine) -> bool) = match fault.effect {
            Effect::Drift => ("instance that has yet to drift", |machine| !machine.drifted),
            Effect::Interrupt { .. } => ("running instance", |machine| !machine.interrupted),
            Effect::Vanish => ("running instance", |_| true),
            Effect::NotReady | Effect::Unreachable => {
                ("instance with a Node", |machine| machine.joined)
            }
            _ => {
                self.armed.push(armed);
                return Ok(Vec::new());
            }
        };
        let mut exposed: Vec<_> = self.machines.values_mut().collect();
        exposed.retain(|machine| {
            !machine.deleting
                && eligible(machine)
                && Target::of(&machine.instance).is_in(&fault.scope)
        });
        if exposed.is_empty() {
            return Err(Error::NoMatch { origin, effect, wanted });
        }
        exposed.sort_by_key(|machine| machine.serial);
        let victims = exposed.into_iter().filter_map(|machine| {
            self.events.push(armed.roll(&machine.instance.claim)?);
            machine.drifted |= fault.effect == Effect::Drift;
            machine.interrupted |= matches!(fault.effect, Effect::Interrupt { .. });
            Some(Victim {
                id: machine.instance.id.clone(),
                claim: machine.instance.claim.clone(),
                node: machine.node.clone().unwrap_or_default(),
            })
        });
        Ok(victims.collect())
    }

    pub(crate) fn unused_faults(&self) -> Vec<String> {
        let unused = self.armed.iter().filter(|armed| !armed.matched);
        unused.map(|Armed { fault, .. }| format!("{fault} ({})", fault.origin)).collect()
    }

    /// Gives an opportunity to each fault over the target that `select` wants, and returns its answers for those that strike.
    fn strike<T>(
        &mut self,
        target: Target<'_>,
        victim: &str,
        now: Duration,
        select: impl Fn(&Fault) -> Option<T>,
    ) -> Vec<T> {
        let covering = self.armed.iter_mut().filter(|armed| armed.covers(target, now));
        let struck = covering.filter_map(|armed| {
            let selected = select(&armed.fault)?;
            self.events.push(armed.roll(victim)?);
            Some(selected)
        });
        struck.collect()
    }
}
