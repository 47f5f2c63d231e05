//! The cloud's requests to the API server: bounded, retried, and content with an object that has gone.

use std::time::Duration;

use churnlab_clock::Clock;
use k8s_openapi::api::core::v1::{Node, Pod};
use kube::api::{DeleteParams, GetParams, Patch, PatchParams, PostParams, Preconditions};
use kube::core::{Request, Status};
use serde_json::{Value, json};
use tokio::sync::Semaphore;

use crate::Error;
use crate::storage::ClaimName;

const REQUESTS_AT_ONCE: usize = 32;
const ATTEMPTS: u32 = 10;
const FIRST_PAUSE: Duration = Duration::from_millis(20);

pub(crate) const NODES: Kind = Kind("Node", "/api/v1", "nodes");
pub(crate) const NODE_CLAIMS: Kind = Kind("NodeClaim", "/apis/karpenter.sh/v1", "nodeclaims");
pub(crate) const NODE_CLASSES: Kind =
    Kind("node class", "/apis/karpenter.kwok.sh/v1alpha1", "kwoknodeclasses");
pub(crate) const VOLUMES: Kind = Kind("PersistentVolume", "/api/v1", "persistentvolumes");
pub(crate) const CSI_NODES: Kind = Kind("CSINode", "/apis/storage.k8s.io/v1", "csinodes");
pub(crate) const ATTACHMENTS: Kind =
    Kind("VolumeAttachment", "/apis/storage.k8s.io/v1", "volumeattachments");

