//! A pod that takes a share of its workload's load.

use std::time::Duration;

use churnlab_journal::{PodPhase, PodState};
use churnlab_k8s::autoscaler::USED_RESOURCES;
use churnlab_k8s::labels::Labels;
use churnlab_k8s::{amount, lasting_containers, pod_limit, resources_from_api};
use churnlab_plan::ObjectRef;
use k8s_openapi::api::core::v1::{Container, Pod};
use kube::ResourceExt;
use serde_json::{Value, json};

use crate::metrics_api::{PODS, millis};

/// The metrics server's usual resolution.
pub(crate) const WINDOW: Duration = Duration::from_secs(15);

/// A running pod of a workload. Its arrays follow [`USED_RESOURCES`].
#[derive(Clone)]
pub(crate) struct Consumer {
    pub(crate) workload: ObjectRef,
    pub(crate) name: String,
    labels: Labels,
    /// Each has its name and its requests.
    containers: Vec<(String, [f64; 2])>,
    pub(crate) limits: [f64; 2],
    pub(crate) is_ready: bool,
}

impl Consumer {
    pub(crate) fn of(pod: &Pod, state: &PodState) -> Option<Self> {
        let is_running = state.phase == PodPhase::Running && !state.deleting;
        let (owner, spec) = state.owner.clone().zip(pod.spec.as_ref()).filter(|_| is_running)?;
        let container = |container: &Container| {
            let requests = container.resources.as_ref().and_then(|it| it.requests.as_ref());
            let requests = resources_from_api(requests);
            (container.name.clone(), USED_RESOURCES.map(|name| amount(&requests, name).as_f64()))
        };
        Some(Self {
            workload: ObjectRef { kind: owner.kind, namespace: pod.namespace(), name: owner.name },
            name: state.name.clone(),
            labels: pod.labels().clone(),
            containers: lasting_containers(spec).map(container).collect(),
            limits: USED_RESOURCES.map(|name| pod_limit(spec, name)),
            is_ready: !state.unready,
        })
    }

    /// Its containers share its use as they share its requests. A resource without a load is left out.
    pub(crate) fn sample(&self, uses: [Option<f64>; 2]) -> Value {
        let container = |(name, requests): &(String, [f64; 2])| {
            let usage = (0..2).filter_map(|index| {
                let share = match self.containers.iter().map(|(_, all)| all[index]).sum::<f64>() {
                    0.0 => 1.0 / self.containers.len() as f64,
                    whole => requests[index] / whole,
                };
                Some((USED_RESOURCES[index], millis(uses[index]? * share)))
            });
            json!({"name": name, "usage": usage.collect::<Value>()})
        };
        let metadata =
            json!({"name": self.name, "namespace": self.workload.namespace, "labels": self.labels});
        let mut object = PODS.object(metadata);
        object["window"] = format!("{}s", WINDOW.as_secs()).into();
        object["containers"] = self.containers.iter().map(container).collect();
        object
    }
}
