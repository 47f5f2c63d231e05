//! Installs the CRDs of a Karpenter release. Karpenter, the recorder and the garbage collector all need them to start.

use std::fs;
use std::path::Path;

use churnlab_cluster::{Poll, wait_for};
use futures::future::try_join_all;
use serde_json::Value;

use crate::lab::Lab;
use crate::{Error, error_chain};

const DEFINITIONS: &str = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions";

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

impl Lab<'_> {
    pub(crate) async fn install_definitions(&self) -> Result<(), Error> {
        let specs =
            try_join_all(self.spec.tools.karpenter.crds.iter().map(|path| self.install(path)))
                .await?;
        for kind in specs.iter().map(|spec| text(&spec["names"]["kind"])) {
            wait_for(&format!("the kind {kind}"), self.clock, async || {
                Ok::<_, Error>(if self.api.knows(kind).await? {
                    Poll::Ready(())
                } else {
                    Poll::NotYet("not in discovery".into())
                })
            })
            .await?;
        }
        Ok(())
    }

    /// Returns the CRD's spec once its watch cache is ready. Until then, watches are turned away.
    async fn install(&self, path: &Path) -> Result<Value, Error> {
        let yaml = fs::read(path).map_err(Error::file("read", path))?;
        let request =
            http::Request::post(DEFINITIONS).header(http::header::CONTENT_TYPE, "application/yaml");
        let created = self.api.request(request, yaml).await;
        let spec = created.map_err(|source| Error::Api {
            step: "install a CRD".into(),
            source: Box::new(source),
        })?["spec"]
            .take();
        let (group, version, plural) = (
            text(&spec["group"]),
            text(&spec["versions"][0]["name"]),
            text(&spec["names"]["plural"]),
        );
        let cached_list = format!("/apis/{group}/{version}/{plural}?resourceVersion=0");
        wait_for(&format!("{plural} to be served"), self.clock, async || {
            self.cluster.check()?;
            let list = self.api.read(&cached_list, "application/json").await;
            Ok::<_, Error>(
                list.map_or_else(|error| Poll::NotYet(error_chain(&error)), |_| Poll::Ready(())),
            )
        })
        .await?;
        Ok(spec)
    }
}
