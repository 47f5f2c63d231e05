//! Carries out the runs of `tune` as batches of `whatif`, within its budget.

use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::{Context, bail};
use churnlab_documents::{Files, to_yaml};
use churnlab_journal::JOURNAL_FILE;
use churnlab_plan::Amendment;
use churnlab_plan::whatif::{Change, Edit, Experiment, Input, Question};
use churnlab_results::impact::Answer;
use churnlab_results::{Run, Summary};
use churnlab_scenario::{Overrides, load_whatif};
use churnlab_text::counted;
use churnlab_tune::{Figures, Round, Trial, skip_to_the_load};

use super::Args;
use crate::output;
use crate::status::refuse;
use crate::trials::Trials;

/// The search leaves the fresh runs the time that they need, but no more than this share of the budget.
const MOST_RESERVED: f64 = 0.7;
/// The fresh runs of one candidate of a large cluster take about this share of a whole round at full size.
const SHARE_OF_A_CANDIDATE: f64 = 0.5;
const LEAST_FRESH_RUNS: u32 = 2;
/// The seeds of the fresh runs begin where those of this repeat would.
const FRESH_RUN: u32 = 101;

/// One question to `whatif`, to be asked about change after change.
pub(super) struct Asker<'a> {
    pub(super) files: &'a dyn Files,
    pub(super) path: &'a Path,
    pub(super) overrides: &'a Overrides,
    pub(super) question: Question,
}

pub(super) struct Laboratory<'a> {
    args: &'a Args,
    asker: Asker<'a>,
    pub(super) trials: Trials,
    trial: Trial,
    started: Instant,
    longest_round: Duration,
    rounds: u32,
    confirmations: u32,
    /// This ended the runs. What they had found is still given.
    pub(super) error: Option<anyhow::Error>,
}

impl Asker<'_> {
    /// Each change is read from the text that a user would get.
    pub(super) fn ask(&self, changes: &[(String, &Amendment)]) -> anyhow::Result<Experiment> {
        let change = |(name, amendment): &(String, &Amendment)| {
            let bytes = to_yaml(&amendment.document()).into_bytes();
            let input = Input { path: format!("{name}.yaml").into(), bytes };
            Change { name: name.clone(), edit: Edit::Manifests(vec![input]) }
        };
        let question =
            Question { changes: changes.iter().map(change).collect(), ..self.question.clone() };
        let mut experiment = load_whatif(self.files, self.path, self.overrides, &question)?;
        skip_to_the_load(&mut experiment);
        Ok(experiment)
    }
}

impl<'a> Laboratory<'a> {
    pub(super) fn new(args: &'a Args, asker: Asker<'a>, trials: Trials, trial: Trial) -> Self {
        let (started, longest_round) = (Instant::now(), Duration::ZERO);
        Self {
            args,
            asker,
            trials,
            trial,
            started,
            longest_round,
            rounds: 0,
            confirmations: 0,
            error: None,
        }
    }

    /// Says how long the fresh runs of one candidate may take. Gives None unless the search ran on a copy.
    fn time_at_full_size(&self) -> Option<Duration> {
        let whole_round = self.longest_round * self.trial.fresh_effort();
        (self.trial.scaled_down_by() > 1).then(|| whole_round.mul_f64(SHARE_OF_A_CANDIDATE))
    }

    /// Does the work only if `needed` of the budget is left.
    fn within(
        &mut self,
        needed: Duration,
        work: impl FnOnce(&mut Self) -> anyhow::Result<Option<Round>>,
    ) -> Option<Round> {
        let is_late = self.started.elapsed() + needed > self.args.budget;
        if is_late || self.error.is_some() || self.trials.is_interrupted() {
            return None;
        }
        let began = Instant::now();
        let round = work(self).map_err(|error| self.error = Some(error)).ok()?;
        self.longest_round = self.longest_round.max(began.elapsed());
        round
    }

