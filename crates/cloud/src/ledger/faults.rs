//! Armed faults, and whether one strikes at an opportunity.

use std::fmt;
use std::time::Duration;

use churnlab_catalog::Offering;
use churnlab_journal::{Event, Instance};
use churnlab_plan::{AwsEffect, Effect, Fault, Scope};
use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};
use sha2::{Digest, Sha256};

/// What a fault may strike. A listing of the catalog has only a pool.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Target<'a> {
    pub(crate) pool: &'a str,
    pub(crate) flavor: &'a str,
    pub(crate) zone: &'a str,
    pub(crate) capacity_type: &'a str,
}

impl<'a> Target<'a> {
    pub(crate) fn of(instance: &'a Instance) -> Self {
        let Instance { pool, flavor, zone, capacity_type, .. } = instance;
        Self { pool, flavor, zone, capacity_type }
    }

    pub(crate) fn among(self, offerings: &[Offering]) -> Option<&Offering> {
        offerings.iter().find(|it| it.zone == self.zone && it.capacity_type == self.capacity_type)
    }

    pub(crate) fn is_in(self, scope: &Scope) -> bool {
        scope.covers(self.pool, self.flavor, self.zone, self.capacity_type)
    }
}

impl fmt::Display for Target<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { pool, flavor, zone, capacity_type } = self;
        match *flavor {
            "" => write!(f, "pool {pool}"),
            _ => write!(f, "{capacity_type} {flavor} in {zone}"),
        }
    }
}

/// What a fault does to the instances that exist when it is injected.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum InstanceFault {
    Drift,
    Interrupt { notice: Duration },
    Vanish,
    Outage,
    Silence,
    Condition,
    Rebalance,
    StatusCheck,
}

impl InstanceFault {
    /// None for a fault that strikes no instance at once.
    pub(super) fn of(effect: &Effect) -> Option<Self> {
        match *effect {
            Effect::Drift => Some(Self::Drift),
            Effect::Interrupt { notice } => Some(Self::Interrupt { notice }),
            Effect::Vanish => Some(Self::Vanish),
            Effect::NotReady => Some(Self::Outage),
            Effect::Unreachable => Some(Self::Silence),
            Effect::NodeCondition { .. } => Some(Self::Condition),
            Effect::Aws(AwsEffect::Rebalance) => Some(Self::Rebalance),
            Effect::Aws(AwsEffect::StatusCheck) => Some(Self::StatusCheck),
            Effect::LaunchError
            | Effect::InsufficientCapacity { .. }
            | Effect::Quota(_)
            | Effect::SlowLaunch(_)
            | Effect::SlowDelete(_)
            | Effect::CatalogError
            | Effect::OmitLabels(_)
            | Effect::NeverJoins
            | Effect::Taint { .. }
            | Effect::LateResource { .. }
            | Effect::NodeClassNotReady
            | Effect::Aws(_)
            | Effect::StaleView { .. }
            | Effect::WriteError { .. }
            | Effect::AfterWrite { .. } => None,
        }
    }
}

pub(super) struct Armed {
    pub(super) fault: Fault,
    pub(super) since: Duration,
    /// It had an opportunity, whatever the dice said.
    pub(super) matched: bool,
    skipped: u32,
    strikes: u32,
    dice: ChaCha8Rng,
}

impl Armed {
    /// Each fault has dice of its own, chosen by what it is and not by its place, so that adding or removing one leaves the
    /// luck of the others alone. `nth` tells faults of one type and scope apart.
    pub(super) fn new(fault: &Fault, now: Duration, seed: u64, nth: u64) -> Self {
        let key = format!("{seed} {nth} {}", identity(fault));
        let dice = ChaCha8Rng::from_seed(Sha256::digest(key).into());
        Self { fault: fault.clone(), since: now, matched: false, skipped: 0, strikes: 0, dice }
    }

    pub(super) fn covers(&self, target: Target<'_>, now: Duration) -> bool {
        target.is_in(&self.fault.scope)
            && self.fault.period.is_none_or(|period| now < self.since.saturating_add(period))
    }

    /// Takes an opportunity, and returns the journal's entry if the fault strikes.
    pub(super) fn roll(&mut self, victim: &str) -> Option<Event> {
        if self.skipped < self.fault.skip {
            self.skipped += 1;
            return None;
        }
        self.matched = true;
        let strikes = self.fault.count.is_none_or(|count| self.strikes < count)
            && self.fault.probability.is_none_or(|chance| self.dice.random::<f64>() < chance);
        self.strikes = self.strikes.saturating_add(u32::from(strikes));
        strikes.then(|| Event::Fault {
            effect: self.fault.effect.name().to_owned(),
            target: victim.to_owned(),
        })
    }
}

pub(super) fn identity(fault: &Fault) -> String {
    let Scope { pools, flavors, zones, capacity_types } = &fault.scope;
    let lists = [pools, flavors, zones, capacity_types].map(|list| list.join(","));
    format!("{} {} {}", fault.effect.name(), lists.join(" "), fault.probability.unwrap_or(1.0))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_fault_lets_as_many_opportunities_pass_as_it_skips() {
        let plain = Fault::optional(Effect::LaunchError, Scope::default(), "");
        let mut armed =
            Armed::new(&Fault { skip: 2, count: Some(1), ..plain }, Duration::ZERO, 0, 0);
        assert_eq!([(); 4].map(|()| armed.roll("").is_some()), [false, false, true, false]);
    }
}
