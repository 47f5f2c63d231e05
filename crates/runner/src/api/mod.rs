//! Requests about objects of any kind. Manifests travel as plain JSON, so the API server sees every field that the user wrote.

mod discovery;
mod schemas;
mod volumes;

use std::cell::RefCell;
use std::collections::HashSet;

use churnlab_clock::Clock;
use churnlab_cluster::{came_with_the_cluster, keep_off_real_nodes};
use churnlab_fields::KindUse;
use churnlab_k8s::autoscaler::AUTOSCALER;
use churnlab_k8s::kinds::is_node_class;
use churnlab_plan::{Manifest, Selection};
use k8s_openapi::api::core::v1::{Namespace, Pod};
use kube::api::{DeleteParams, ListParams, ObjectMeta, Patch, PatchParams, PostParams};
use kube::core::Request;
use kube::{Client, Resource};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::Error;
use crate::metrics_api::as_served;
use discovery::Served;

/// The origin of the lab's own objects. A refusal of one of these is the lab's failure.
pub(crate) const LAB: &str = "the lab";

pub(crate) struct Api {
    client: Client,
    clock: Clock,
    has_real_nodes: bool,
    /// Each group's preferred version first.
    served: RefCell<Vec<Served>>,
    namespaces: RefCell<HashSet<String>>,
}

/// An object that exists.
pub(crate) struct Found {
    pub(crate) object: Value,
    requests: Request,
}

/// A request, if kube could build it.
pub(crate) type Built = Result<http::Request<Vec<u8>>, kube::core::request::Error>;

fn strictly() -> PatchParams {
    PatchParams::apply("churnlab").validation_strict()
}

fn creation(requests: &Request, object: &Value) -> Built {
    post(requests, object, false)
}

fn post(requests: &Request, object: &Value, dry_run: bool) -> Built {
    let params = PostParams { field_manager: strictly().field_manager, dry_run };
    let (head, body) = requests.create(&params, object.to_string().into_bytes())?.into_parts();
    // kube has this parameter for patches alone.
    let request = http::Request::post(format!("{}&fieldValidation=Strict", head.uri));
    request
        .header(http::header::CONTENT_TYPE, &head.headers[http::header::CONTENT_TYPE])
        .body(body)
        .map_err(kube::core::request::Error::BuildRequest)
}

/// `kubectl apply` drops the defaults of a rolling update when the strategy changes. Server-side apply keeps them, and is then refused.
fn without_rolling_update(object: &Value) -> Option<Value> {
    ["strategy", "updateStrategy"].into_iter().find_map(|key| {
        let strategy =
            object["spec"][key]["type"].as_str().filter(|name| *name != "RollingUpdate")?;
        Some(json!({"spec": {key: {"type": strategy, "rollingUpdate": null}}}))
    })
}

/// An object that the API server has taken, as its type.
pub(crate) fn parse<K: DeserializeOwned>(object: &Value) -> Result<K, Error> {
    K::deserialize(object).map_err(|source| Error::Malformed { object: describe(object), source })
}

impl Found {
    pub(crate) fn name(&self) -> &str {
        name_of(&self.object)
    }
}

fn name_of(object: &Value) -> &str {
    object["metadata"]["name"].as_str().unwrap_or_default()
}

fn describe(object: &Value) -> String {
    format!("{}/{}", object["kind"].as_str().unwrap_or_default(), name_of(object))
}

pub(crate) fn own(object: Value) -> Manifest {
    Manifest { object, origin: LAB.to_owned() }
}

pub(crate) fn every(kind: &str) -> Selection {
    Selection { kind: kind.to_owned(), namespace: None, name: None, labels: Default::default() }
}

pub(crate) fn named(kind: &str, name: &str) -> Selection {
    Selection { name: Some(name.to_owned()), ..every(kind) }
}

impl Api {
    pub(crate) fn new(client: Client, clock: Clock, has_real_nodes: bool) -> Self {
        Self {
            client,
            clock,
            has_real_nodes,
            served: RefCell::default(),
            namespaces: RefCell::default(),
        }
    }

    pub(crate) async fn send<T: DeserializeOwned>(&self, request: Built) -> kube::Result<T> {
        self.clock.note_traffic();
        self.client.request(request.map_err(kube::Error::BuildRequest)?).await
    }