    fn run(
        &mut self,
        name: &str,
        experiment: Experiment,
        runs: u32,
        is_open: &dyn Fn(&Answer) -> bool,
    ) -> anyhow::Result<Option<(Round, Summary)>> {
        self.trials.settings.gate =
            Some(self.args.conditions.gate.for_experiment(&experiment, false)?);
        self.trials.settings.repeat = runs;
        let Some(summary) =
            self.trials.round_until_decided(name, experiment.scenario.plans, is_open)?
        else {
            return Ok(None);
        };
        let folder = Path::new(&summary.directory).strip_prefix(self.trials.folder())?;
        if let Some(round) = Round::of(&summary, &folder.to_string_lossy()) {
            return Ok(Some((round, summary)));
        }
        let run = summary.variants.first().and_then(|today| today.runs.first());
        match run.and_then(|run| Some((run.bad_input, run.invalid.first()?))) {
            Some((true, why)) => refuse!("today's run was invalid: {why}"),
            Some((false, why)) => {
                bail!("today's run was invalid: {why}; see {}", summary.directory)
            }
            None => bail!("today's run measured nothing; see {}", summary.directory),
        }
    }
}

impl churnlab_tune::Lab for Laboratory<'_> {
    fn try_once(&mut self, changes: &[(String, &Amendment)]) -> Option<Round> {
        self.rounds += 1;
        let reserve = self.longest_round * self.trial.fresh_effort();
        let reserve = reserve.min(self.args.budget.mul_f64(MOST_RESERVED));
        self.within(self.longest_round + reserve, |this| {
            output::note(&format!(
                "Round {} tries {}.",
                this.rounds,
                counted(changes.len(), "candidate")
            ));
            let (name, mut experiment) =
                (format!("round-{}", this.rounds), this.asker.ask(changes)?);
            experiment.scenario.plans.iter_mut().for_each(|plan| this.trial.narrow(plan));
            Ok(this.run(&name, experiment, 1, &|_| false)?.map(|(round, _)| round))
        })
    }

    fn room(&self) -> usize {
        let left = self.args.budget.saturating_sub(self.started.elapsed());
        // Today takes one place.
        let room = |each| (left.div_duration_f64(each) as usize).saturating_sub(1).max(1);
        self.time_at_full_size().map_or(usize::MAX, room)
    }

    fn confirm(&mut self, changes: &[(String, &Amendment)]) -> Option<Round> {
        self.confirmations += 1;
        // Without the first fresh runs, the whole search gives no pick.
        let needed = if self.confirmations == 1 { Duration::ZERO } else { self.longest_round };
        self.within(needed, |this| {
            output::note(&format!(
                "Today gets fresh runs, beside {}.",
                counted(changes.len(), "candidate")
            ));
            let (name, mut experiment) =
                (format!("fresh-{}", this.confirmations), this.asker.ask(changes)?);
            experiment.scenario.plans.iter_mut().for_each(|plan| *plan = plan.for_run(FRESH_RUN));
            let (args, repeat) =
                (this.args, this.time_at_full_size().unwrap_or(this.longest_round));
            let deadline = this.started + args.budget.saturating_sub(repeat);
            let is_open = |answer: &Answer| {
                args.repeat.is_none()
                    && Instant::now() < deadline
                    && (answer.in_doubt || Figures::may_show_a_gain(answer))
            };
            let runs = args.repeat.unwrap_or(LEAST_FRESH_RUNS);
            let Some((mut round, summary)) = this.run(&name, experiment, runs, &is_open)? else {
                return Ok(None);
            };
            let Some(seen) = this.trial.seen else { return Ok(Some(round)) };
            for measured in round.changes.iter_mut().chain([&mut round.today]) {
                let variant = summary
                    .variants
                    .iter()
                    .find(|it| it.name == measured.name)
                    .context("a variant is gone")?;
                let later = |run: &churnlab_results::RunSummary| {
                    let folder = Path::new(&summary.directory).join(variant.run_name(run.run));
                    let journal = Run::read(&folder.join(JOURNAL_FILE))?;
                    Ok(run
                        .impact
                        .as_ref()
                        .map(|impact| Figures::after(seen, journal.history(), impact)))
                };
                let all = variant.valid_runs().map(later).collect::<anyhow::Result<Vec<_>>>()?;
                measured.unseen = Some(Figures::mean(&Vec::from_iter(all.into_iter().flatten())));
            }
            Ok(Some(round))
        })
    }
}
