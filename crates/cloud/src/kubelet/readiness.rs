//! What a Node reports of its health, through its boot and its faults.

use std::sync::Arc;

use k8s_openapi::api::core::v1::Node;
use serde_json::json;
use tokio::sync::watch;

use super::Fleet;
use crate::Error;
use crate::api::NODES;

/// Leaves the attaching of volumes to the controller manager, as every kubelet does.
pub(super) const ATTACH_ANNOTATION: &str = "volumes.kubernetes.io/controller-managed-attach-detach";
pub(super) const READY_MARK: &str = "churnlab.io/ready";
const UNREACHABLE_MARK: &str = "churnlab.io/unreachable";
/// With every Node down, Kubernetes suspects itself and evicts nothing. It leaves Nodes with this label out of that count.
const NOT_COUNTED_LABEL: &str = "node.kubernetes.io/exclude-disruption";

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct NodeState {
    /// Faults in force under which the kubelet reports that it is not ready.
    pub(crate) outages: u32,
    /// Faults in force under which it reports nothing.
    pub(crate) silences: u32,
    /// Its instance has gone.
    pub(crate) dead: bool,
    /// The silences, death included, that the control plane has noticed.
    pub(crate) missed: u32,
    pub(super) started: bool,
    /// No fake Node is Ready. A real cluster would still have the one that runs Karpenter.
    pub(super) all_are_down: bool,
    pub(super) seen_registered: bool,
    seen_ready: bool,
}

impl NodeState {
    /// Returns whether anything changed.
    pub(super) fn observe(&mut self, node: &Node) -> bool {
        let before = *self;
        self.seen_ready = ready_status(node) == Some("True");
        self.seen_registered = node
            .metadata
            .labels
            .as_ref()
            .is_some_and(|it| it.contains_key("karpenter.sh/registered"));
        *self != before
    }

    pub(super) fn responds(&self) -> bool {
        !self.dead && self.outages == 0 && self.silences == 0
    }

    pub(super) fn runs_pods(&self) -> bool {
        self.responds() && self.seen_ready
    }

    pub(super) fn is_up(&self) -> bool {
        self.status() == "True"
    }

    /// Of the Ready condition.
    fn status(&self) -> &'static str {
        if self.missed > 0 {
            "Unknown"
        } else if self.outages > 0 || !self.started {
            "False"
        } else {
            "True"
        }
    }

    fn report(&self) -> Report {
        Report { status: self.status(), is_not_counted: self.all_are_down }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
struct Report {
    status: &'static str,
    is_not_counted: bool,
}

pub(super) fn ready_status(node: &Node) -> Option<&str> {
    let conditions = node.status.as_ref()?.conditions.as_ref()?;
    Some(&conditions.iter().find(|condition| condition.type_ == "Ready")?.status)
}

/// The only writer of a Node's mark, so that its changes land in order. It ends with the Node.
pub(super) async fn report(
    fleet: Arc<Fleet>,
    name: String,
    mut states: watch::Receiver<NodeState>,
    joined_unready: bool,
) -> Result<(), Error> {
    let mut last = joined_unready.then_some(Report { status: "False", is_not_counted: false });
    loop {
        let report = match states.wait_for(|state| Some(state.report()) != last).await {
            Ok(state) => state.report(),
            Err(_) => return Ok(()),
        };
        let metadata = json!({
            // Upstream's provider makes its Nodes without the second.
            "annotations": {READY_MARK: report.status, ATTACH_ANNOTATION: "true"},
            "labels": {NOT_COUNTED_LABEL: report.is_not_counted.then_some("true")},
        });
        fleet.world.api.patch(NODES, &name, json!({"metadata": metadata})).await?;
        let is_unreachable = report.status == "Unknown";
        if last.replace(report).is_some_and(|last| last.status == "Unknown") != is_unreachable {
            mark_pods(&fleet, &name, is_unreachable).await?;
        }
    }
}

/// The node lifecycle controller takes Ready from the pods of a Node only if it was the one to notice the silence.
async fn mark_pods(fleet: &Fleet, node: &str, is_unreachable: bool) -> Result<(), Error> {
    let pods = fleet.kubelets().by_node.get(node).map(|kubelet| kubelet.pod_ids());
    for pod in pods.unwrap_or_default() {
        let mark = json!({UNREACHABLE_MARK: is_unreachable.then_some("true")});
        fleet.world.api.mark_pod(&pod, mark).await?;
    }
    Ok(())
}

pub(crate) async fn until_reported_unready(fleet: &Fleet, name: &str) {
    let states = fleet.kubelets().by_node.get(name).map(|kubelet| kubelet.state.subscribe());
    if let Some(mut states) = states {
        let _ = states.wait_for(|state| !state.seen_ready).await;
    }
}
