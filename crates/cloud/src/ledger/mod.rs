//! The cloud's books: true flavors, instances and faults. It knows no provider, and nothing of what Karpenter is told.
//! Pure: time is an argument, and events are collected for the caller.

mod faults;
mod launch;
mod launch_faults;
mod node;
mod saved;
mod stock;

use std::collections::BTreeMap;
use std::time::Duration;

use churnlab_journal::{Event, Instance, RemovalCause};
use churnlab_k8s::{Resources, add_resources};
use churnlab_plan::{CloudPlan, Effect, Fault, FixedNode};
use rand::SeedableRng;
use rand::rngs::ChaCha8Rng;

use crate::Error;
use faults::Armed;
pub(crate) use faults::{InstanceFault, Target};
pub(crate) use launch::{Joining, Launch, LaunchError, LaunchRequest};
pub(crate) use node::{NewNode, NodeLife, fixed_id};
pub(crate) use saved::SavedLedger;
pub(crate) use stock::Stock;

pub(crate) struct Ledger {
    terms: Terms,
    stock: Stock,
    /// Fixed nodes count against the account's quota.
    fixed_capacity: Resources,
    /// By provider id.
    fixed_lives: BTreeMap<String, NodeLife>,
    machines: BTreeMap<String, Machine>,
    launches_by_owner: BTreeMap<String, u32>,
    launches: u64,
    armed: Vec<Armed>,
    /// How many faults there have been of each identity.
    injected: BTreeMap<String, u64>,
    seed: u64,
    jitter: ChaCha8Rng,
    events: Vec<Event>,
}

/// As in a [`CloudPlan`].
#[derive(Default)]
struct Terms {
    boot: Duration,
    boot_jitter: Duration,
    ready: Duration,
    quota: Resources,
    idempotent: bool,
}

#[derive(Clone, Default)]
struct Machine {
    serial: u64,
    instance: Instance,
    token: String,
    life: NodeLife,
    /// If the provider writes the Node, its name is known only once it has joined.
    node: Option<String>,
    /// The Node that its kubelet has yet to register, and when.
    booting: Option<(Duration, NewNode)>,
    has_kubelet: bool,
    adopted: bool,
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
    pub(crate) instance_fault: InstanceFault,
}

impl Ledger {
    pub(crate) fn new(plan: &CloudPlan, fixed_nodes: &[FixedNode], seed: u64) -> Self {
        let mut ledger = Self {
            terms: Terms::default(),
            stock: Stock::default(),
            fixed_capacity: Resources::new(),
            fixed_lives: BTreeMap::new(),
            machines: BTreeMap::new(),
            launches_by_owner: BTreeMap::new(),
            launches: 0,
            armed: Vec::new(),
            injected: BTreeMap::new(),
            seed,
            jitter: ChaCha8Rng::seed_from_u64(seed),
            events: Vec::new(),
        };
        ledger.reconfigure(plan);
        for fixed in fixed_nodes {
            add_resources(&mut ledger.fixed_capacity, &fixed.flavor.actual.capacity);
            ledger.fixed_lives.insert(fixed_id(fixed), NodeLife::of(&fixed.flavor));
        }
        ledger
    }

    pub(crate) fn take_events(&mut self) -> Vec<Event> {
        std::mem::take(&mut self.events)
    }

    pub(crate) fn begin(&mut self, now: Duration) {
        self.armed.iter_mut().for_each(|armed| armed.since = now);
    }

    pub(crate) fn reconfigure(&mut self, plan: &CloudPlan) {
        let CloudPlan { boot, boot_jitter, ready, idempotent, .. } = *plan;
        self.terms = Terms { boot, boot_jitter, ready, idempotent, quota: plan.quota.clone() };
        self.stock.renew(plan);
    }

    pub(crate) fn stock(&self) -> &Stock {
        &self.stock
    }

    pub(crate) fn instance(&self, id: &str) -> Option<&Instance> {
        self.machines.get(id).map(|machine| &machine.instance)
    }

    pub(crate) fn has_drifted(&self, id: &str) -> bool {
        self.machines.get(id).is_some_and(|machine| machine.drifted)
    }

    pub(crate) fn has_joined(&self, id: &str) -> bool {
        self.machines.get(id).is_some_and(|machine| machine.joined)
    }

    /// Gives the name of the machine's Node, and how long it takes to boot.
    pub(crate) fn node_and_boot_time(&self, id: &str) -> Option<(String, Duration)> {
        let machine = self.machines.get(id).filter(|machine| machine.joined)?;
        Some((machine.node.clone()?, self.terms.boot))
    }

    pub(crate) fn is_interrupted(&self, id: &str) -> bool {
        self.machines.get(id).is_some_and(|machine| machine.interrupted)
    }

    pub(crate) fn is_deleting(&self, id: &str) -> bool {
        self.machines.get(id).is_some_and(|machine| machine.deleting)
    }

    pub(crate) fn has_launched_for(&self, claim: &str) -> bool {
        self.machines.values().any(|machine| machine.instance.claim == claim)
    }

    /// A claim has named the instance as its own. Returns the instance the first time.
    pub(crate) fn adopt(&mut self, id: &str, claim: &str) -> Option<&Instance> {
        let machine = self.machines.get_mut(id).filter(|machine| !machine.adopted)?;
        (machine.adopted, machine.instance.claim) = (true, claim.to_owned());
        Some(&machine.instance)
    }

