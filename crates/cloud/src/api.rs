//! The cloud's requests to the API server: bounded, retried, and content with an object that has gone.

use std::time::Duration;

use churnlab_clock::Clock;
use churnlab_k8s::karpenter::NodeClaim;
use churnlab_k8s::kinds::Kind;
use churnlab_k8s::labels::POOL;
use k8s_openapi::api::core::v1::{Event, Node, PersistentVolumeClaim, Pod};
use kube::Resource;
use kube::api::{
    ApiResource, DeleteParams, DynamicObject, GetParams, GroupVersionKind, ListParams, ObjectList,
    Patch, PatchParams, PostParams, Preconditions,
};
use kube::core::{Request, Status};
use serde_json::{Value, json};
use tokio::sync::Semaphore;

use crate::Error;

const REQUESTS_AT_ONCE: usize = 32;
const ATTEMPTS: u32 = 10;
const FIRST_PAUSE: Duration = Duration::from_millis(20);

pub(crate) const NODES: &Kind = Kind::named("Node");
pub(crate) const NODE_CLAIMS: &Kind = Kind::named("NodeClaim");
pub(crate) const VOLUMES: &Kind = Kind::named("PersistentVolume");
pub(crate) const CSI_NODES: &Kind = Kind::named("CSINode");
pub(crate) const RESOURCE_SLICES: &Kind = Kind::named("ResourceSlice");
pub(crate) const ATTACHMENTS: &Kind = Kind::named("VolumeAttachment");

/// For a kind without namespaces.
fn requests(kind: &Kind) -> Request {
    let gvk = GroupVersionKind::gvk(kind.group(), kind.version(), kind.name);
    Request::new(DynamicObject::url_path(
        &ApiResource::from_gvk_with_plural(&gvk, kind.plural),
        None,
    ))
}

fn requests_in<K: Resource<DynamicType = ()>>(namespace: &str) -> Request {
    Request::new(K::url_path(&(), Some(namespace)))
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
    is_owned: bool,
}

impl PodId {
    pub(crate) fn of(pod: &Pod) -> Self {
        Self {
            namespace: pod.metadata.namespace.clone().unwrap_or_default(),
            name: pod.metadata.name.clone().unwrap_or_default(),
            uid: pod.metadata.uid.clone().unwrap_or_default(),
            is_owned: pod.metadata.owner_references.is_some(),
        }
    }
}

impl Api {
    pub(crate) fn new(client: kube::Client, clock: Clock) -> Self {
        Self { client, clock, slots: Semaphore::new(REQUESTS_AT_ONCE) }
    }

    pub(crate) async fn create(&self, kind: &Kind, object: &Value) -> Result<(), Error> {
        let name = object["metadata"]["name"].as_str().unwrap_or_default();
        let request = || requests(kind).create(&PostParams::default(), body(object));
        self.write((&format!("create the {}", kind.name), name), request).await
    }

    /// Creates the object, unless a saved cluster has brought it along.
    pub(crate) async fn ensure(&self, kind: &Kind, object: &Value) -> Result<(), Error> {
        let exists = |error: &kube::Error| matches!(error, kube::Error::Api(status) if status.is_already_exists());
        match self.create(kind, object).await {
            Err(Error::Api { source, .. }) if exists(&source) => Ok(()),
            outcome => outcome,
        }
    }

    pub(crate) async fn patch(&self, kind: &Kind, name: &str, patch: Value) -> Result<(), Error> {
        let (patch, params) = (Patch::Merge(patch), PatchParams::default());
        let request = || requests(kind).patch_metadata(name, &params, &patch);
        self.write((&format!("update the {}", kind.name), name), request).await
    }

    pub(crate) async fn patch_status(
        &self,
        kind: &Kind,
        name: &str,
        status: Value,
    ) -> Result<(), Error> {
        let (patch, params) = (Patch::Merge(json!({"status": status})), PatchParams::default());
        let request = || requests(kind).patch_subresource("status", name, &params, &patch);
        self.write((&format!("update the status of the {}", kind.name), name), request).await
    }

    /// A strategic patch leaves the Node's other conditions alone.
    pub(crate) async fn set_condition(
        &self,
        node: &str,
        condition: &str,
        is_true: bool,
        reason: &str,
    ) -> Result<(), Error> {
        let now = self.now();
        let patch = Patch::Strategic(json!({"status": {"conditions": [{
            "type": condition, "status": if is_true { "True" } else { "False" }, "reason": reason,
            "lastHeartbeatTime": now, "lastTransitionTime": now,
        }]}}));
        let request =
            || requests(NODES).patch_subresource("status", node, &PatchParams::default(), &patch);
        self.write(("set a condition of the Node", node), request).await
    }

