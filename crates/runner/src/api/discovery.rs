//! Which kinds the API server serves.

use kube::Resource;
use kube::api::{ApiResource, DynamicObject};
use kube::core::Request;
use kube::discovery::{Discovery, Scope};
use serde_json::{Value, json};

use super::{Api, Found};
use crate::Error;

#[derive(Clone)]
pub(super) struct Served {
    pub(super) resource: ApiResource,
    pub(super) namespaced: bool,
}

impl Served {
    pub(super) fn requests(&self, namespace: Option<&str>) -> Request {
        Request::new(DynamicObject::url_path(&self.resource, namespace.filter(|_| self.namespaced)))
    }

    pub(super) fn found(&self, mut object: Value) -> Found {
        // The items of a list leave these out.
        object["apiVersion"] = json!(self.resource.api_version);
        object["kind"] = json!(self.resource.kind);
        Found { requests: self.requests(object["metadata"]["namespace"].as_str()), object }
    }
}

impl Api {
    async fn discover(&self) -> Result<(), Error> {
        self.clock.note_traffic();
        let discovery = Discovery::new(self.client.clone()).run_aggregated().await;
        let discovery = discovery.map_err(Error::api("discover the kinds"))?;
        let resources = discovery.groups_alphabetical().into_iter().flat_map(|group| {
            group.versions().flat_map(|version| group.versioned_resources(version))
        });
        let served = resources
            .map(|(resource, it)| Served { resource, namespaced: it.scope == Scope::Namespaced });
        self.served.replace(served.collect());
        Ok(())
    }

    async fn look_up(
        &self,
        api_version: Option<&str>,
        kind: &str,
    ) -> Result<Option<Served>, Error> {
        let is_it = |Served { resource, .. }: &&Served| {
            resource.kind == kind && api_version.is_none_or(|wanted| wanted == resource.api_version)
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
