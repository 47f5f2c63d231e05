//! Requests about objects of any kind. Manifests travel as plain JSON, so the API server sees every field that the user wrote.

mod discovery;
mod volumes;

use std::cell::RefCell;
use std::collections::HashSet;

use churnlab_clock::Clock;
use churnlab_cluster::{came_with_the_cluster, keep_off_real_nodes};
use churnlab_scenario::{Manifest, Selection};
use http::Method;
use kube::Client;
use kube::api::ObjectMeta;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::Error;
use discovery::Served;

const APPLY: &str = "application/apply-patch+yaml";
pub(crate) const JSON: &str = "application/json";
const MERGE: &str = "application/merge-patch+json";
const STRATEGIC_MERGE: &str = "application/strategic-merge-patch+json";
const STRICT: &str = "fieldManager=churnlab&fieldValidation=Strict";
const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.');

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
    path: String,
}

struct Call<'a> {
    method: Method,
    path: String,
    content_type: &'a str,
    body: &'a Value,
    origin: &'a str,
    what: String,
}

impl Found {
    pub(crate) fn name(&self) -> &str {
        name_of(&self.object)
    }
}

fn escape(segment: &str) -> String {
    utf8_percent_encode(segment, ESCAPED).to_string()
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

    pub(crate) async fn request<T: DeserializeOwned>(
        &self,
        request: http::request::Builder,
        body: Vec<u8>,
    ) -> Result<T, kube::Error> {
        self.clock.note_activity();
        self.client.request(request.body(body).map_err(kube::Error::HttpError)?).await
    }

    pub(crate) async fn read<T: DeserializeOwned>(
        &self,
        path: &str,
        accept: &str,
    ) -> Result<T, Error> {
        let answer = self
            .request(http::Request::get(path).header(http::header::ACCEPT, accept), Vec::new())
            .await;
        answer
            .map_err(|source| Error::Api { step: format!("read {path}"), source: Box::new(source) })
    }

    /// None if the server answers with a status code in `tolerated`.
    async fn write(&self, call: Call<'_>, tolerated: &[u16]) -> Result<Option<Value>, Error> {
        let request = http::Request::builder().method(&call.method).uri(&call.path);
        let request = request.header(http::header::CONTENT_TYPE, call.content_type);
        match self.request(request, call.body.to_string().into_bytes()).await {
            Ok(answer) => Ok(Some(answer)),
            Err(kube::Error::Api(status)) if tolerated.contains(&status.code) => Ok(None),
            // Server-side apply reports a field that is unknown or of the wrong type as an internal error.
            Err(kube::Error::Api(status))
                if call.origin != LAB
                    && (status.code < 500 || status.message.contains("typed patch object")) =>
            {
                Err(Error::Refused {
                    origin: call.origin.to_owned(),
                    what: call.what,
                    message: status.message,
                })
            }
            Err(source) => {
                Err(Error::Api { step: format!("write {}", call.what), source: Box::new(source) })
            }
        }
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
        let object = &object;
        let served = self.served(object["apiVersion"].as_str(), manifest.kind(), origin).await?;
        let namespace = object["metadata"]["namespace"].as_str().unwrap_or("default");
        if served.namespaced {
            self.ensure_namespace(namespace, origin).await?;
        }
        let collection = served.collection(Some(namespace));
        let (method, path, content_type) = match name_of(object) {
            "" => (Method::POST, format!("{collection}?{STRICT}"), JSON),
            name => {
                (Method::PATCH, format!("{collection}/{}?{STRICT}&force=true", escape(name)), APPLY)
            }
        };
        let call =
            Call { method, path, content_type, body: object, origin, what: describe(object) };
        Ok(served.found(self.write(call, &[]).await?.unwrap_or_default()))
    }

    async fn ensure_namespace(&self, name: &str, origin: &str) -> Result<(), Error> {
        if !self.namespaces.borrow().contains(name) {
            let body =
                &json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": name}});
            let path = "/api/v1/namespaces".to_owned();
            self.write(
                Call {
                    method: Method::POST,
                    path,
                    content_type: JSON,
                    body,
                    origin,
                    what: describe(body),
                },
                &[409],
            )
            .await?;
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
        let mut list: Value =
            self.read(&served.collection(selection.namespace.as_deref()), JSON).await?;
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
        let call = |content_type| Call {
            method: Method::PATCH,
            path: format!("{}?{STRICT}", target.path),
            content_type,
            body: patch,
            origin,
            what: format!("the patch of {}", describe(&target.object)),
        };
        if self.write(call(STRATEGIC_MERGE), &[UNSUPPORTED_MEDIA_TYPE]).await?.is_none() {
            self.write(call(MERGE), &[]).await?;
        }
        Ok(())
    }

    pub(crate) async fn scale(
        &self,
        target: &Found,
        replicas: u32,
        origin: &str,
    ) -> Result<(), Error> {
        let (path, body) =
            (format!("{}/scale?{STRICT}", target.path), &json!({"spec": {"replicas": replicas}}));
        let what = format!("to scale {}", describe(&target.object));
        self.write(
            Call { method: Method::PATCH, path, content_type: MERGE, body, origin, what },
            &[],
        )
        .await
        .map(drop)
    }

    pub(crate) async fn bind(&self, namespace: &str, pod: &str, node: &str) -> Result<(), Error> {
        let body = &json!({"apiVersion": "v1", "kind": "Binding", "metadata": {"name": pod}, "target": {"name": node}});
        let path = format!("/api/v1/namespaces/{}/pods/{}/binding", escape(namespace), escape(pod));
        let what = describe(body);
        self.write(
            Call { method: Method::POST, path, content_type: JSON, body, origin: LAB, what },
            &[],
        )
        .await
        .map(drop)
    }

    /// Takes its dependants with it, as kubectl does.
    pub(crate) async fn delete(&self, target: &Found, origin: &str) -> Result<(), Error> {
        self.namespaces.borrow_mut().remove(target.name());
        let body = &json!({"apiVersion": "v1", "kind": "DeleteOptions", "propagationPolicy": "Background"});
        let (path, what) = (target.path.clone(), format!("to delete {}", describe(&target.object)));
        self.write(
            Call { method: Method::DELETE, path, content_type: JSON, body, origin, what },
            &[404],
        )
        .await
        .map(drop)
    }
}
