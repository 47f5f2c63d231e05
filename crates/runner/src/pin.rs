//! Pins a pod to a node by a rule, as an installer such as Zarf does.

use churnlab_journal::{Event, NodeState, PodPhase, PodState};
use churnlab_k8s::labels::HOSTNAME;
use churnlab_k8s::{Quantity, Resources, amount, pod_requests};
use churnlab_plan::{Pin, PinBy, PinRule};
use k8s_openapi::api::core::v1::PodSpec;
use serde_json::json;

use crate::Error;
use crate::lab::Lab;
use crate::recorder::Seen;

fn is_candidate(node: &NodeState) -> bool {
    node.ready && node.taints.iter().all(|taint| taint.effect == "PreferNoSchedule")
}

fn running_on<'a>(node: &'a NodeState, seen: &'a Seen) -> impl Iterator<Item = &'a PodState> {
    let pods = seen.pods.values();
    pods.filter(|pod| pod.phase == PodPhase::Running && pod.node.as_ref() == Some(&node.name))
}

fn passes(rule: PinRule, node: &NodeState, requests: &Resources, seen: &Seen) -> bool {
    let fits = |resource| {
        let taken = match rule {
            PinRule::Free => {
                running_on(node, seen).map(|pod| amount(&pod.requests, resource)).sum()
            }
            PinRule::Any | PinRule::Allocatable | PinRule::Scheduler => Quantity::ZERO,
        };
        amount(requests, resource) <= amount(&node.status.allocatable, resource) - taken
    };
    rule == PinRule::Any || ["cpu", "memory"].into_iter().all(fits)
}

/// None where the real scheduler chooses.
fn wording(rule: PinRule) -> Option<&'static str> {
    match rule {
        PinRule::Any => Some("`any`, which takes the first node"),
        PinRule::Allocatable => {
            Some("`allocatable`, which takes the first node that would hold it if it were empty")
        }
        PinRule::Free => {
            Some("`free`, which takes the first node with room beside its Running pods")
        }
        PinRule::Scheduler => None,
    }
}

impl Lab<'_> {
    pub(crate) async fn pin(&self, pin: &Pin, origin: &str) -> Result<(), Error> {
        let mut pod = pin.pod.clone();
        if let Some(rule) = wording(pin.rule) {
            let what = format!(
                "The node of the pod `{}` was chosen by the rule {rule}, and not by a real installer.",
                pod.name()
            );
            self.log.record(Event::Modelled { what });
            self.recorder.catch_up().await?;
            let Some(node) = self.choose_node(pin, origin)? else {
                let message = format!(
                    "{origin}: no node passed the rule, so the pod {} was not created.",
                    pod.name()
                );
                self.log.notice(message);
                return Ok(());
            };
            let spec = &mut pod.object["spec"];
            match pin.by {
                PinBy::NodeName => spec["nodeName"] = json!(node.name),
                PinBy::Hostname => {
                    spec["nodeSelector"][HOSTNAME] = json!(node.labels.get(HOSTNAME))
                }
            }
        }
        self.api.apply(&pod).await.map(drop)
    }

    /// A rule that turns every node down has done its job. Having no node to try it on is the scenario's mistake.
    fn choose_node(&self, pin: &Pin, origin: &str) -> Result<Option<NodeState>, Error> {
        let spec: PodSpec =
            serde_json::from_value(pin.pod.object["spec"].clone()).map_err(|error| {
                Error::unusable(origin, format!("the pod's spec cannot be read: {error}"))
            })?;
        let (requests, seen) = (pod_requests(&spec), self.recorder.seen());
        let mut candidates = Vec::from_iter(seen.nodes.values().filter(|node| is_candidate(node)));
        if candidates.is_empty() {
            return Err(Error::unusable(
                origin,
                "there is no Ready, untainted node to pin the pod to",
            ));
        }
        // Zarf borrows the image of a pod that runs there. A scenario without any pod has left them out.
        if seen.pods.values().any(|pod| pod.phase == PodPhase::Running) {
            candidates.retain(|node| running_on(node, &seen).next().is_some());
        } else {
            let message = format!(
                "{origin}: no node runs a pod whose image an installer could borrow, so any node was eligible."
            );
            self.log.notice(message);
        }
        Ok(candidates.into_iter().find(|node| passes(pin.rule, node, &requests, &seen)).cloned())
    }
}