    /// None if the server answers with a status code in `tolerated`.
    async fn write(
        &self,
        request: Built,
        origin: &str,
        what: String,
        tolerated: &[u16],
    ) -> Result<Option<Value>, Error> {
        let message = match self.send(request).await {
            Ok(answer) => return Ok(Some(answer)),
            Err(kube::Error::Api(status)) if tolerated.contains(&status.code) => return Ok(None),
            // Server-side apply reports a field that is unknown or of the wrong type as an internal error.
            Err(kube::Error::Api(status))
                if origin != LAB
                    && (status.code < 500 || status.message.contains("typed patch object")) =>
            {
                status.message
            }
            Err(source) => return Err(Error::api(format!("write {what}"))(source)),
        };
        Err(Error::Refused { origin: origin.to_owned(), what, message })
    }

    /// Creates or updates the object, and its namespace if that is missing.
    pub(crate) async fn apply(&self, manifest: &Manifest) -> Result<Found, Error> {
        let Manifest { object, origin } = manifest;
        let mut object = object.clone();
        if self.has_real_nodes && origin != LAB {
            object = keep_off_real_nodes(object);
        }
        if manifest.kind() == "PersistentVolume" {
            object = volumes::without_storage(object);
        }
        if manifest.kind() == AUTOSCALER {
            object = as_served(object, &Value::Null);
        }
        let object = &object;
        let served = self.served(object["apiVersion"].as_str(), manifest.kind(), origin).await?;
        let namespace = object["metadata"]["namespace"].as_str().unwrap_or("default");
        if served.namespaced {
            self.ensure_namespace(namespace, origin).await?;
        }
        let requests = served.requests(Some(namespace));
        if let Some(patch) = without_rolling_update(object) {
            let request = requests.patch(name_of(object), &strictly(), &Patch::Merge(patch));
            self.write(request, origin, describe(object), &[404]).await?;
        }
        let request = match name_of(object) {
            "" => creation(&requests, object),
            name => requests.patch(name, &strictly().force(), &Patch::Apply(object)),
        };
        Ok(served
            .found(self.write(request, origin, describe(object), &[]).await?.unwrap_or_default()))
    }

    /// Has the API server check the object's fields, and stores nothing.
    pub(crate) async fn validate(&self, manifest: &Manifest) -> Result<(), Error> {
        const INVALID: u16 = 422;
        // Admission and names depend on the rest of the cluster, which is not there yet.
        let mut tolerated = vec![403, 404, 409];
        let Manifest { object, origin } = manifest;
        if churnlab_fields::use_of(object) == KindUse::Harmless {
            // A Service's addresses, for one, are valid only in the cluster that it was written for.
            tolerated.push(INVALID);
        }
        let served = match self.served(object["apiVersion"].as_str(), manifest.kind(), origin).await
        {
            // The lab's model has no CRD for a provider's class.
            Err(Error::Unusable { .. }) if is_node_class(manifest.kind()) => return Ok(()),
            served => served?,
        };
        let request = post(&served.requests(Some(manifest.namespace())), object, true);
        self.write(request, origin, describe(object), &tolerated).await.map(drop)
    }

    async fn ensure_namespace(&self, name: &str, origin: &str) -> Result<(), Error> {
        if !self.namespaces.borrow().contains(name) {
            let body =
                &json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": name}});
            let request = creation(&Request::new(Namespace::url_path(&(), None)), body);
            self.write(request, origin, describe(body), &[409]).await?;
            self.namespaces.borrow_mut().insert(name.to_owned());
        }
        Ok(())
    }

    /// Oldest first.
    pub(crate) async fn select(
        &self,
        selection: &Selection,
        origin: &str,
    ) -> Result<Vec<Found>, Error> {
        let served = self.served(None, &selection.kind, origin).await?;
        // A replay looks up one workload of many for each count.
        let name = selection.name.as_ref().filter(|name| !name.ends_with('*'));
        let field_selector = name.map(|name| format!("metadata.name={name}"));
        let params = ListParams { field_selector, ..ListParams::default() };
        let request = served.requests(selection.namespace.as_deref()).list(&params);
        let mut list: Value =
            self.send(request).await.map_err(Error::api(format!("list {selection}")))?;
        let objects = list["items"].as_array_mut().map(std::mem::take).unwrap_or_default();
        let mut found: Vec<_> = objects.into_iter().map(|object| served.found(object)).collect();
        found.retain(|found| selection.matches(&found.object));
        if self.has_real_nodes {
            found.retain(|found| {
                !ObjectMeta::deserialize(&found.object["metadata"])
                    .is_ok_and(|it| came_with_the_cluster(&it))
            });
        }
        found.sort_by_cached_key(|found| found.object["metadata"]["creationTimestamp"].to_string());
        Ok(found)
    }

