//! Requests about objects of any kind. Manifests travel as plain JSON, so the API server sees every field that the user wrote.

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
use serde_json::{Value, json};

use crate::Error;

const APPLY: &str = "application/apply-patch+yaml";
const JSON: &str = "application/json";
const MERGE: &str = "application/merge-patch+json";
const STRATEGIC_MERGE: &str = "application/strategic-merge-patch+json";
const DISCOVERY: &str = "application/json;g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList";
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

#[derive(Clone)]
struct Served {
    api_version: String,
    kind: String,
    plural: String,
    namespaced: bool,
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

impl Served {
    fn collection(&self, namespace: Option<&str>) -> String {
        let root = if self.api_version.contains('/') { "apis" } else { "api" };
        let namespace = namespace
            .filter(|_| self.namespaced)
            .map(|name| format!("namespaces/{}/", escape(name)));
        format!("/{root}/{}/{}{}", self.api_version, namespace.unwrap_or_default(), self.plural)
    }

    fn found(&self, mut object: Value) -> Found {
        // The items of a list leave these out.
        object["apiVersion"] = json!(self.api_version);
        object["kind"] = json!(self.kind);
        let path = format!(
            "{}/{}",
            self.collection(object["metadata"]["namespace"].as_str()),
            escape(name_of(&object))
        );
        Found { object, path }
    }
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

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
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

    pub(crate) async fn request(
        &self,
        request: http::request::Builder,
        body: Vec<u8>,
    ) -> Result<Value, kube::Error> {
        self.clock.note_activity();
        self.client.request(request.body(body).map_err(kube::Error::HttpError)?).await
    }

    pub(crate) async fn read(&self, path: &str, accept: &str) -> Result<Value, Error> {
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

    async fn discover(&self) -> Result<(), Error> {
        let (core, groups) =
            tokio::try_join!(self.read("/api", DISCOVERY), self.read("/apis", DISCOVERY))?;
        let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
        let mut served = Vec::new();
        for group in items(&core["items"]).chain(items(&groups["items"])) {
            for version in items(&group["versions"]) {
                let api_version = format!("{}/{}", name_of(group), text(&version["version"]));
                served.extend(items(&version["resources"]).map(|resource| Served {
                    api_version: api_version.trim_start_matches('/').to_owned(),
                    kind: text(&resource["responseKind"]["kind"]),
                    plural: text(&resource["resource"]),
                    namespaced: resource["scope"] == "Namespaced",
                }));
            }
        }
        self.served.replace(served);
        Ok(())
    }

    async fn look_up(
        &self,
        api_version: Option<&str>,
        kind: &str,
    ) -> Result<Option<Served>, Error> {
        let is_it = |served: &&Served| {
            served.kind == kind && api_version.is_none_or(|wanted| wanted == served.api_version)
        };
        let known = || self.served.borrow().iter().find(is_it).cloned();
        if known().is_none() {
            self.discover().await?;
        }
        Ok(known())
    }

    pub(crate) async fn knows(&self, kind: &str) -> Result<bool, Error> {
        Ok(self.look_up(None, kind).await?.is_some())
    }

    async fn served(
        &self,
        api_version: Option<&str>,
        kind: &str,
        origin: &str,
    ) -> Result<Served, Error> {
        self.look_up(api_version, kind).await?.ok_or_else(|| {
            let version = api_version.map(|version| format!(" in {version}")).unwrap_or_default();
            Error::unusable(origin, format!("this cluster has no kind {kind}{version}"))
        })
    }

    /// Creates or updates the object, and its namespace if that is missing.
    pub(crate) async fn apply(&self, manifest: &Manifest) -> Result<Found, Error> {
        let Manifest { object, origin } = manifest;
        let fenced =
            (self.has_real_nodes && origin != LAB).then(|| keep_off_real_nodes(object.clone()));
        let object = fenced.as_ref().unwrap_or(object);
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
        let mut list = self.read(&served.collection(selection.namespace.as_deref()), JSON).await?;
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

    pub(crate) async fn bind(&self, pod: &Found, node: &str) -> Result<(), Error> {
        let body = &json!({"apiVersion": "v1", "kind": "Binding", "metadata": {"name": pod.name()}, "target": {"name": node}});
        let (path, what) = (format!("{}/binding", pod.path), describe(body));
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
