//! What the real HorizontalPodAutoscaler needs around it: a metrics API, and KEDA's scaling to and from zero.

mod metrics_api;
mod scrape;
mod to_zero;

use std::collections::BTreeMap;
use std::convert::Infallible;

use churnlab_fields::stand_ins::{ROLLOUT, SCALED_OBJECT, STANDS_FOR};
use churnlab_journal::{Event, Step};
use churnlab_plan::{Manifest, ObjectRef};
use serde_json::Value;

pub(crate) use metrics_api::as_served;
pub(crate) use scrape::Consumer;

use crate::Error;
use crate::api::own;
use crate::lab::Lab;
use crate::log::Log;

const SHARED_LOAD: &str = "A workload's `load` is shared evenly by its Ready pods, and measured every 15s. An autoscaler reads a custom metric as an external one.";
const KEDA: &str = "A ScaledObject runs as the autoscaler that KEDA would make of it, and the lab scales it to and from zero.";
const ARGO: &str = "An Argo Rollout runs as a Deployment, without its steps and its analysis.";

/// The live autoscalers, as their watch has reported them.
#[derive(Clone, Default)]
pub(crate) struct Autoscalers(BTreeMap<ObjectRef, Manifest>);

impl Autoscalers {
    /// Journals each rescaling as a step, since the cluster is no calmer after it than after a `scale`.
    pub(crate) fn see(&mut self, log: &Log, object: Value, exists: bool) {
        let seen = own(metrics_api::as_written(object));
        let earlier = self.0.remove(&seen.reference());
        let scaled_at =
            |manifest: &Manifest| manifest.object["status"].get("lastScaleTime").cloned();
        if scaled_at(&seen) != earlier.as_ref().and_then(scaled_at)
            && let Some((workload, _)) = seen.autoscaler()
            && let Some(replicas) = seen.object["status"]["desiredReplicas"].as_u64()
        {
            log.record(Event::Step(Step::rescaling(&workload, replicas)));
        }
        self.0.extend(exists.then(|| (seen.reference(), seen)));
    }

    /// Says why each autoscaler that cannot work out a replica count cannot.
    pub(crate) fn troubles(&self) -> impl Iterator<Item = String> {
        self.0.iter().filter_map(|(name, manifest)| {
            let mut conditions = manifest.object["status"]["conditions"].as_array()?.iter();
            let failed = conditions.find(|condition| {
                condition["status"] == "False"
                    && condition["reason"].as_str().is_some_and(|why| why.starts_with("Failed"))
            })?;
            Some(format!("{name} could not scale at the end: {}", failed["message"].as_str()?))
        })
    }
}

impl Lab<'_> {
    fn has_autoscalers(&self) -> bool {
        self.plan.autoscalers().next().is_some()
    }

    pub(crate) async fn prepare_autoscaling(&self) -> Result<(), Error> {
        let stands_for = |kind: &str| {
            self.plan.manifests().any(|it| it.object["metadata"]["annotations"][STANDS_FOR] == kind)
        };
        let models = [
            (self.has_autoscalers(), SHARED_LOAD),
            (stands_for(SCALED_OBJECT), KEDA),
            (stands_for(ROLLOUT), ARGO),
        ];
        for (_, what) in models.into_iter().filter(|(is_used, _)| *is_used) {
            self.log.record(Event::Modelled { what: what.to_owned() });
        }
        if self.has_autoscalers() {
            self.install_metrics_api().await?;
        }
        Ok(())
    }

    /// Returns only if the API server fails it.
    pub(crate) async fn serve_autoscalers(&self) -> Result<Infallible, Error> {
        if !self.has_autoscalers() {
            return std::future::pending().await;
        }
        tokio::select! {
            failure = self.scrape_for_ever() => failure,
            failure = self.scale_to_and_from_zero() => failure,
        }
    }
}
