//! Installs the CRDs of a Karpenter release. Karpenter, the recorder and the garbage collector all need them to start.

use std::fs;
use std::path::Path;

use churnlab_cluster::{Poll, wait_for};
use futures::future::try_join_all;
use http::HeaderValue;
use http::header::CONTENT_TYPE;
use k8s_openapi::apiextensions_apiserver::pkg::apis::apiextensions::v1::CustomResourceDefinition;
use kube::Resource;
use kube::api::{ApiResource, DynamicObject, GroupVersionKind, ListParams, ObjectList, PostParams};
use kube::core::Request;
use serde::de::IgnoredAny;

use crate::lab::Lab;
use crate::{Error, error_chain};

impl Lab<'_> {
    pub(crate) async fn install_definitions(&self) -> Result<(), Error> {
        let paths = &self.spec.tools.karpenter.crds;
        self.await_discovery(try_join_all(paths.iter().map(|path| self.install(path))).await?).await
    }

    /// A saved cluster has its definitions, but a new API server takes a moment to serve them.
    pub(crate) async fn await_definitions(&self) -> Result<(), Error> {
        let definitions = Request::new(CustomResourceDefinition::url_path(&(), None));
        let all = self.api.send::<ObjectList<_>>(definitions.list(&ListParams::default()));
        let all = all.await.map_err(Error::api("list the CRDs"))?;
        self.await_discovery(
            try_join_all(all.into_iter().map(|crd| self.await_serving(crd))).await?,
        )
        .await
    }

    pub(crate) async fn await_discovery(&self, kinds: Vec<String>) -> Result<(), Error> {
        for kind in kinds {
            wait_for(&format!("the kind {kind}"), self.clock, async || {
                Ok::<_, Error>(if self.api.knows(&kind).await? {
                    Poll::Ready(())
                } else {
                    Poll::NotYet("not in discovery".into())
                })
            })
            .await?;
        }
        Ok(())
    }

    /// Returns the CRD's kind once its watch cache is ready. Until then, watches are turned away.
    async fn install(&self, path: &Path) -> Result<String, Error> {
        let yaml = fs::read(path).map_err(Error::file("read", path))?;
        let definitions = Request::new(CustomResourceDefinition::url_path(&(), None));
        let request = definitions.create(&PostParams::default(), yaml).map(|mut request| {
            request
                .headers_mut()
                .insert(CONTENT_TYPE, HeaderValue::from_static("application/yaml"));
            request
        });
        let created: CustomResourceDefinition =
            self.api.send(request).await.map_err(|error| self.blame_crd(error))?;
        self.await_serving(created).await
    }

    pub(crate) async fn await_serving(
        &self,
        created: CustomResourceDefinition,
    ) -> Result<String, Error> {
        let (spec, from_the_cache) = (created.spec, ListParams::default().match_any());
        let names = spec.names;
        for version in spec.versions.iter().filter(|version| version.served) {
            let kind = GroupVersionKind::gvk(&spec.group, &version.name, &names.kind);
            let objects = Request::new(DynamicObject::url_path(
                &ApiResource::from_gvk_with_plural(&kind, &names.plural),
                None,
            ));
            wait_for(&format!("{} to be served", names.plural), self.clock, async || {
                self.cluster.check()?;
                Ok::<_, Error>(
                    match self.api.send::<IgnoredAny>(objects.list(&from_the_cache)).await {
                        Ok(_) => Poll::Ready(()),
                        Err(error) => Poll::NotYet(error_chain(&error)),
                    },
                )
            })
            .await?;
        }
        Ok(names.kind)
    }
}
