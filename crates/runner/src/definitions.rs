//! Installs the CRDs of a Karpenter release. Karpenter, the recorder and the garbage collector all need them to start.

use std::fs;
use std::path::Path;

use churnlab_cluster::{Poll, wait_for};
use futures::future::try_join_all;
use serde::Deserialize;
use serde::de::IgnoredAny;

use crate::api::JSON;
use crate::lab::Lab;
use crate::{Error, error_chain};

const DEFINITIONS: &str = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions";

#[derive(Deserialize)]
struct Definition {
    spec: Spec,
}

#[derive(Deserialize)]
struct Spec {
    group: String,
    names: Names,
    versions: Vec<Version>,
}

#[derive(Deserialize)]
struct Names {
    kind: String,
    plural: String,
}

#[derive(Deserialize)]
struct Version {
    name: String,
    served: bool,
}

impl Lab<'_> {
    pub(crate) async fn install_definitions(&self) -> Result<(), Error> {
        let paths = &self.spec.tools.karpenter.crds;
        for kind in try_join_all(paths.iter().map(|path| self.install(path))).await? {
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
        let request =
            http::Request::post(DEFINITIONS).header(http::header::CONTENT_TYPE, "application/yaml");
        let created = self.api.request(request, yaml).await;
        let Definition { spec: Spec { group, names, versions } } = created.map_err(|source| {
            Error::Api { step: "install a CRD".into(), source: Box::new(source) }
        })?;
        for version in versions.iter().filter(|version| version.served) {
            let cached_list =
                format!("/apis/{group}/{}/{}?resourceVersion=0", version.name, names.plural);
            wait_for(&format!("{} to be served", names.plural), self.clock, async || {
                self.cluster.check()?;
                Ok::<_, Error>(match self.api.read::<IgnoredAny>(&cached_list, JSON).await {
                    Ok(_) => Poll::Ready(()),
                    Err(error) => Poll::NotYet(error_chain(&error)),
                })
            })
            .await?;
        }
        Ok(names.kind)
    }
}
