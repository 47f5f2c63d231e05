//! Makes the cases of a hunt from a seed, and tells a violation that is known from one that is not.
//!
//! The generator knows what people can write and what goes wrong in clouds. It knows no bug.

mod agreement;
mod cluster;
mod coverage;
mod draw;
mod known;
mod labels;
mod objects;
mod release;
mod rng;
mod timeline;
mod twins;
mod values;

use std::collections::BTreeSet;
use std::ops::RangeInclusive;
use std::path::Path;

use churnlab_documents::{Error, MemoryFiles};
use churnlab_plan::{FindingKind, Plan, Provider, Scenario};
use churnlab_scenario::{Overrides, load_from};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

pub use crate::details::ingredients;
pub use agreement::{Figure, Figures};
pub use coverage::{all_fields, fields_of};
pub use known::{Corpus, Signature, deprived};
pub use release::Release;
use rng::CaseRng;
use timeline::StepTargets;
pub use twins::Twist;

/// So many short cases share a cluster. With more, Karpenter spends its time on telling them apart.
const SHORT_CASES: u64 = 24;
/// In a mix, so many long cases come before each cluster of short ones.
const LONG_CASES: u64 = 2;
/// A cluster's own choices come from a stream that no case has.
const CLUSTER_STREAMS: u64 = 1 << 62;

/// What a hunt varies.
#[derive(Debug, Clone)]
pub enum CaseSource {
    /// Clusters of its own, for this provider.
    Generated {
        provider: Provider,
        mix: Mix,
    },
    Given(Box<Plan>),
}

#[derive(
    Debug,
    Clone,
    Copy,
    Default,
    PartialEq,
    Eq,
    Serialize,
    Deserialize,
    strum::EnumString,
    strum::VariantNames,
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Mix {
    #[default]
    Both,
    /// Only cases about provisioning, which share clusters.
    Short,
    /// Only cases with a timeline of changes and faults.
    Long,
}

/// The same terms give the same case, whatever else is run.
pub struct Generator {
    pub source: CaseSource,
    pub release: Release,
    pub seed: u64,
}

impl Generator {
    /// The numbers of the cases that run on each cluster, without end.
    pub fn clusters(&self) -> impl Iterator<Item = RangeInclusive<u64>> + use<> {
        let (long, short) = self.period();
        let sizes = (0..long).map(|_| 1).chain(Some(short).filter(|short| *short > 0));
        sizes.cycle().scan(0, |last, size| {
            *last += size;
            Some(*last + 1 - size..=*last)
        })
    }

    fn period(&self) -> (u64, u64) {
        match self.source {
            CaseSource::Generated { mix: Mix::Both, .. } => (LONG_CASES, SHORT_CASES),
            CaseSource::Generated { mix: Mix::Short, .. } => (0, SHORT_CASES),
            CaseSource::Generated { mix: Mix::Long, .. } | CaseSource::Given(_) => (1, 0),
        }
    }

    /// The choices of the case's cluster, and whether the case has a timeline.
    fn cluster_of(&self, number: u64) -> (CaseRng, bool) {
        let (long, short) = self.period();
        let place = (number - 1) % (long + short);
        let first = if place < long { number } else { number - (place - long) };
        (CaseRng::new(self.seed, CLUSTER_STREAMS + first), place < long)
    }

    pub fn has_timeline(&self, number: u64) -> bool {
        self.cluster_of(number).1
    }

    /// The second run with which that of the case's cluster must agree, if it gets one.
    pub fn twist(&self, number: u64) -> Option<Twist> {
        let (mut cluster, has_timeline) = self.cluster_of(number);
        match (CaseRng::new(cluster.between(1, u32::MAX).into(), 0), has_timeline) {
            _ if matches!(self.source, CaseSource::Given(_)) => None,
            // The other cases of a shared cluster are idle pools already.
            (mut rng, false) => rng.maybe(25, &[Twist::Spelling, Twist::Spelling, Twist::Restart]),
            (mut rng, true) => rng.maybe(15, &[Twist::IdlePool, Twist::Restart]),
        }
    }

    /// The cases must be of one cluster, and at least one. None has all of any set of needs that is `avoided`.
    pub fn scenario(
        &self,
        numbers: &[u64],
        avoided: &[BTreeSet<String>],
    ) -> Result<Scenario, Error> {
        let (first, seed) = (numbers[0], self.seed);
        let (mut rng, has_timeline) = self.cluster_of(first);
        let own_seed = rng.between(1, u32::MAX);
        let mut document = match &self.source {
            CaseSource::Generated { provider, .. } => {
                let cases =
                    numbers.iter().map(|number| (name(*number), CaseRng::new(seed, *number)));
                cluster::generate(
                    &mut rng,
                    *provider,
                    &self.release,
                    has_timeline,
                    cases.collect(),
                    avoided,
                )
            }
            CaseSource::Given(plan) => crate::shrink::alone(plan).expand(),
        };
        let (title, summary) = match numbers {
            [_, .., last] => {
                (format!("cases-{first}-to-{last}"), format!("Cases {first} to {last}"))
            }
            _ => (name(first), format!("Case {first}")),
        };
        document["name"] = title.into();
        document["summary"] = format!("{summary} of the hunt with seed {seed}.").into();
        document["seed"] = own_seed.into();
        document["variants"] = json!([{"name": "hunted"}]);
        // The first lets Karpenter be started again after a crash, and the second has the scheduler judge the waiting pods.
        let asked = [FindingKind::ControllerCrashed, FindingKind::PodStranded];
        document["symptom"] = json!({"finding": {"kind": asked}});
        if has_timeline {
            let targets = StepTargets::of(&load(&document)?.plans[0]);
            let own = document["steps"].as_array().cloned().unwrap_or_default();
            document["steps"] =
                own.into_iter().chain(timeline::generate(&mut rng, &targets)).collect();
        }
        load(&document)
    }
}

/// A generated case's namespace has this name, and those of its pools and claims begin with it.
fn name(number: u64) -> String {
    format!("case-{number}")
}

/// Whether a generated case has the pool, or the object that is written as `Kind/name` or `Kind/namespace/name`.
pub fn is_of_case(object: &str, number: u64) -> bool {
    let own = name(number);
    object.split('/').any(|part| {
        part.strip_prefix(&own).is_some_and(|rest| rest.is_empty() || rest.starts_with('-'))
    })
}

fn load(document: &Value) -> Result<Scenario, Error> {
    let path = Path::new("case.json");
    load_from(&MemoryFiles::from_iter([(path, document.to_string())]), path, &Overrides::default())
}
