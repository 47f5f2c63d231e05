//! The cloud's side of the providers that are linked with Karpenter's core. What Karpenter is told is decided here.

mod advertised_catalog;
mod lab;
mod protocol;
mod server;
#[cfg(test)]
mod tests;
mod upstream_kwok;

use std::path::Path;
use std::sync::{Arc, Mutex};

use churnlab_plan::node_class::REVISION_ANNOTATION;
use churnlab_plan::{CloudPlan, Plan, Provider};

use crate::Error;
use crate::api::NODE_CLAIMS;
use crate::kubelet::{Fleet, joining_conditions};
use crate::ledger::{InstanceFault, Victim};
use crate::world::lock;
use advertised_catalog::RESERVATION_LABEL;
pub(crate) use advertised_catalog::{AdvertisedCatalog, Memory};
use lab::LabProvider;
use protocol::Settings;

/// Where the linked provider's calls arrive.
pub(crate) struct Endpoint {
    fleet: Arc<Fleet>,
    settings: Settings,
    advertised_catalog: Mutex<AdvertisedCatalog>,
}

impl Endpoint {
    pub(crate) fn start(fleet: Arc<Fleet>, plan: &Plan, socket: &Path) -> Result<Arc<Self>, Error> {
        let this = Arc::new(Self {
            settings: settings(plan, &fleet),
            fleet,
            advertised_catalog: Mutex::new(AdvertisedCatalog::new(&plan.cloud)),
        });
        this.journal(&mut lock(&this.advertised_catalog));
        crate::socket::listen(&this, socket)?;
        Ok(this)
    }

    pub(crate) fn reconfigure(&self, plan: &CloudPlan) {
        let mut advertised_catalog = lock(&self.advertised_catalog);
        advertised_catalog.renew(plan);
        self.journal(&mut advertised_catalog);
    }

    pub(crate) fn save(&self) -> Memory {
        lock(&self.advertised_catalog).save()
    }

    pub(crate) fn restore(&self, memory: &Memory) {
        let mut advertised_catalog = lock(&self.advertised_catalog);
        advertised_catalog.restore(memory);
        self.journal(&mut advertised_catalog);
    }

    /// A provider may learn a flavor's figures from its Node.
    pub(crate) fn see_join(&self, id: &str) {
        let instance = self.fleet.world.ledger(|ledger, _| ledger.instance(id).cloned());
        let mut advertised_catalog = lock(&self.advertised_catalog);
        if instance.is_some_and(|it| advertised_catalog.learn(&it.pool, &it.flavor)) {
            self.journal(&mut advertised_catalog);
        }
    }

    /// Stands in for the interruption controller that the lab's provider lacks.
    pub(crate) fn announce(&self, victim: &Victim) {
        if let InstanceFault::Interrupt { .. } = victim.instance_fault {
            let (fleet, claim) = (self.fleet.clone(), victim.claim.clone());
            self.fleet.world.modelled("An interruption notice deletes the NodeClaim, as a provider's interruption controller does.");
            self.fleet
                .world
                .spawn(async move { fleet.world.api.delete(NODE_CLAIMS, &claim).await });
        }
    }

    fn journal(&self, advertised_catalog: &mut AdvertisedCatalog) {
        advertised_catalog.take_events().into_iter().for_each(|event| self.fleet.world.emit(event));
    }

    fn lab<T>(&self, work: impl FnOnce(&mut LabProvider<'_>) -> T) -> T {
        let advertised_catalog = &mut *lock(&self.advertised_catalog);
        self.fleet
            .world
            .ledger(|ledger, now| work(&mut LabProvider { advertised_catalog, ledger, now }))
    }
}

/// They choose the provider, when the program starts.
fn settings(plan: &Plan, fleet: &Fleet) -> Settings {
    let (upstream, capacity_fix) = match plan.cloud.provider {
        Provider::Lab | Provider::Aws | Provider::Custom(_) => (false, false),
        Provider::UpstreamKwok { capacity_fix } => (true, capacity_fix),
    };
    // Karpenter's well-known labels are fixed when it starts, so they include those of flavors yet to come.
    let label_keys = plan.clouds().flat_map(CloudPlan::label_keys);
    Settings {
        upstream,
        capacity_fix,
        storage_drivers: fleet.drivers.names.clone(),
        label_keys: label_keys.chain([RESERVATION_LABEL.to_owned()]).collect(),
        reservation_label: RESERVATION_LABEL,
        revision_annotation: REVISION_ANNOTATION,
        joining_conditions: joining_conditions(None),
    }
}
