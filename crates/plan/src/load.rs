//! The demand on a plan's workloads, and the autoscalers that answer it.

use std::collections::BTreeMap;
use std::time::Duration;

use churnlab_k8s::autoscaler::Autoscaler;
use churnlab_k8s::kinds::pod_path;
use churnlab_k8s::{amount, parse_duration, pod_requests};
use serde::Deserialize;

use crate::{Load, Manifest, ObjectRef, Plan};

/// A pod with this annotation finishes after that long, whatever the scenario's rules say.
pub const RUNS_FOR: &str = "churnlab/runs-for";
/// A replayed Job is named after its template, with this and its number.
pub const REPLAYED: &str = "-replay";

impl Manifest {
    /// None unless it is an autoscaler. It comes with its workload.
    pub fn autoscaler(&self) -> Option<(ObjectRef, Autoscaler)> {
        let autoscaler = Autoscaler::of(&self.object)?;
        let (kind, name) = (autoscaler.kind.clone(), autoscaler.name.clone());
        Some((ObjectRef { kind, namespace: Some(self.namespace().to_owned()), name }, autoscaler))
    }

    /// How long the pod of a replayed Job runs.
    pub fn runs_for(&self) -> Option<Duration> {
        let annotations = &self.object["spec"]["template"]["metadata"]["annotations"];
        parse_duration(annotations[RUNS_FOR].as_str()?).ok()
    }
}

impl Plan {
    pub fn autoscalers(&self) -> impl Iterator<Item = (ObjectRef, Autoscaler)> {
        self.manifests().filter_map(Manifest::autoscaler)
    }

    /// The replicas that each autoscaler wants at the peak of its load.
    pub(crate) fn autoscaled_peaks(&self) -> Vec<(ObjectRef, u32)> {
        let mut peaks = BTreeMap::<_, f64>::new();
        for Load { workload, metric, amount } in self.facts().filter_map(|facts| facts.load) {
            let peak = peaks.entry((workload, metric.as_str())).or_default();
            *peak = peak.max(*amount);
        }
        if peaks.is_empty() {
            return Vec::new();
        }
        let objects: BTreeMap<_, _> =
            self.manifests().map(|manifest| (manifest.reference(), &manifest.object)).collect();
        let peak = |(workload, autoscaler): (ObjectRef, Autoscaler)| {
            let pod = objects.get(&workload)?.pointer(pod_path(&workload.kind)?)?;
            let requests = pod_requests(&Deserialize::deserialize(&pod["spec"]).ok()?);
            let replicas = autoscaler.replicas_for(
                |metric| peaks.get(&(&workload, metric)).copied().unwrap_or_default(),
                |resource| amount(&requests, resource).as_f64(),
            );
            Some((workload, replicas))
        };
        self.autoscalers().filter_map(peak).collect()
    }
}
