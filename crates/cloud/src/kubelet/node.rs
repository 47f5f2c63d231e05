//! A Node's life, from joining to Ready.

use std::sync::Arc;

use k8s_openapi::api::core::v1::Node;
use serde_json::{Value, json};
use tokio::sync::Semaphore;

use super::readiness::{self, ATTACH_ANNOTATION, NodeState, READY_MARK, ready_status};
use super::{Fleet, Kubelet};
use crate::Error;
use crate::api::{CSI_NODES, NODES, RESOURCE_SLICES};
use crate::ledger::{NewNode, NodeLife};

const KWOK_ANNOTATION: &str = "kwok.x-k8s.io/node";

pub(crate) async fn register(
    fleet: &Fleet,
    provider_id: &str,
    node: &NewNode,
) -> Result<(), Error> {
    let annotations = json!({KWOK_ANNOTATION: "fake", ATTACH_ANNOTATION: "true"});
    let mut status = json!(node.figures);
    status["conditions"] = joining_conditions(Some(fleet.world.api.now()));
    let node = json!({
        "apiVersion": "v1",
        "kind": "Node",
        "metadata": {"name": node.name, "labels": node.labels, "annotations": annotations},
        "spec": {"providerID": provider_id, "taints": node.taints},
        "status": status,
    });
    fleet.world.api.create(NODES, &node).await
}

pub(super) fn is_fake(node: &Node) -> bool {
    annotation(node, KWOK_ANNOTATION) == Some("fake")
}

/// Ready, and rid of the taint that the API server puts on every new Node.
pub(crate) fn takes_pods(node: &Node) -> bool {
    let mut taints = node.spec.iter().flat_map(|spec| spec.taints.iter().flatten());
    ready_status(node) == Some("True")
        && !taints.any(|taint| taint.key == "node.kubernetes.io/not-ready")
}

fn annotation<'a>(node: &'a Node, key: &str) -> Option<&'a str> {
    node.metadata.annotations.as_ref()?.get(key).map(String::as_str)
}

impl Kubelet {
    /// Sets off everything that lies ahead of a Node that has just appeared.
    pub(super) fn join(&mut self, fleet: &Arc<Fleet>, node: &Node) {
        let name = node.metadata.name.clone().unwrap_or_default();
        let id =
            node.spec.as_ref().and_then(|spec| spec.provider_id.as_deref()).unwrap_or_default();
        let NodeLife {
            ready,
            startup_taints,
            timed_taints,
            late_resources,
            attach_limit,
            pod_addresses,
            devices,
        } = fleet.world.ledger(|ledger, _| ledger.join(id, &name));
        self.addresses = pod_addresses.map(|count| Arc::new(Semaphore::new(count as usize)));
        // One that someone else made may come Ready.
        let came_ready = [annotation(node, READY_MARK), ready_status(node)].contains(&Some("True"));
        self.state.send_modify(|state| state.started = came_ready);
        let context = || (fleet.clone(), name.clone(), self.state.subscribe());

        let csi_node = fleet.drivers.csi_node(node, attach_limit);
        let slices: Vec<_> =
            devices.iter().map(|(driver, names)| resource_slice(node, driver, names)).collect();
        let joined_unready = ready_status(node) == Some("False");
        let (reporting, node, states) = context();
        fleet.world.spawn(readiness::report(reporting, node, states, joined_unready));

        let (starting, node, mut states) = context();
        let ready_at = fleet.world.clock.now().saturating_add(ready);
        fleet.world.spawn(async move {
            if let Some(csi_node) = csi_node {
                starting.world.api.ensure(CSI_NODES, &csi_node).await?;
            }
            for slice in slices {
                starting.world.api.ensure(RESOURCE_SLICES, &slice).await?;
            }
            starting.world.clock.sleep_until(ready_at).await;
            starting.kubelets().update(&node, |state| state.started = true);
            // Registration would put a startup taint back, so an orderly lifting waits for it.
            let due = |state: &NodeState| state.runs_pods() && state.seen_registered;
            if startup_taints.is_empty() || states.wait_for(due).await.is_err() {
                return Ok(());
            }
            starting.world.api.lift_taints(&node, &startup_taints).await
        });
        for (time, key) in timed_taints {
            let (later, node, _) = context();
            fleet.world.spawn(async move {
                later.world.clock.sleep(time).await;
                later.world.api.lift_taints(&node, &[key]).await
            });
        }
        for (time, figures) in late_resources {
            let (later, node, _) = context();
            fleet.world.spawn(async move {
                later.world.clock.sleep(time).await;
                later.world.api.patch_status(NODES, &node, json!(figures)).await
            });
        }
    }
}

/// What a driver of devices publishes once it runs on the Node.
fn resource_slice(node: &Node, driver: &str, devices: &[String]) -> Value {
    let name = node.metadata.name.as_deref().unwrap_or_default();
    let owner = json!({"apiVersion": "v1", "kind": "Node", "name": name, "uid": node.metadata.uid});
    json!({
        "apiVersion": RESOURCE_SLICES.api_version,
        "kind": RESOURCE_SLICES.name,
        "metadata": {"name": format!("{name}-{driver}"), "ownerReferences": [owner]},
        "spec": {
            "driver": driver,
            "nodeName": name,
            "pool": {"name": name, "generation": 1, "resourceSliceCount": 1},
            "devices": devices.iter().map(|name| json!({"name": name})).collect::<Value>(),
        },
    })
}

/// Those of a Node whose kubelet has only just started. Without a time, the provider fills one in.
pub(crate) fn joining_conditions(now: Option<String>) -> Value {
    json!([{
        "type": "Ready", "status": "False", "reason": "KubeletNotReady",
        "lastHeartbeatTime": now, "lastTransitionTime": now,
    }])
}
