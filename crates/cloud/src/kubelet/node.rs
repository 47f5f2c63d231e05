//! A Node's life, from joining to Ready and through its faults.

use std::sync::Arc;

use k8s_openapi::api::core::v1::Node;
use serde::Serialize;
use serde_json::{Value, json};
use tokio::sync::watch;

use crate::Error;
use crate::ledger::{NewNode, NodeLife};
use crate::world::World;

const KWOK_ANNOTATION: &str = "kwok.x-k8s.io/node";
const READY_MARK: &str = "churnlab.io/ready";

/// The status of the Ready condition.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
pub(crate) enum Readiness {
    True,
    False,
    Unknown,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct NodeState {
    /// `NotReady` faults in force.
    pub(crate) outages: u32,
    /// Its instance has gone.
    pub(crate) dead: bool,
    /// The control plane has noticed that.
    pub(crate) missed: bool,
    started: bool,
    seen_ready: bool,
    seen_registered: bool,
}

impl NodeState {
    /// Returns whether anything changed.
    pub(super) fn observe(&mut self, node: &Node) -> bool {
        let before = *self;
        self.seen_ready = is_ready(node);
        self.seen_registered = node
            .metadata
            .labels
            .as_ref()
            .is_some_and(|it| it.contains_key("karpenter.sh/registered"));
        *self != before
    }

    pub(super) fn responds(&self) -> bool {
        !self.dead && self.outages == 0
    }

    pub(super) fn runs_pods(&self) -> bool {
        self.responds() && self.seen_ready
    }

    fn readiness(&self) -> Option<Readiness> {
        if self.missed {
            Some(Readiness::Unknown)
        } else if self.outages > 0 {
            Some(Readiness::False)
        } else {
            self.started.then_some(Readiness::True)
        }
    }
}

pub(crate) fn manifest(provider_id: &str, node: &NewNode, readiness: Option<Readiness>) -> Value {
    let mut annotations = json!({KWOK_ANNOTATION: "fake"});
    if let Some(readiness) = readiness {
        annotations[READY_MARK] = json!(readiness);
    }
    json!({
        "apiVersion": "v1",
        "kind": "Node",
        "metadata": {"name": node.name, "labels": node.labels, "annotations": annotations},
        "spec": {"providerID": provider_id, "taints": node.taints},
        "status": node.figures,
    })
}

pub(super) fn is_fake(node: &Node) -> bool {
    annotation(node, KWOK_ANNOTATION) == Some("fake")
}

/// Ready, and rid of the taint that the API server puts on every new Node.
pub(crate) fn takes_pods(node: &Node) -> bool {
    let mut taints = node.spec.iter().flat_map(|spec| spec.taints.iter().flatten());
    is_ready(node) && !taints.any(|taint| taint.key == "node.kubernetes.io/not-ready")
}

fn is_ready(node: &Node) -> bool {
    let mut conditions = node.status.iter().flat_map(|status| status.conditions.iter().flatten());
    conditions.any(|condition| condition.type_ == "Ready" && condition.status == "True")
}

fn annotation<'a>(node: &'a Node, key: &str) -> Option<&'a str> {
    node.metadata.annotations.as_ref()?.get(key).map(String::as_str)
}

/// Sets off everything that lies ahead of a Node that has just appeared.
pub(super) fn join(world: &Arc<World>, node: &Node, state: &watch::Sender<NodeState>) {
    let name = node.metadata.name.clone().unwrap_or_default();
    let id = node.spec.as_ref().and_then(|spec| spec.provider_id.as_deref()).unwrap_or_default();
    let NodeLife { ready, startup_taints, timed_taints, late_resources } =
        world.ledger(|ledger, _| ledger.join(id, &name));
    let context = || (world.clone(), name.clone(), state.subscribe());

    let marked = (annotation(node, READY_MARK) == Some("True")).then_some(Readiness::True);
    let (reporting, node, states) = context();
    world.spawn(report_readiness(reporting, node, states, marked));

    let (starting, node, mut states) = context();
    world.spawn(async move {
        starting.clock.sleep(ready).await;
        starting.kubelets().update(&node, |state| state.started = true);
        // Registration would put a startup taint back, so an orderly lifting waits for it.
        let due = |state: &NodeState| state.runs_pods() && state.seen_registered;
        if startup_taints.is_empty() || states.wait_for(due).await.is_err() {
            return Ok(());
        }
        starting.api.lift_taints(&node, &startup_taints).await
    });
    for (time, key) in timed_taints {
        let (later, node, _) = context();
        world.spawn(async move {
            later.clock.sleep(time).await;
            later.api.lift_taints(&node, &[key]).await
        });
    }
    for (time, figures) in late_resources {
        let (later, node, _) = context();
        world.spawn(async move {
            later.clock.sleep(time).await;
            later.api.patch_node_status(&node, json!(figures)).await
        });
    }
}

/// The only writer of a Node's mark, so that its changes land in order. It ends with the Node.
async fn report_readiness(
    world: Arc<World>,
    name: String,
    mut states: watch::Receiver<NodeState>,
    mut marked: Option<Readiness>,
) -> Result<(), Error> {
    loop {
        let news = |state: &NodeState| state.readiness().is_some_and(|it| Some(it) != marked);
        marked = match states.wait_for(news).await {
            Ok(state) => state.readiness(),
            Err(_) => return Ok(()),
        };
        world.api.mark_node(&name, json!({READY_MARK: marked})).await?;
    }
}

pub(crate) async fn until_reported_unready(world: &World, name: &str) {
    let states = world.kubelets().0.get(name).map(|kubelet| kubelet.state.subscribe());
    if let Some(mut states) = states {
        let _ = states.wait_for(|state| !state.seen_ready).await;
    }
}
