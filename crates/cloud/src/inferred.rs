//! What a provider with figures of its own is taken to believe of each flavor, for the journal's findings.
//!
//! Nothing of this reaches the provider. It starts as the lab's model, and each claim corrects it.

use std::collections::BTreeMap;

use churnlab_catalog::Flavor;
use churnlab_journal::{Event, Instance};
use churnlab_k8s::karpenter::ClaimStatus;
use churnlab_k8s::{NATIVE_RESOURCES, Quantity, amount, resources_from_api};
use churnlab_plan::CloudPlan;

use crate::providers::AdvertisedCatalog;

pub(crate) struct InferredCatalog {
    advertised_catalog: AdvertisedCatalog,
    plan: CloudPlan,
    /// The flavors as they were when the provider last listed them.
    listed: Vec<Flavor>,
    /// The true memory of each pool's flavors, which the provider learns from a Node.
    learned: BTreeMap<(String, String), Quantity>,
}

impl InferredCatalog {
    pub(crate) fn new(plan: &CloudPlan) -> Self {
        Self {
            advertised_catalog: AdvertisedCatalog::new(plan),
            plan: plan.clone(),
            listed: plan.flavors.clone(),
            learned: BTreeMap::new(),
        }
    }

    pub(crate) fn take_events(&mut self) -> Vec<Event> {
        self.advertised_catalog.take_events()
    }

    /// A node class or a reservation shows within a minute, but a type or a price only at the next listing.
    pub(crate) fn follow(&mut self, plan: &CloudPlan) {
        self.plan = plan.clone();
        let mut known = plan.clone();
        let listed: BTreeMap<_, _> =
            self.listed.iter().map(|flavor| (&flavor.name, &flavor.offerings)).collect();
        for flavors in known.pool_flavors.values_mut().chain([&mut known.flavors]) {
            flavors.retain_mut(|Flavor { name, offerings, .. }| {
                let Some(earlier) = listed.get(name) else { return false };
                offerings.retain(|offering| offering.count.is_some());
                offerings.splice(
                    ..0,
                    earlier.iter().filter(|offering| offering.count.is_none()).cloned(),
                );
                true
            });
        }
        self.advertised_catalog.renew(&known);
        for ((pool, flavor), memory) in &self.learned {
            self.advertised_catalog
                .revise(pool, flavor, |listed| listed.advertised.set_memory(*memory));
        }
    }

    pub(crate) fn note_listing(&mut self) {
        if self.listed != self.plan.flavors {
            self.listed.clone_from(&self.plan.flavors);
            self.follow(&self.plan.clone());
        }
    }

    /// A NodeOverlay may have changed its other resources.
    pub(crate) fn see_claim(&mut self, instance: &Instance, status: &ClaimStatus) {
        // The claims of a layout are launched together, so they would undo what its first Node has taught.
        let key = (instance.pool.clone(), instance.flavor.clone());
        if instance.initial && self.learned.contains_key(&key) {
            return;
        }
        self.advertised_catalog.revise(
            &instance.pool,
            &instance.flavor,
            |Flavor { advertised, actual, .. }| {
                for (believed, shown) in [
                    (&mut advertised.capacity, &status.capacity),
                    (&mut advertised.allocatable, &status.allocatable),
                ] {
                    let shown = resources_from_api(Some(shown)).into_iter();
                    believed.extend(
                        shown.filter(|(name, _)| NATIVE_RESOURCES.contains(&name.as_str())),
                    );
                }
                actual.clone_from(&instance.actual);
            },
        );
    }

    pub(crate) fn see_node(&mut self, Instance { pool, flavor, actual, .. }: &Instance) {
        let memory = amount(&actual.capacity, "memory");
        // A later claim shows what the provider made of the same memory, and each revision journals the whole catalog.
        if self.learned.insert((pool.clone(), flavor.clone()), memory) != Some(memory) {
            self.advertised_catalog
                .revise(pool, flavor, |listed| listed.advertised.set_memory(memory));
        }
    }
}