    /// As [`Api::select`], for a step that must not silently do nothing.
    pub(crate) async fn select_some(
        &self,
        selection: &Selection,
        origin: &str,
    ) -> Result<Vec<Found>, Error> {
        let found = self.select(selection, origin).await?;
        if found.is_empty() {
            Err(Error::unusable(origin, format!("nothing matches {selection}")))
        } else {
            Ok(found)
        }
    }

    /// A strategic merge patch where the kind has one, else a JSON merge patch.
    pub(crate) async fn patch(
        &self,
        target: &Found,
        patch: &Value,
        origin: &str,
    ) -> Result<(), Error> {
        const UNSUPPORTED_MEDIA_TYPE: u16 = 415;
        let served =
            (target.object["kind"] == AUTOSCALER).then(|| as_served(patch.clone(), &target.object));
        let patch = served.as_ref().unwrap_or(patch);
        let attempt = async |patch, tolerated| {
            let request = target.requests.patch(target.name(), &strictly(), &patch);
            self.write(
                request,
                origin,
                format!("the patch of {}", describe(&target.object)),
                tolerated,
            )
            .await
        };
        // Karpenter may remove a Node between the step's list and its patch.
        if attempt(Patch::Strategic(patch), &[UNSUPPORTED_MEDIA_TYPE, 404]).await?.is_none() {
            attempt(Patch::Merge(patch), &[404]).await?;
        }
        Ok(())
    }

    pub(crate) async fn patch_status(&self, target: &Found, status: Value) -> Result<(), Error> {
        let patch = Patch::Merge(json!({"status": status}));
        let request =
            target.requests.patch_subresource("status", target.name(), &strictly(), &patch);
        self.write(request, LAB, format!("the status of {}", describe(&target.object)), &[])
            .await
            .map(drop)
    }

    pub(crate) async fn scale(
        &self,
        target: &Found,
        replicas: u32,
        origin: &str,
    ) -> Result<(), Error> {
        let patch = Patch::Merge(json!({"spec": {"replicas": replicas}}));
        let request =
            target.requests.patch_subresource("scale", target.name(), &strictly(), &patch);
        self.write(request, origin, format!("to scale {}", describe(&target.object)), &[])
            .await
            .map(drop)
    }

    /// Why admission would refuse this pod, if it would. Nothing is created.
    pub(crate) async fn refusal_of(
        &self,
        namespace: &str,
        pod: &Value,
    ) -> Result<Option<String>, Error> {
        let params = PostParams { dry_run: true, ..PostParams::default() };
        let pods = Request::new(Pod::url_path(&(), Some(namespace)));
        match self.send::<Value>(pods.create(&params, pod.to_string().into_bytes())).await {
            Ok(_) => Ok(None),
            // A pod is forbidden, or the defaults of a LimitRange have made it invalid.
            Err(kube::Error::Api(status)) if [403, 422].contains(&status.code) => {
                Ok(Some(status.message))
            }
            Err(source) => Err(Error::api("try a pod on the API server")(source)),
        }
    }

    pub(crate) async fn bind(&self, namespace: &str, pod: &str, node: &str) -> Result<(), Error> {
        let body = json!({"apiVersion": "v1", "kind": "Binding", "metadata": {"name": pod}, "target": {"name": node}});
        let pods = Request::new(Pod::url_path(&(), Some(namespace)));
        let request = pods.create_subresource(
            "binding",
            pod,
            &PostParams::default(),
            body.to_string().into_bytes(),
        );
        self.write(request, LAB, describe(&body), &[]).await.map(drop)
    }

    /// Takes its dependants with it, as kubectl does.
    pub(crate) async fn delete(&self, target: &Found, origin: &str) -> Result<(), Error> {
        self.namespaces.borrow_mut().remove(target.name());
        let request = target.requests.delete(target.name(), &DeleteParams::background());
        self.write(request, origin, format!("to delete {}", describe(&target.object)), &[404])
            .await
            .map(drop)
    }
}
