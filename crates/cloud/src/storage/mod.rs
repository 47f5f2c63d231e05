//! A fake CSI driver: it makes, attaches and deletes volumes. The real controllers bind them and ask for the attachments.

mod drivers;
mod state;
#[cfg(test)]
mod tests;
mod volume;

use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use churnlab_k8s::labels::ZONE;
use churnlab_plan::Plan;
use k8s_openapi::api::core::v1::{Node, PersistentVolume, PersistentVolumeClaim};
use k8s_openapi::api::storage::v1::{CSIDriver, StorageClass, VolumeAttachment};
use kube::ResourceExt;
use serde_json::json;
use tokio::sync::watch;

use crate::Error;
use crate::api::{ATTACHMENTS, VOLUMES};
use crate::node_facts::NodeFacts;
use crate::world::{World, lock};
pub(crate) use drivers::Drivers;
pub use drivers::absent_driver;
pub(crate) use state::{ClaimName, Storage, VolumeWait, claims_of};
use state::{Order, SELECTED_NODE, name_of};

/// Time for a spare volume to be bound first, or for the pod that was applied with the claim to show its node.
const PROVISIONING: Duration = Duration::from_secs(1);

/// What the fake driver watches.
#[derive(Debug)]
pub enum StorageObject {
    Claim(Box<PersistentVolumeClaim>),
    Volume(Box<PersistentVolume>),
    Class(Box<StorageClass>),
    Driver(Box<CSIDriver>),
    Attachment(Box<VolumeAttachment>),
}

pub(crate) struct Driver {
    world: Arc<World>,
    pub(crate) storage: watch::Sender<Storage>,
    /// By Node.
    zones: Mutex<HashMap<String, String>>,
}

impl Driver {
    pub(crate) fn new(world: Arc<World>, plan: &Plan) -> Arc<Self> {
        Arc::new(Self {
            world,
            storage: watch::Sender::new(Storage::for_plan(plan)),
            zones: Mutex::default(),
        })
    }

    /// A claim that has no volume yet is followed again.
    pub(crate) fn restore(self: &Arc<Self>, saved: &Storage) {
        self.storage.send_replace(saved.clone());
        for (name, claim) in &saved.claims {
            self.world.spawn(provide(self.clone(), name.clone(), claim.uid().unwrap_or_default()));
        }
    }

    pub(crate) fn see_node(&self, node: &Node, exists: bool) {
        match node.labels().get(ZONE).filter(|_| exists) {
            Some(zone) => lock(&self.zones).insert(node.name_any(), zone.clone()),
            None => lock(&self.zones).remove(&node.name_any()),
        };
    }
}

pub(crate) fn see(driver: &Arc<Driver>, object: StorageObject, exists: bool) {
    let acting = driver.clone();
    match &object {
        _ if !exists => {}
        StorageObject::Claim(claim) if !driver.storage.borrow().knows(claim) => {
            driver.world.spawn(provide(acting, name_of(claim), claim.uid().unwrap_or_default()));
        }
        StorageObject::Volume(it) if volume::is_discarded(it) => {
            let name = it.name_any();
            driver.world.spawn(async move { acting.world.api.delete(VOLUMES, &name).await });
        }
        StorageObject::Attachment(it) if !state::is_attached(it) => {
            let (name, status) = (it.name_any(), json!({"attached": true}));
            driver.world.spawn(async move {
                acting.world.api.patch_status(ATTACHMENTS, &name, status).await
            });
        }
        StorageObject::Claim(_)
        | StorageObject::Volume(_)
        | StorageObject::Class(_)
        | StorageObject::Driver(_)
        | StorageObject::Attachment(_) => {}
    }
    driver.storage.send_modify(|storage| storage.see(object, exists));
}

/// Follows one claim until it has a volume or has gone.
async fn provide(driver: Arc<Driver>, name: ClaimName, uid: String) -> Result<(), Error> {
    let mut storage = driver.storage.subscribe();
    let (mut failed, mut has_waited) = (Order::Later, false);
    loop {
        let is_news = |it: &Storage| ![&Order::Later, &failed].contains(&&it.order(&name, &uid));
        let Ok(order) = storage.wait_for(is_news).await.map(|it| it.order(&name, &uid)) else {
            return Ok(());
        };
        let node = match &order {
            Order::Later | Order::Nothing => return Ok(()),
            Order::AnyNode => return make_for_any_node(&driver, &name).await,
            Order::OfClass { binds_at_once: true, .. } if !has_waited => {
                has_waited = true;
                driver.world.clock.sleep(PROVISIONING).await;
                continue;
            }
            Order::OfClass { node, .. } => node,
        };
        if make_of_class(&driver, &name, node.as_deref()).await? {
            return Ok(());
        }
        failed = order;
    }
}

async fn make_for_any_node(driver: &Driver, name: &ClaimName) -> Result<(), Error> {
    let notice =
        "a volume claim without a known StorageClass gets a volume that any node can mount";
    driver.world.notice_once(notice.to_owned());
    let volume = driver.storage.borrow().claims.get(name).map(volume::for_any_node);
    let Some(volume) = volume else { return Ok(()) };
    driver.world.api.create(VOLUMES, &volume).await
}

/// Returns whether the claim was served.
async fn make_of_class(
    driver: &Driver,
    name: &ClaimName,
    node: Option<&str>,
) -> Result<bool, Error> {
    driver.world.modelled("Volumes are made and attached by a model of a CSI driver.");
    let facts = match node {
        Some(node) => driver.world.api.node(node).await?.as_ref().map(NodeFacts::of),
        None => None,
    };
    if node.is_some() && facts.is_none() {
        // The scheduler then chooses again.
        driver.world.api.mark_volume_claim(name, json!({SELECTED_NODE: null})).await?;
        return Ok(false);
    }
    let zones = lock(&driver.zones).values().cloned().collect();
    let mut supply = None;
    driver.storage.send_modify(|storage| supply = storage.supply(name, facts.as_ref(), zones));
    match supply {
        Some(state::Supply::New(volume)) => driver.world.api.create(VOLUMES, &volume).await?,
        Some(state::Supply::Spare { volume, patch }) => {
            driver.world.api.patch(VOLUMES, &volume, patch).await?
        }
        None => return Ok(false),
    }
    Ok(true)
}
