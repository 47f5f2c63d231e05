//! Makes the cases of a hunt from a seed, and tells a violation that is known from one that is not.
//!
//! The generator knows what people write and what goes wrong in clouds. It knows no bug.

mod cluster;
mod known;
mod rng;
mod timeline;

use std::path::Path;

use churnlab_documents::{Error, MemoryFiles};
use churnlab_plan::{Plan, Provider, Scenario};
use churnlab_scenario::{Overrides, load_from};
use serde_json::{Value, json};

pub use known::{Corpus, ingredients};
use rng::CaseRng;
use timeline::StepTargets;

/// What a hunt varies.
#[derive(Debug, Clone)]
pub enum CaseSource {
    /// Clusters of its own, for this provider.
    Generated {
        provider: Provider,
    },
    Given(Box<Plan>),
}

/// The same seed and number give the same case, whatever else is run.
pub fn case(case_source: &CaseSource, seed: u64, number: u64) -> Result<Scenario, Error> {
    let mut rng = CaseRng::new(seed, number);
    let mut document = match case_source {
        CaseSource::Generated { provider } => cluster::generate(&mut rng, *provider),
        CaseSource::Given(plan) => crate::shrink::alone(plan).expand(),
    };
    document["name"] = format!("case-{number}").into();
    document["summary"] = format!("Case {number} of the hunt with seed {seed}.").into();
    document["seed"] = rng.between(1, u32::MAX).into();
    document["variants"] = json!([{"name": "hunted"}]);
    // This lets Karpenter be started again after a crash, as a kubelet would.
    document["symptom"] = json!({"finding": "controller-crashed"});
    let targets = StepTargets::of(&load(&document)?.plans[0]);
    let own = document["steps"].as_array().cloned().unwrap_or_default();
    document["steps"] = own.into_iter().chain(timeline::generate(&mut rng, &targets)).collect();
    load(&document)
}

fn load(document: &Value) -> Result<Scenario, Error> {
    let path = Path::new("case.json");
    load_from(&MemoryFiles::from_iter([(path, document.to_string())]), path, &Overrides::default())
}
