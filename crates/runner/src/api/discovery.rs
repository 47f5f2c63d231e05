//! Which kinds the API server serves, and under which paths.

use serde::Deserialize;
use serde_json::{Value, json};

use super::{Api, Found, escape, name_of};
use crate::Error;

const DISCOVERY: &str = "application/json;g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList";

#[derive(Clone)]
pub(super) struct Served {
    api_version: String,
    kind: String,
    plural: String,
    pub(super) namespaced: bool,
}

#[derive(Deserialize)]
struct Groups {
    items: Vec<Group>,
}

#[derive(Deserialize)]
struct Group {
    /// The core group has no name.
    #[serde(default)]
    metadata: kube::api::ObjectMeta,
    #[serde(default)]
    versions: Vec<Version>,
}

#[derive(Deserialize)]
struct Version {
    version: String,
    #[serde(default)]
    resources: Vec<Resource>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Resource {
    resource: String,
    scope: String,
    response_kind: Option<ResponseKind>,
}

#[derive(Deserialize)]
struct ResponseKind {
    kind: String,
}

impl Group {
    fn served(self) -> impl Iterator<Item = Served> {
        let prefix = self.metadata.name.map(|name| name + "/").unwrap_or_default();
        self.versions.into_iter().flat_map(move |Version { version, resources }| {
            let api_version = format!("{prefix}{version}");
            resources.into_iter().filter_map(move |resource| {
                Some(Served {
                    api_version: api_version.clone(),
                    kind: resource.response_kind?.kind,
                    plural: resource.resource,
                    namespaced: resource.scope == "Namespaced",
                })
            })
        })
    }
}

impl Served {
    pub(super) fn collection(&self, namespace: Option<&str>) -> String {
        let root = if self.api_version.contains('/') { "apis" } else { "api" };
        let namespace = namespace
            .filter(|_| self.namespaced)
            .map(|name| format!("namespaces/{}/", escape(name)));
        format!("/{root}/{}/{}{}", self.api_version, namespace.unwrap_or_default(), self.plural)
    }

    pub(super) fn found(&self, mut object: Value) -> Found {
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

impl Api {
    async fn discover(&self) -> Result<(), Error> {
        let groups = |path| self.read::<Groups>(path, DISCOVERY);
        let (core, others) = tokio::try_join!(groups("/api"), groups("/apis"))?;
        self.served
            .replace(core.items.into_iter().chain(others.items).flat_map(Group::served).collect());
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

    pub(super) async fn served(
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
}