    pub(crate) async fn delete(&self, kind: &Kind, name: &str) -> Result<(), Error> {
        let request = || requests(kind).delete(name, &DeleteParams::default());
        self.write((&format!("delete the {}", kind.name), name), request).await
    }

    pub(crate) async fn node(&self, name: &str) -> Result<Option<Node>, Error> {
        self.retry(("read the Node", name), || self.read_node(name)).await
    }

    pub(crate) async fn claim(&self, name: &str) -> Result<Option<NodeClaim>, Error> {
        let read = || async {
            let request = requests(NODE_CLAIMS).get(name, &GetParams::default());
            self.client.request(request.map_err(kube::Error::BuildRequest)?).await
        };
        self.retry(("read the claim", name), read).await
    }

    /// What the API server would have against the object, if anything.
    pub(crate) async fn objection(&self, kind: &Kind, object: &Value) -> Option<String> {
        let params = PostParams { dry_run: true, ..PostParams::default() };
        let request = requests(kind).create(&params, body(object)).ok()?;
        let Err(kube::Error::Api(status)) = self.client.request_text(request).await else {
            return None;
        };
        status.is_invalid().then_some(status.message)
    }

    /// As they are now, which a watch may not have shown yet. None stands for all pools.
    pub(crate) async fn claims_of(&self, pool: Option<&str>) -> Result<Vec<NodeClaim>, Error> {
        let label = match pool {
            None => String::new(),
            Some("") => format!("!{POOL}"),
            Some(pool) => format!("{POOL}={pool}"),
        };
        let params = ListParams::default().labels(&label);
        let list = || async {
            let request = requests(NODE_CLAIMS).list(&params).map_err(kube::Error::BuildRequest)?;
            self.client.request::<ObjectList<NodeClaim>>(request).await
        };
        Ok(self
            .retry(("list the claims of", pool.unwrap_or("all pools")), list)
            .await?
            .map(|it| it.items)
            .unwrap_or_default())
    }

    /// Such as `1.34`.
    pub(crate) async fn minor_version(&self) -> Result<String, Error> {
        let version = self
            .retry(("read the version of", "Kubernetes"), || self.client.apiserver_version())
            .await?;
        Ok(version.map(|it| format!("{}.{}", it.major, it.minor)).unwrap_or_default())
    }

    pub(crate) async fn mark_volume_claim(
        &self,
        (namespace, name): &(String, String),
        annotations: Value,
    ) -> Result<(), Error> {
        let patch = Patch::Merge(json!({"metadata": {"annotations": annotations}}));
        let claims = requests_in::<PersistentVolumeClaim>(namespace);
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
            let request = requests(NODES).patch_metadata(name, &PatchParams::default(), &patch);
            self.client.request_text(request.map_err(kube::Error::BuildRequest)?).await
        };
        self.retry(("lift taints from the Node", name), attempt).await.map(drop)
    }

    pub(crate) async fn mark_pod(&self, pod: &PodId, annotations: Value) -> Result<(), Error> {
        let mut metadata = json!({"uid": pod.uid, "annotations": annotations});
        // No step applies such a pod, so the API server need not track who wrote each field. This stops it.
        if pod.is_owned {
            metadata["managedFields"] = json!([{}]);
        }
        let patch = Patch::Merge(json!({"metadata": metadata}));
        let params = PatchParams::default();
        let request =
            || requests_in::<Pod>(&pod.namespace).patch_metadata(&pod.name, &params, &patch);
        self.write(("mark the pod", &pod.name), request).await
    }

    pub(crate) async fn remove_pod(&self, pod: &PodId) -> Result<(), Error> {
        let same_pod = Preconditions { uid: Some(pod.uid.clone()), resource_version: None };
        let params = DeleteParams::default().grace_period(0).preconditions(same_pod);
        let request = || requests_in::<Pod>(&pod.namespace).delete(&pod.name, &params);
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
        let request =
            || requests_in::<Event>(&pod.namespace).create(&PostParams::default(), body(&event));
        if let Err(error) = self.write(("record an Event for", &pod.name), request).await {
            tracing::warn!(?error);
        }
    }

    /// As Kubernetes writes a time.
    pub(crate) fn now(&self) -> String {
        self.clock.timestamp().strftime("%Y-%m-%dT%H:%M:%SZ").to_string()
    }

    async fn read_node(&self, name: &str) -> kube::Result<Node> {
        let request = requests(NODES).get(name, &GetParams::default());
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
            let status = if let kube::Error::Api(status) = &error { Some(status) } else { None };
            if status.is_some_and(|it| has_gone(it) || it.is_already_exists() && failures > 0) {
                return Ok(None);
            }
            let lasting = status
                .is_some_and(|it| it.is_already_exists() || !matches!(it.code, 409 | 429 | 500..));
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
