//! What the recorder knows of the autoscalers.

use std::collections::BTreeMap;

use churnlab_journal::{Event, Step};
use churnlab_plan::{Manifest, ObjectRef};
use serde_json::Value;

use crate::api::own;
use crate::log::Log;
use crate::metrics_api;

/// The live autoscalers, as their watch has reported them.
#[derive(Clone, Default)]
pub(crate) struct Autoscalers(pub(crate) BTreeMap<ObjectRef, Manifest>);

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
