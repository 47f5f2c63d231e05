//! The parts of churnlab's JSON output that the chores read.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::Deserialize;

/// A line of `scenario run --format json`, or a `summary.json`.
#[derive(Default, Deserialize)]
pub(crate) struct Summary {
    pub(crate) scenario: String,
    pub(crate) hash: String,
    pub(crate) directory: PathBuf,
    pub(crate) variants: Vec<Variant>,
}

#[derive(Default, Deserialize)]
pub(crate) struct Variant {
    pub(crate) name: String,
    pub(crate) label: String,
    pub(crate) karpenter: String,
    pub(crate) runs: Vec<Run>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Run {
    pub(crate) run: u32,
    pub(crate) verdict: String,
    pub(crate) valid: bool,
    pub(crate) reproduced: Option<bool>,
    pub(crate) boot_seconds: f64,
    pub(crate) lab_seconds: f64,
    pub(crate) wall_seconds: f64,
    pub(crate) metrics: BTreeMap<String, f64>,
    pub(crate) findings: Vec<Finding>,
}

#[derive(Deserialize)]
pub(crate) struct Finding {
    pub(crate) kind: String,
}

impl Run {
    /// Zero where an invalid run has no figure.
    pub(crate) fn metric(&self, name: &str) -> f64 {
        self.metrics.get(name).copied().unwrap_or_default()
    }
}
