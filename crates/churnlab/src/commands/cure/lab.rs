//! Carries out the runs of `cure`, within its budget.

use std::time::{Duration, Instant};

use churnlab_plan::{Amendment, KarpenterPlan, Plan};
use churnlab_results::Summary;
use churnlab_runner::error_chain;
use churnlab_scenario::Amendable;
use churnlab_text::printable;

use crate::output;
use crate::trials::Trials;

/// The search leaves the repeats time for so many runs, but never more than half of the budget.
const RUNS_TO_CONFIRM: u32 = 15;

pub(super) struct Laboratory<'a> {
    pub(super) trials: &'a mut Trials,
    pub(super) source: Amendable<'a>,
    pub(super) budget: Duration,
    /// The time of the runs alone, since a release is built only once.
    spent: Duration,
    pub(super) notes: Vec<String>,
    /// This ended the runs. What they had found is still given.
    pub(super) error: Option<anyhow::Error>,
}

impl<'a> Laboratory<'a> {
    pub(super) fn new(trials: &'a mut Trials, source: Amendable<'a>, budget: Duration) -> Self {
        Self { trials, source, budget, spent: Duration::ZERO, notes: Vec::new(), error: None }
    }

    pub(super) fn timed<T>(&mut self, work: impl FnOnce(&mut Trials) -> T) -> T {
        let started = Instant::now();
        let outcome = work(self.trials);
        self.spent += started.elapsed();
        outcome
    }

    fn run_within(
        &mut self,
        limit: Duration,
        work: impl FnOnce(&mut Trials) -> anyhow::Result<Option<Summary>>,
    ) -> Option<Summary> {
        if self.spent >= limit || self.error.is_some() || self.trials.is_interrupted() {
            return None;
        }
        self.timed(work).map_err(|error| self.error = Some(error)).ok()?
    }
}

impl churnlab_cure::Lab for Laboratory<'_> {
    fn plan(&mut self, amendment: &Amendment) -> Option<Plan> {
        let plan = self.source.load(amendment).ok()?.plan;
        let KarpenterPlan { version, feature_gates, settings } = &plan.karpenter;
        // Another release may lack an option that the scenario sets, or fail to build.
        let usable = self
            .trials
            .karpenter(&plan)
            .and_then(|build| Ok(build.check(feature_gates, settings)?));
        if let Err(error) = usable {
            let note =
                format!("Karpenter {version} was not tried: {}", error_chain(error.as_ref()));
            self.notes.extend(
                (!self.notes.contains(&note) && !self.trials.is_interrupted()).then_some(note),
            );
            return None;
        }
        Some(plan)
    }

    fn try_once(&mut self, plans: Vec<Plan>) -> Option<Summary> {
        let each = self.spent / self.trials.runs().max(1) as u32;
        let reserve = (each * RUNS_TO_CONFIRM).min(self.budget / 2);
        self.run_within(self.budget - reserve, |trials| trials.round(plans))
    }

    fn confirm(&mut self, plans: Vec<Plan>, runs: u32) -> Option<Summary> {
        let name = plans.first()?.identity.name.clone();
        self.run_within(self.budget, |trials| {
            trials.settings.repeat = runs;
            if runs == 1 { trials.round(plans) } else { trials.round_named(&name, plans) }
        })
    }

    fn tell(&mut self, news: &str) {
        output::note(&printable(news));
    }
}
