//! The machines that the cloud really sells, and what is left of its reservations.

use std::collections::BTreeMap;

use churnlab_catalog::{Figures, Flavor, Offering};
use churnlab_journal::Instance;
use churnlab_plan::CloudPlan;

use super::faults::Target;
use super::node::NodeLife;

/// A flavor as it truly is.
pub(super) struct MachineType {
    name: String,
    offerings: Vec<Offering>,
    pub(super) actual: Figures,
    pub(super) life: NodeLife,
}

#[derive(Default)]
pub(crate) struct Stock {
    common: Vec<MachineType>,
    /// For the pools whose node class makes other machines of the same flavors.
    by_pool: BTreeMap<String, Vec<MachineType>>,
    /// How many instances each reservation holds, by flavor and zone.
    reserved: BTreeMap<(String, String), u32>,
    /// Rises whenever one of those changes.
    pub(crate) reservation_changes: u64,
}

impl Stock {
    pub(super) fn renew(&mut self, plan: &CloudPlan) {
        let as_it_is = |flavor: &Flavor| MachineType {
            name: flavor.name.clone(),
            offerings: flavor.offerings.clone(),
            actual: flavor.actual.clone(),
            life: NodeLife::of(flavor),
        };
        let list = |flavors: &[Flavor]| flavors.iter().map(as_it_is).collect();
        self.common = list(&plan.flavors);
        self.by_pool =
            plan.pool_flavors.iter().map(|(pool, own)| (pool.clone(), list(own))).collect();
    }

    pub(super) fn find(&self, target: Target<'_>) -> Option<(&MachineType, &Offering)> {
        let types = self.by_pool.get(target.pool).unwrap_or(&self.common);
        let found = types.iter().find(|it| it.name == target.flavor)?;
        Some((found, target.among(&found.offerings)?))
    }

    /// An instance has come or gone.
    pub(super) fn count(&mut self, instance: &Instance, change: i32) {
        if instance.capacity_type == "reserved" {
            let held =
                self.reserved.entry((instance.flavor.clone(), instance.zone.clone())).or_default();
            *held = held.saturating_add_signed(change);
            self.reservation_changes += 1;
        }
    }

    /// None for an offering that is not reserved.
    pub(crate) fn left(&self, flavor: &str, offering: &Offering) -> Option<u32> {
        let count = offering.count?;
        let held = self.reserved.get(&(flavor.to_owned(), offering.zone.clone()));
        Some(count.saturating_sub(held.copied().unwrap_or_default()))
    }

    /// Whether it is a reservation with no room left.
    pub(crate) fn is_used_up(&self, target: Target<'_>) -> bool {
        target.capacity_type == "reserved"
            && self.find(target).is_some_and(|(_, it)| self.left(target.flavor, it) == Some(0))
    }
}
