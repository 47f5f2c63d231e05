//! Replaces the running Karpenter with another release, and its CRDs with that release's.

use std::fs;
use std::path::Path;
use std::time::Duration;

use churnlab_cluster::{Poll, wait_for};
use churnlab_documents::read_documents;
use k8s_openapi::apiextensions_apiserver::pkg::apis::apiextensions::v1::CustomResourceDefinition;
use kube::Resource;
use kube::api::GetParams;
use kube::core::Request;

use crate::Error;
use crate::api::{own, parse};
use crate::lab::Lab;

impl Lab<'_> {
    pub(crate) async fn upgrade(
        &self,
        version: &str,
        down: Duration,
        origin: &str,
    ) -> Result<(), Error> {
        let missing = || Error::unusable(origin, format!("Karpenter {version} was not prepared"));
        let next = self.spec.tools.upgrades.get(version).ok_or_else(missing)?;
        let back_at = self.clock.now() + down;
        self.cluster.kill_karpenter();
        // Nothing makes or removes a claim from here on, so a watch that must begin anew can miss none.
        self.recorder.catch_up().await?;
        for path in &next.crds {
            self.replace_definition(path).await?;
        }
        self.clock.sleep_until(back_at).await;
        self.karpenter.set(next);
        self.resume_karpenter().await
    }

    async fn replace_definition(&self, path: &Path) -> Result<(), Error> {
        let yaml = fs::read(path).map_err(Error::file("read", path))?;
        let documents = read_documents(&path.to_string_lossy(), &yaml);
        for document in documents.map_err(|error| Error::Invalid(error.to_string()))? {
            let definition = own(document);
            let requests = Request::new(CustomResourceDefinition::url_path(&(), None));
            let old = self.api.send::<CustomResourceDefinition>(
                requests.get(definition.name(), &GetParams::default()),
            );
            let old = match old.await {
                Err(kube::Error::Api(status)) if status.code == 404 => None,
                old => Some(old.map_err(Error::api("read a CRD"))?),
            };
            // The API server ends the watches of a kind whose definition changes, and they cannot resume.
            let plural = definition.object["spec"]["names"]["plural"].as_str().unwrap_or_default();
            let watch = self.recorder.watch_of(plural);
            watch.inspect(|watch| watch.expect_cut(true));
            let new: CustomResourceDefinition = parse(&self.api.apply(&definition).await?.object)?;
            if old.is_none_or(|old| old.metadata.generation == new.metadata.generation) {
                watch.inspect(|watch| watch.expect_cut(false));
            }
            wait_for(&format!("the watch on {plural} to begin anew"), self.clock, async || {
                self.clock.note_activity();
                let is_due = watch.is_some_and(|watch| watch.expects_cut());
                Ok::<_, Error>(if is_due {
                    Poll::NotYet("it goes on".into())
                } else {
                    Poll::Ready(())
                })
            })
            .await?;
            self.await_serving(new).await?;
        }
        Ok(())
    }
}