/// A kind without namespaces: what messages call it, its API, and its plural.
#[derive(Clone, Copy)]
pub(crate) struct Kind(&'static str, &'static str, &'static str);

impl Kind {
    fn collection(self) -> Request {
        Request::new(format!("{}/{}", self.1, self.2))
    }

    fn step(self, verb: &str) -> String {
        format!("{verb} the {}", self.0)
    }
}

pub(crate) struct Api {
    client: kube::Client,
    clock: Clock,
    slots: Semaphore,
}

/// A name alone is not enough: a StatefulSet reuses it.
#[derive(Debug, Clone, Default)]
pub(crate) struct PodId {
    pub(crate) namespace: String,
    pub(crate) name: String,
    pub(crate) uid: String,
}

impl PodId {
    pub(crate) fn of(pod: &Pod) -> Self {
        Self {
            namespace: pod.metadata.namespace.clone().unwrap_or_default(),
            name: pod.metadata.name.clone().unwrap_or_default(),
            uid: pod.metadata.uid.clone().unwrap_or_default(),
        }
    }

    fn collection(&self, plural: &str) -> Request {
        Request::new(format!("/api/v1/namespaces/{}/{plural}", self.namespace))
    }
}

impl Api {
    pub(crate) fn new(client: kube::Client, clock: Clock) -> Self {
        Self { client, clock, slots: Semaphore::new(REQUESTS_AT_ONCE) }
    }

    pub(crate) async fn create(&self, kind: Kind, object: &Value) -> Result<(), Error> {
        let name = object["metadata"]["name"].as_str().unwrap_or_default();
        let request = || kind.collection().create(&PostParams::default(), body(object));
        self.write((&kind.step("create"), name), request).await
    }

    pub(crate) async fn patch(&self, kind: Kind, name: &str, patch: Value) -> Result<(), Error> {
        let (patch, params) = (Patch::Merge(patch), PatchParams::default());
        let request = || kind.collection().patch_metadata(name, &params, &patch);
        self.write((&kind.step("update"), name), request).await
    }

    pub(crate) async fn patch_status(
        &self,
        kind: Kind,
        name: &str,
        status: Value,
    ) -> Result<(), Error> {
        let (patch, params) = (Patch::Merge(json!({"status": status})), PatchParams::default());
        let request = || kind.collection().patch_subresource("status", name, &params, &patch);
        self.write((&kind.step("update the status of"), name), request).await
    }

    pub(crate) async fn delete(&self, kind: Kind, name: &str) -> Result<(), Error> {
        let request = || kind.collection().delete(name, &DeleteParams::default());
        self.write((&kind.step("delete"), name), request).await
    }

    pub(crate) async fn node(&self, name: &str) -> Result<Option<Node>, Error> {
        self.retry(("read the Node", name), || self.read_node(name)).await
    }

    pub(crate) async fn mark_volume_claim(
        &self,
        (namespace, name): &ClaimName,
        annotations: Value,
    ) -> Result<(), Error> {
        let patch = Patch::Merge(json!({"metadata": {"annotations": annotations}}));
        let claims = Request::new(format!("/api/v1/namespaces/{namespace}/persistentvolumeclaims"));
        let request = || claims.patch_metadata(name, &PatchParams::default(), &patch);
        self.write(("mark the volume claim", name), request).await
    }

    pub(crate) async fn lift_taints(&self, name: &str, keys: &[String]) -> Result<(), Error> {
        // Taints are one list with several writers, so each attempt starts from the current one.
        let attempt = || async {
            let node = self.read_node(name).await?;
            let mut taints = node.spec.and_then(|spec| spec.taints).unwrap_or_default();
            taints.retain(|taint| !keys.contains(&taint.key));
            let patch = Patch::Merge(json!({
                "metadata": {"resourceVersion": node.metadata.resource_version},
                "spec": {"taints": taints},
            }));
            let request = NODES.collection().patch_metadata(name, &PatchParams::default(), &patch);
            self.client.request_text(request.map_err(kube::Error::BuildRequest)?).await
        };
        self.retry(("lift taints from the Node", name), attempt).await.map(drop)
    }

    pub(crate) async fn mark_pod(&self, pod: &PodId, annotations: Value) -> Result<(), Error> {
        let patch = Patch::Merge(json!({"metadata": {"uid": pod.uid, "annotations": annotations}}));
        let params = PatchParams::default();
        let request = || pod.collection("pods").patch_metadata(&pod.name, &params, &patch);
        self.write(("mark the pod", &pod.name), request).await
    }

    pub(crate) async fn remove_pod(&self, pod: &PodId) -> Result<(), Error> {
        let same_pod = Preconditions { uid: Some(pod.uid.clone()), resource_version: None };
        let params = DeleteParams::default().grace_period(0).preconditions(same_pod);
        let request = || pod.collection("pods").delete(&pod.name, &params);
        self.write(("remove the pod", &pod.name), request).await
    }

    /// A lost Event is no failure, here as for a real kubelet.
    pub(crate) async fn warn(&self, pod: &PodId, reason: &str, message: &str) {
        let now = self.now();
        let event = json!({
            "apiVersion": "v1",
            "kind": "Event",
            "metadata": {"generateName": format!("kubelet.{}.", pod.uid)},
            "involvedObject": {
                "apiVersion": "v1", "kind": "Pod", "namespace": pod.namespace, "name": pod.name, "uid": pod.uid,
            },
            "type": "Warning", "reason": reason, "message": message, "source": {"component": "kubelet"},
            "count": 1, "firstTimestamp": now, "lastTimestamp": now,
        });
        let request = || pod.collection("events").create(&PostParams::default(), body(&event));
        if let Err(error) = self.write(("record an Event for", &pod.name), request).await {
            tracing::warn!(?error);
        }
    }

    /// As Kubernetes writes a time.
    pub(crate) fn now(&self) -> String {
        self.clock.timestamp().strftime("%Y-%m-%dT%H:%M:%SZ").to_string()
    }

    async fn read_node(&self, name: &str) -> kube::Result<Node> {
        let request = NODES.collection().get(name, &GetParams::default());
        self.client.request(request.map_err(kube::Error::BuildRequest)?).await
    }

    /// The response is not parsed, which is most of what a write would cost the lab.
    async fn write(
        &self,
        step: (&str, &str),
        request: impl Fn() -> Result<http::Request<Vec<u8>>, kube::core::request::Error>,
    ) -> Result<(), Error> {
        let attempt = || async {
            self.client.request_text(request().map_err(kube::Error::BuildRequest)?).await
        };
        self.retry(step, attempt).await.map(drop)
    }

    /// `None` when there is nothing left to do: the object has gone, or an earlier attempt created it.
    async fn retry<T, Attempt: Future<Output = kube::Result<T>>>(
        &self,
        (verb, object): (&str, &str),
        attempt: impl Fn() -> Attempt,
    ) -> Result<Option<T>, Error> {
        let mut failures = 0;
        loop {
            let slot = self.slots.acquire().await;
            let error = match attempt().await {
                Ok(answer) => return Ok(Some(answer)),
                Err(error) => error,
            };
            drop(slot);
            let lasting = match &error {
                kube::Error::Api(status) if has_gone(status) => return Ok(None),
                kube::Error::Api(status) if status.is_already_exists() && failures > 0 => {
                    return Ok(None);
                }
                kube::Error::Api(status) => {
                    status.is_already_exists() || !matches!(status.code, 409 | 429 | 500..)
                }
                _ => false,
            };
            failures += 1;
            if lasting || failures == ATTEMPTS {
                let step = format!("{verb} `{object}`");
                return Err(Error::Api { step, source: Box::new(error) });
            }
            self.clock.sleep(FIRST_PAUSE * (1 << (failures - 1))).await;
        }
    }
}

/// Also when another object has taken the name, which a deletion and a patch report differently.
fn has_gone(status: &Status) -> bool {
    status.is_not_found()
        || ["UID in precondition", "UID in the precondition", "metadata.uid"]
            .iter()
            .any(|sign| status.message.contains(sign))
}

fn body(object: &Value) -> Vec<u8> {
    object.to_string().into_bytes()
}
