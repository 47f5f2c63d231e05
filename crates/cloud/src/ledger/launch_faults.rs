//! What can refuse a launch, or change one that goes ahead: quotas and armed faults.

use std::time::Duration;

use churnlab_catalog::Figures;
use churnlab_journal::Instance;
use churnlab_k8s::{Quantity, Resources, amount};
use churnlab_plan::{Effect, Fault, Scope};

use super::faults::Target;
use super::launch::{Launch, LaunchError};
use super::node::NodeLife;
use super::{Ledger, Machine};

impl Ledger {
    /// Lets each thing that can refuse a launch have its turn.
    pub(super) fn check_refusals(
        &mut self,
        instance: &Instance,
        now: Duration,
    ) -> Result<(), LaunchError> {
        let (wanted, victim) = (Target::of(instance), &instance.claim);
        let target = wanted.to_string();
        let failing = |fault: &Fault| (fault.effect == Effect::LaunchError).then_some(());
        if !self.strike(wanted, victim, now, failing).is_empty() {
            return Err(LaunchError::Failed { target });
        }
        if let Some(quota) = self.exceeded_quota(instance, now) {
            return Err(LaunchError::OverQuota { target, quota });
        }
        let lacking = |it: &Fault| {
            matches!(it.effect, Effect::InsufficientCapacity { .. }).then(|| it.clone())
        };
        match self.strike(wanted, victim, now, lacking) {
            faults if faults.is_empty() => Ok(()),
            faults => Err(LaunchError::Shortage { target, faults }),
        }
    }

    /// Lets faults change a launch that goes ahead.
    pub(super) fn apply_launch_faults(
        &mut self,
        launch: &mut Launch,
        machine: &mut Machine,
        now: Duration,
    ) {
        let Machine { instance, life, .. } = machine;
        let applying = |fault: &Fault| change_by(&fault.effect, instance);
        for change in self.strike(Target::of(instance), &instance.claim, now, applying) {
            change(launch, life);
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
        let account = exceeded(&self.terms.quota, &Scope::default(), &self.fixed_capacity);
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

type LaunchChange = Box<dyn FnOnce(&mut Launch, &mut NodeLife)>;

/// How the effect would change a launch that goes ahead, if at all.
fn change_by(effect: &Effect, instance: &Instance) -> Option<LaunchChange> {
    Some(match effect.clone() {
        Effect::SlowLaunch(delay) => {
            Box::new(move |launch, _| launch.delay = launch.delay.max(delay))
        }
        Effect::NeverJoins => Box::new(|launch, _| launch.node = None),
        Effect::Taint { taint, lifts_after } => Box::new(move |launch, life| {
            let Some(node) = &mut launch.node else { return };
            life.startup_taints.retain(|key| *key != taint.key);
            life.timed_taints.extend(lifts_after.map(|time| (time, taint.key.clone())));
            node.add_taint(taint);
        }),
        Effect::LateResource { name, appears_after } => {
            instance.actual.capacity.get(&name)?;
            Box::new(move |launch, life| {
                let Some(node) = &mut launch.node else { return };
                let late = Figures {
                    capacity: node.figures.capacity.remove_entry(&name).into_iter().collect(),
                    allocatable: node.figures.allocatable.remove_entry(&name).into_iter().collect(),
                };
                life.late_resources.extend(appears_after.map(|time| (time, late)));
            })
        }
        Effect::LaunchError
        | Effect::InsufficientCapacity { .. }
        | Effect::Quota(_)
        | Effect::SlowDelete(_)
        | Effect::CatalogError
        | Effect::OmitLabels(_)
        | Effect::Drift
        | Effect::Interrupt { .. }
        | Effect::Vanish
        | Effect::NotReady
        | Effect::Unreachable
        | Effect::NodeCondition { .. }
        | Effect::NodeClassNotReady
        | Effect::Aws(_)
        | Effect::StaleView { .. }
        | Effect::WriteError { .. }
        | Effect::AfterWrite { .. } => return None,
    })
}