    /// A Node has appeared. Returns what lies ahead of it.
    pub(crate) fn join(&mut self, id: &str, node: &str) -> NodeLife {
        let Some(machine) = self.machines.get_mut(id) else {
            let stranger = NodeLife { ready: self.terms.ready, ..NodeLife::default() };
            return self.fixed_lives.get(id).cloned().unwrap_or(stranger);
        };
        (machine.joined, machine.node) = (true, Some(node.to_owned()));
        machine.booting = None;
        machine.life.clone()
    }

    /// None if there is no such instance.
    pub(crate) fn delete(&mut self, id: &str, now: Duration) -> Option<Deletion> {
        let machine = self.machines.get_mut(id)?;
        if std::mem::replace(&mut machine.deleting, true) {
            return Some(Deletion::UnderWay);
        }
        let instance = machine.instance.clone();
        let delays = self.strike(Target::of(&instance), &instance.claim, now, |fault| {
            let Effect::SlowDelete(delay) = fault.effect else { return None };
            Some(delay)
        });
        Some(Deletion::Takes(delays.into_iter().max().unwrap_or_default()))
    }

    /// Returns the name of the Node that loses its kubelet, if there is or may be one.
    pub(crate) fn remove(&mut self, id: &str, cause: RemovalCause) -> Option<String> {
        let machine = self.machines.remove(id)?;
        self.stock.count(&machine.instance, -1);
        // Karpenter may well drain and delete it within the notice.
        let cause = if machine.interrupted { RemovalCause::Interrupted } else { cause };
        self.events.push(Event::Removed { instance: id.to_owned(), cause });
        machine.node.filter(|_| machine.has_kubelet)
    }

    /// Returns the instances that the fault strikes right now.
    pub(crate) fn inject(&mut self, fault: &Fault, now: Duration) -> Result<Vec<Victim>, Error> {
        let (origin, effect) = (fault.origin.clone(), fault.effect.name());

        let nth = self.injected.entry(faults::identity(fault)).or_default();
        *nth += 1;
        let mut armed = Armed::new(fault, now, self.seed, *nth);
        let Some(instance_fault) = InstanceFault::of(&fault.effect) else {
            self.armed.push(armed);
            return Ok(Vec::new());
        };
        let (wanted, eligible): (_, fn(&Machine) -> bool) = match instance_fault {
            InstanceFault::Drift => ("instance that has yet to drift", |machine| !machine.drifted),
            InstanceFault::Interrupt { .. } => ("running instance", |machine| !machine.interrupted),
            InstanceFault::Vanish | InstanceFault::StatusCheck => ("running instance", |_| true),
            InstanceFault::Rebalance => {
                ("spot instance", |machine| machine.instance.capacity_type == "spot")
            }
            InstanceFault::Outage | InstanceFault::Silence | InstanceFault::Condition => {
                ("instance with a Node", |machine| machine.joined)
            }
        };
        let mut exposed: Vec<_> = self.machines.values_mut().collect();
        exposed.retain(|machine| {
            !machine.deleting
                && eligible(machine)
                && Target::of(&machine.instance).is_in(&fault.scope)
        });
        if exposed.is_empty() && !fault.is_optional {
            return Err(Error::NoMatch { origin, effect, wanted });
        }
        exposed.sort_by_key(|machine| machine.serial);
        let victims = exposed.into_iter().filter_map(|machine| {
            self.events.push(armed.roll(&machine.instance.claim)?);
            machine.drifted |= instance_fault == InstanceFault::Drift;
            machine.interrupted |= matches!(instance_fault, InstanceFault::Interrupt { .. });
            Some(Victim {
                id: machine.instance.id.clone(),
                claim: machine.instance.claim.clone(),
                node: machine.node.clone().unwrap_or_default(),
                instance_fault,
            })
        });
        Ok(victims.collect())
    }

    pub(crate) fn unused_faults(&self) -> Vec<String> {
        let unused = self.armed.iter().filter(|armed| !armed.matched && !armed.fault.is_optional);
        unused.map(|Armed { fault, .. }| format!("{fault} ({})", fault.origin)).collect()
    }

    /// When the last of the wanted faults that are in force will be over. Each of them has struck the victim by that.
    pub(crate) fn strike_until(
        &mut self,
        victim: &str,
        now: Duration,
        wanted: impl Fn(&Fault) -> bool,
    ) -> Option<Duration> {
        self.strike(Target::default(), victim, now, |fault| wanted(fault).then_some(()));
        let holding = self
            .armed
            .iter()
            .filter(|armed| armed.covers(Target::default(), now) && wanted(&armed.fault));
        holding.filter_map(|armed| Some(armed.since.saturating_add(armed.fault.period?))).max()
    }

    /// Whether a fault that is a lasting state holds over the target. Being asked counts as its opportunity.
    pub(crate) fn is_under(
        &mut self,
        target: Target<'_>,
        now: Duration,
        wanted: impl Fn(&Fault) -> bool,
    ) -> bool {
        let holding =
            self.armed.iter_mut().filter(|armed| armed.covers(target, now) && wanted(&armed.fault));
        holding.fold(false, |_, armed| {
            armed.matched = true;
            true
        })
    }

    /// Gives an opportunity to each fault over the target that `select` wants, and returns its answers for those that strike.
    pub(crate) fn strike<T>(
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
