//! What a session is asked to run, and how.

use std::collections::HashMap;
use std::path::PathBuf;
use std::time::Instant;

use churnlab_plan::{Plan, Scenario};
use churnlab_results::{ExpectMode, Gate, Shard};
use churnlab_toolchain::KarpenterSource;

use super::tools::chosen_karpenter;
use crate::own_provider::OwnProvider;

/// What holds for every batch of a command.
pub(crate) struct RunSettings {
    /// Each `--karpenter` as it was typed, since what it names depends on the plans.
    pub(crate) karpenter: Vec<String>,
    /// The provider that the scenarios were loaded for, and run on.
    pub(crate) provider: Option<OwnProvider>,
    pub(crate) expect: ExpectMode,
    pub(crate) repeat: u32,
    pub(crate) shard: Option<Shard>,
    pub(crate) resume: bool,
    pub(crate) keep: bool,
    pub(crate) gate: Option<Gate>,
    /// Each summary is handed over as soon as it is written, and not in the order of the scenarios.
    pub(crate) is_unordered: bool,
    /// The runs are guesses, so it is no news that one is refused.
    pub(crate) is_guessing: bool,
    /// No scenario is begun after this.
    pub(crate) deadline: Option<Instant>,
}

impl RunSettings {
    /// One run of each plan, of which nothing is expected.
    pub(crate) fn once(karpenter: Option<&str>) -> Self {
        Self {
            karpenter: karpenter.into_iter().map(str::to_owned).collect(),
            provider: None,
            expect: ExpectMode::None,
            repeat: 1,
            shard: None,
            resume: false,
            keep: false,
            gate: None,
            is_unordered: false,
            is_guessing: false,
            deadline: None,
        }
    }
}

/// One batch.
pub(crate) struct Request<'a> {
    pub(crate) scenarios: Vec<Scenario>,
    /// Each replaces every plan's own release. Empty leaves them be.
    pub(crate) karpenter: Vec<KarpenterSource>,
    /// Whether this batch continues an earlier one. A resumed search also has rounds that are new.
    pub(crate) resume: bool,
    pub(crate) more: Option<MoreRuns>,
    pub(crate) settings: &'a RunSettings,
}

/// Adds runs to a batch of one scenario that has ended.
#[derive(Clone)]
pub(crate) struct MoreRuns {
    pub(crate) folder: PathBuf,
    /// How many runs each variant is to have in all.
    pub(crate) runs: HashMap<String, u32>,
}

impl<'a> Request<'a> {
    pub(crate) fn new(scenarios: Vec<Scenario>, settings: &'a RunSettings) -> anyhow::Result<Self> {
        let plans = || scenarios.iter().flat_map(|scenario| &scenario.plans);
        let karpenter = settings.karpenter.iter().map(|text| chosen_karpenter(text, plans()));
        let karpenter = karpenter.collect::<Result<_, _>>()?;
        Ok(Self { scenarios, karpenter, resume: settings.resume, more: None, settings })
    }

    pub(super) fn runs_of(&self, plan: &Plan) -> u32 {
        let more = self.more.as_ref().and_then(|more| more.runs.get(&plan.variant));
        more.copied().unwrap_or(self.settings.repeat)
    }

    /// How many runs the batch has, over all shards.
    pub(crate) fn runs(&self) -> usize {
        let plans: usize = self.scenarios.iter().map(|scenario| scenario.plans.len()).sum();
        plans * self.karpenter.len().max(1) * self.settings.repeat as usize
    }
}
