//! What a bound pod needs before its containers can start: its volumes, a network, and an address.

use std::sync::{Arc, OnceLock};
use std::time::Duration;

use k8s_openapi::api::core::v1::Pod;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use super::pod_task::PodTask;
use super::readiness::NodeState;
use crate::node_facts::NodeFacts;
use crate::storage::{ClaimName, Storage, VolumeWait, claims_of};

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
        pod_task: &mut PodTask,
        node: &NodeFacts,
        addresses: Option<Arc<Semaphore>>,
    ) {
        pod_task.wait(Duration::ZERO, self.needs()).await;
        if !self.claims.is_empty() {
            self.mount(pod_task, node).await;
        }
        if let Some(addresses) = addresses.filter(|_| !self.on_host_network) {
            self.take_address(pod_task, addresses).await;
        }
        pod_task.fleet.stuck_pods().remove(&pod_task.id.uid);
    }

    /// For a pod that runs already.
    pub(super) fn keep_address(&self, addresses: Option<Arc<Semaphore>>) {
        let addresses = addresses.filter(|_| !self.on_host_network);
        if let Some(address) = addresses.and_then(|all| all.try_acquire_owned().ok()) {
            let _ = self.address.set(address);
        }
    }

    async fn mount(&self, pod_task: &PodTask, node: &NodeFacts) {
        let volume_wait =
            |storage: &Storage| self.claims.iter().find_map(|it| storage.volume_wait(it, node));
        let mut storage = pod_task.fleet.storage.clone();
        let is_settled =
            |it: &Storage| volume_wait(it).is_none_or(|volume_wait| volume_wait.is_lasting);
        tokio::select! {
            _ = storage.wait_for(is_settled) => {}
            () = pod_task.fleet.world.clock.sleep(MOUNT_PATIENCE) => {}
        }
        let Some(VolumeWait { why, .. }) = volume_wait(&pod_task.fleet.storage.borrow()) else {
            return;
        };
        report_stuck(pod_task, "FailedMount", why).await;
        let _ = storage.wait_for(|it| volume_wait(it).is_none()).await;
    }

    async fn take_address(&self, pod_task: &PodTask, addresses: Arc<Semaphore>) {
        if addresses.available_permits() == 0 {
            let why = "failed to assign an IP address to the pod: the node has none left";
            report_stuck(pod_task, "FailedCreatePodSandBox", why.to_owned()).await;
        }
        if let Ok(address) = addresses.acquire_owned().await {
            let _ = self.address.set(address);
        }
    }
}

async fn report_stuck(pod_task: &PodTask, reason: &str, why: String) {
    pod_task.fleet.world.api.warn(&pod_task.id, reason, &why).await;
    pod_task.fleet.stuck_pods().insert(pod_task.id.uid.clone(), why);
}
