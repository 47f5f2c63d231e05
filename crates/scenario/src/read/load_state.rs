//! What the reader remembers of load and autoscalers.

use std::collections::{BTreeMap, BTreeSet};

use churnlab_documents::Result;
use churnlab_documents::tree::At;
use churnlab_k8s::autoscaler::{Autoscaler, USED_RESOURCES};
use churnlab_plan::ObjectRef;
use itertools::Itertools;
use serde_json::Value;

/// The metrics that have a load, by workload. A workload whose counts are replayed has none here.
pub(super) type Answered = BTreeMap<ObjectRef, BTreeSet<String>>;

/// What one variant has said of load so far.
#[derive(Default)]
pub(super) struct Loads {
    /// What `--scale-load` gives.
    pub(super) factor: f64,
    pub(super) has_replay: bool,
    /// The workloads whose replica counts are replayed.
    pub(super) replayed: BTreeSet<ObjectRef>,
    /// The last version of each workload, which a list of jobs may copy.
    pub(super) workloads: BTreeMap<ObjectRef, Value>,
    pub(super) jobs: usize,
    pub(super) loaded: Answered,
    /// Each autoscaler by its name, with its workload.
    pub(super) autoscalers: BTreeMap<ObjectRef, (ObjectRef, Autoscaler)>,
}

impl Loads {
    pub(super) fn scaled_by(factor: f64) -> Self {
        Self { factor, ..Self::default() }
    }
}

/// The external metrics of all variants. One variant may give a load that only another's autoscaler reads.
#[derive(Default)]
pub(super) struct Metrics {
    pub(super) given: BTreeMap<(ObjectRef, String), At>,
    pub(super) read: Answered,
}

impl Metrics {
    pub(super) fn check(&self) -> Result<()> {
        for ((workload, metric), at) in &self.given {
            let read = self.read.get(workload).into_iter().flatten().map(String::as_str);
            let known = USED_RESOURCES.into_iter().chain(read).unique().collect_vec();
            if !known.contains(&metric.as_str()) {
                let error =
                    at.error(format!("no autoscaler of `{workload}` reads the metric `{metric}`"));
                return Err(error.help(format!("its metrics are {}", known.join(", "))));
            }
        }
        Ok(())
    }
}
