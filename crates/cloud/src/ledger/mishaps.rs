//! What can refuse a launch, or spoil one that goes ahead: quotas and armed faults.

use std::time::Duration;

use churnlab_journal::Instance;
use churnlab_scenario::{Effect, Fault, Figures, Quantity, Resources, Scope, amount};

use super::faults::Target;
use super::launch::{Launch, NodeLife, add_taint};
use super::{Ledger, Machine};
use crate::protocol::Refusal;

impl Ledger {
    /// Lets each thing that can refuse a launch have its turn.
    pub(super) fn obstruct(&mut self, instance: &Instance, now: Duration) -> Result<(), Refusal> {
        let target = Target::of(instance);
        let failing = |fault: &Fault| (fault.effect == Effect::LaunchError).then_some(());
        if !self.strike(target, &instance.claim, now, failing).is_empty() {
            return Err(Refusal::Failed(format!("injected fault: cannot launch {target}")));
        }
        if let Some(resource) = self.exceeded_quota(instance, now) {
            let reason = format!("launching {target} would exceed the quota of {resource}");
            return Err(Refusal::InsufficientCapacity(reason));
        }
        let shortages = self.strike(target, &instance.claim, now, |fault| match fault.effect {
            Effect::InsufficientCapacity { hide } => Some((hide, fault.scope.clone())),
            _ => None,
        });
        if shortages.is_empty() {
            return Ok(());
        }
        for (hiding, mut scope) in shortages {
            let Some(hiding) = hiding else { continue };
            if !hiding.whole_scope {
                scope.flavors = vec![instance.flavor.clone()];
                scope.zones = vec![instance.zone.clone()];
                scope.capacity_types = vec![instance.capacity_type.clone()];
            }
            self.catalog.hide(scope, now.saturating_add(hiding.period));
        }
        Err(Refusal::InsufficientCapacity(format!("injected fault: no capacity for {target}")))
    }

    /// Lets faults change a launch that goes ahead.
    pub(super) fn spoil(&mut self, launch: &mut Launch, machine: &mut Machine, now: Duration) {
        let Machine { instance, life, .. } = machine;
        let applying = |fault: &Fault| spoils(&fault.effect, launch, instance);
        for effect in self.strike(Target::of(instance), &instance.claim, now, applying) {
            apply(effect, launch, life);
        }
    }

    fn exceeded_quota(&mut self, instance: &Instance, now: Duration) -> Option<String> {
        let exceeded = |quota: &Resources, scope: &Scope, besides: &Resources| {
            let over = quota.iter().find(|(name, limit)| {
                let live = self.machines.values().map(|machine| &machine.instance);
                let counted = live.filter(|other| Target::of(other).is_in(scope));
                let held: Quantity = counted.map(|it| amount(&it.actual.capacity, name)).sum();
                let more = amount(&instance.actual.capacity, name);
                more > Quantity::ZERO && held + amount(besides, name) + more > **limit
            });
            over.map(|(name, limit)| format!("{limit} {name}"))
        };
        let account = exceeded(&self.plan.quota, &Scope::default(), &self.fixed_capacity);
        account.or_else(|| {
            let mut covering =
                self.armed.iter_mut().filter(|it| it.covers(Target::of(instance), now));
            covering.find_map(|armed| {
                let Effect::Quota(quota) = &armed.fault.effect else { return None };
                let resource = exceeded(quota, &armed.fault.scope, &Resources::new())?;
                self.events.push(armed.roll(&instance.claim)?);
                Some(resource)
            })
        })
    }
}

/// The effect, if it would change a launch that goes ahead.
fn spoils(effect: &Effect, launch: &Launch, instance: &Instance) -> Option<Effect> {
    let applies = match effect {
        Effect::SlowLaunch(_) | Effect::NeverJoins | Effect::Taint { .. } => true,
        Effect::OmitLabels(keys) => {
            keys.iter().any(|it| launch.description.labels.contains_key(it))
        }
        Effect::LateResource { name, .. } => instance.actual.capacity.contains_key(name),
        _ => false,
    };
    applies.then(|| effect.clone())
}

fn apply(effect: Effect, launch: &mut Launch, life: &mut NodeLife) {
    match (effect, &mut launch.node) {
        (Effect::SlowLaunch(delay), _) => launch.delay = launch.delay.max(delay),
        (Effect::OmitLabels(keys), _) => {
            launch.description.labels.retain(|key, _| !keys.contains(key));
        }
        (Effect::NeverJoins, node) => *node = None,
        (Effect::Taint { taint, lifts_after }, Some(node)) => {
            life.startup_taints.retain(|key| *key != taint.key);
            life.timed_taints.extend(lifts_after.map(|time| (time, taint.key.clone())));
            add_taint(node, taint);
        }
        (Effect::LateResource { name, appears_after }, Some(node)) => {
            let late = Figures {
                capacity: node.figures.capacity.remove_entry(&name).into_iter().collect(),
                allocatable: node.figures.allocatable.remove_entry(&name).into_iter().collect(),
            };
            life.late_resources.extend(appears_after.map(|time| (time, late)));
        }
        _ => {}
    }
}
