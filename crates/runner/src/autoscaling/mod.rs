//! What the real HorizontalPodAutoscaler needs around it: a metrics API, and KEDA's scaling to and from zero.

mod scrape;
mod to_zero;

use std::convert::Infallible;

use churnlab_fields::stand_ins::{ROLLOUT, SCALED_OBJECT, STANDS_FOR};
use churnlab_journal::Event;

use crate::Error;
use crate::api::{own, parse};
use crate::lab::Lab;
use crate::metrics_api::{EXTERNAL, MetricsApi, PODS};

const SHARED_LOAD: &str = "A workload's `load` is shared evenly by its Ready pods, and measured every 15s. An autoscaler reads a custom metric as an external one.";
const KEDA: &str = "A ScaledObject runs as the autoscaler that KEDA would make of it, and the lab scales it to and from zero.";
const ARGO: &str = "An Argo Rollout runs as a Deployment, without its steps and its analysis.";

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

    async fn install_metrics_api(&self) -> Result<(), Error> {
        let install = async |api: &MetricsApi| {
            let created = self.api.apply(&own(api.definition())).await?;
            self.await_serving(parse(&created.object)?).await
        };
        let (pods, external) = tokio::try_join!(install(&PODS), install(&EXTERNAL))?;
        self.await_discovery(vec![pods, external]).await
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
