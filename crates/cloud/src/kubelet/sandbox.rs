//! What a bound pod needs before its containers can start: its volumes, a network, and an address.

use std::sync::{Arc, OnceLock};
use std::time::Duration;

use k8s_openapi::api::core::v1::Pod;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use super::chore::Chore;
use super::readiness::NodeState;
use crate::node_facts::NodeFacts;
use crate::storage::{ClaimName, Holdup, Storage, claims_of};

/// After this the kubelet reports that it cannot mount a volume. It goes on trying.
const MOUNT_PATIENCE: Duration = Duration::from_secs(120);

#[derive(Clone, Default)]
pub(super) struct Sandbox {
    claims: Vec<ClaimName>,
    on_host_network: bool,
    /// It is free again when the last clone goes.
    address: Arc<OnceLock<OwnedSemaphorePermit>>,
}

impl Sandbox {
    pub(super) fn of(pod: &Pod) -> Self {
        let on_host_network = pod.spec.as_ref().is_some_and(|it| it.host_network == Some(true));
        Self { claims: claims_of(pod), on_host_network, address: Arc::default() }
    }

    /// What the node must be able to do. It is pods on the host's network that make a Node Ready.
    pub(super) fn needs(&self) -> fn(&NodeState) -> bool {
        if self.on_host_network { NodeState::responds } else { NodeState::runs_pods }
    }

    pub(super) async fn prepare(
        &self,
        chore: &mut Chore,
        node: &NodeFacts,
        addresses: Option<Arc<Semaphore>>,
    ) {
        chore.wait(Duration::ZERO, self.needs()).await;
        if !self.claims.is_empty() {
            self.mount(chore, node).await;
        }
        if let Some(addresses) = addresses.filter(|_| !self.on_host_network) {
            self.take_address(chore, addresses).await;
        }
        chore.fleet.stuck_pods().remove(&chore.id.uid);
    }

    async fn mount(&self, chore: &Chore, node: &NodeFacts) {
        let holdup = |storage: &Storage| self.claims.iter().find_map(|it| storage.holdup(it, node));
        let mut storage = chore.fleet.storage.clone();
        let is_settled = |it: &Storage| holdup(it).is_none_or(|holdup| holdup.is_lasting);
        tokio::select! {
            _ = storage.wait_for(is_settled) => {}
            () = chore.fleet.world.clock.sleep(MOUNT_PATIENCE) => {}
        }
        let Some(Holdup { why, .. }) = holdup(&chore.fleet.storage.borrow()) else { return };
        report_stuck(chore, "FailedMount", why).await;
        let _ = storage.wait_for(|it| holdup(it).is_none()).await;
    }

    async fn take_address(&self, chore: &Chore, addresses: Arc<Semaphore>) {
        if addresses.available_permits() == 0 {
            let why = "failed to assign an IP address to the pod: the node has none left";
            report_stuck(chore, "FailedCreatePodSandBox", why.to_owned()).await;
        }
        if let Ok(address) = addresses.acquire_owned().await {
            let _ = self.address.set(address);
        }
    }
}

async fn report_stuck(chore: &Chore, reason: &str, why: String) {
    chore.fleet.world.api.warn(&chore.id, reason, &why).await;
    chore.fleet.stuck_pods().insert(chore.id.uid.clone(), why);
}
