//! The means by which a pod's task waits and acts.

use std::sync::Arc;
use std::time::Duration;

use serde_json::Value;
use tokio::sync::watch;

use super::Fleet;
use super::readiness::NodeState;
use crate::Error;
use crate::api::PodId;

pub(super) const PHASE_MARK: &str = "churnlab.io/phase";

/// What a pod's task works with.
pub(super) struct PodTask {
    pub(super) fleet: Arc<Fleet>,
    pub(super) id: PodId,
    pub(super) states: watch::Receiver<NodeState>,
}

impl PodTask {
    /// For `time`, and then until the node is `able`.
    pub(super) async fn wait(&mut self, time: Duration, able: fn(&NodeState) -> bool) {
        self.fleet.world.clock.sleep(time).await;
        if self.states.wait_for(able).await.is_err() {
            // The Node has gone, and this task is about to.
            std::future::pending().await
        }
    }

    pub(super) async fn mark(&self, marks: Value) -> Result<(), Error> {
        self.fleet.world.api.mark_pod(&self.id, marks).await
    }
}
