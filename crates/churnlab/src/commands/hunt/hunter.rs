//! Runs the cases of a hunt, a batch at a time.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Instant;

use churnlab_diagnosis::Finding;
use churnlab_explore::hunt::{CaseSource, Corpus, case};
use churnlab_journal::JOURNAL_FILE;
use churnlab_plan::{FindingKind, Scenario};
use churnlab_results::{Run, Shard, Summary};

use super::Args;
use super::state::HuntState;
use crate::output;
use crate::session::RunSettings;
use crate::sources::every_shipped;
use crate::status::Status;
use crate::trials::Trials;

pub(super) struct Hunter<'a> {
    pub(super) args: &'a Args,
    pub(super) corpus: Corpus,
    case_source: CaseSource,
    pub(super) trials: Trials,
    started: Instant,
    /// The real time that a resumed hunt had spent before.
    seconds_before: f64,
}

/// One run of one scenario.
pub(super) struct Played {
    pub summary: Summary,
    /// Each finding that breaks a promise, with the way in which it does. An invalid run has none.
    pub violations: Vec<(Finding, String)>,
}

impl<'a> Hunter<'a> {
    pub(super) fn new(
        args: &'a Args,
        case_source: CaseSource,
        state: &HuntState,
    ) -> anyhow::Result<Self> {
        let corpus = Corpus::new(&every_shipped()?);
        // A hunt resumes by its own state. It runs one scenario several times, so no stored run may stand in for a new one.
        let settings = RunSettings::once(args.karpenter.as_deref());
        let trials = Trials::open(&args.lab, state.directory.join("runs"), settings)?;
        Ok(Self {
            args,
            corpus,
            case_source,
            trials,
            started: Instant::now(),
            seconds_before: state.wall_seconds,
        })
    }

    /// Returns the highest status of its runs.
    pub(super) fn hunt(&mut self, state: &mut HuntState, last_case: u64) -> anyhow::Result<Status> {
        let Shard { index, count } = self.args.shard.unwrap_or(Shard { index: 1, count: 1 });
        let mut numbers = (state.last_case + 1..=last_case)
            .filter(|it| (it - 1) % u64::from(count) + 1 == u64::from(index));
        let mut worst = Status::Passed;
        while !self.is_over(state) {
            // The cores idle while a batch ends, and nothing is looked at until it has.
            let batch = Vec::from_iter(numbers.by_ref().take(4 * self.args.lab.clusters_at_most()));
            let cases = batch
                .iter()
                .map(|number| case(&self.case_source, state.seed, *number))
                .collect::<Result<Vec<_>, _>>()?;
            if cases.is_empty() {
                break;
            }
            let began = Instant::now();
            let (status, played) = Played::all(&mut self.trials, cases.clone())?;
            state.case_seconds += began.elapsed().as_secs_f64();
            worst = worst.max(status);
            for ((number, scenario), played) in batch.into_iter().zip(cases).zip(played) {
                if !self.enter(state, number, &scenario, played)? {
                    return Ok(Status::Interrupted);
                }
                if self.args.fail_fast && state.has_news() {
                    break;
                }
            }
            output::note(&format!("Hunt: {}", state.progress()));
            if status == Status::Interrupted || self.trials.is_interrupted() {
                return Ok(Status::Interrupted);
            }
        }
        Ok(worst)
    }

    fn is_over(&self, state: &HuntState) -> bool {
        self.args.period.is_some_and(|period| self.started.elapsed() >= period)
            || (self.args.fail_fast && state.has_news())
    }

    /// False if it was interrupted before the case could be judged.
    fn enter(
        &mut self,
        state: &mut HuntState,
        number: u64,
        scenario: &Scenario,
        played: Played,
    ) -> anyhow::Result<bool> {
        for (finding, cause) in &played.violations {
            if !self.pursue(state, number, scenario, &played, finding, cause)? {
                return Ok(false);
            }
        }
        match played
            .summary
            .variants
            .iter()
            .flat_map(|it| &it.runs)
            .find_map(|run| run.invalid.first())
        {
            Some(reason) => drop(state.invalid.insert(number, reason.clone())),
            None if played.violations.is_empty() => played.discard(),
            None => {}
        }
        (state.runs, state.last_case) = (state.runs + 1, number);
        state.wall_seconds = self.seconds_before + self.started.elapsed().as_secs_f64();
        state.save().map(|()| true)
    }
}

impl Played {
    /// Runs the scenarios. After an interruption, only the first of them have been played.
    pub(super) fn all(
        trials: &mut Trials,
        scenarios: Vec<Scenario>,
    ) -> anyhow::Result<(Status, Vec<Self>)> {
        let mut played = Vec::new();
        let status =
            trials.run(scenarios, |summary| Self::read(summary).map(|run| played.push(run)))?;
        Ok((status, played))
    }

    fn read(summary: Summary) -> anyhow::Result<Self> {
        let name = summary.variants.first().map(|variant| variant.run_name(1)).unwrap_or_default();
        let run = Run::read(&Path::new(&summary.directory).join(name).join(JOURNAL_FILE))?;
        let diagnoses = run.diagnose();
        let violations = diagnoses
            .iter()
            .filter_map(|it| Some((it.into(), it.violation()?.to_owned())))
            .collect();
        Ok(Self { summary, violations })
    }

    pub(super) fn folder(&self) -> PathBuf {
        PathBuf::from(&self.summary.directory)
    }

    pub(super) fn shows(&self, kind: FindingKind, cause: &str) -> Option<&Finding> {
        self.violations
            .iter()
            .find(|(it, its)| it.kind == kind && its == cause)
            .map(|(finding, _)| finding)
    }

    /// A hunt makes thousands of runs, and its seed brings back any of them.
    pub(super) fn discard(&self) {
        let folder = self.folder();
        let _ = fs::remove_dir_all(&folder)
            .and_then(|()| folder.parent().map_or(Ok(()), fs::remove_dir));
    }
}
