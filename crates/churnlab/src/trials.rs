//! The one way in which a command runs edits of a plan: side by side, each stored as it ends, and not again after `--resume`.

use std::fs;
use std::path::{Path, PathBuf};

use churnlab_explore::levers::Build;
use churnlab_explore::shrink::{Depth, Shrunk, Trial, shrink};
use churnlab_plan::whatif::TODAY;
use churnlab_plan::{Plan, Scenario};
use churnlab_results::impact::Answer;
use churnlab_results::{Gate, Summary, VariantSummary, Verdict};
use churnlab_text::listed;
use churnlab_toolchain::Karpenter;
use itertools::Itertools;

use crate::output::{self, Format};
use crate::session::{LabOptions, MoreRuns, Request, RunSettings, Session, codebase, run_id};
use crate::status::Status;

pub(crate) struct Trials {
    session: Session,
    /// A command may change these between batches, as `bisect` does the release.
    pub(crate) settings: RunSettings,
    folder: PathBuf,
    runs: usize,
    rounds: usize,
    status: Status,
}

impl Trials {
    /// Each scenario will write `<folder>/<its name>/<run id>/`.
    pub(crate) fn open(
        lab: &LabOptions,
        folder: PathBuf,
        settings: RunSettings,
    ) -> anyhow::Result<Self> {
        let mut lab = lab.clone();
        lab.out.clone_from(&folder);
        let session = Session::open(&lab)?;
        Ok(Self { session, settings, folder, runs: 0, rounds: 0, status: Status::Passed })
    }

    /// Opens a folder for a search in rounds, under `<out>/<command>/`. A resumed search goes on in the scenario's newest.
    pub(crate) fn for_search(
        lab: &LabOptions,
        command: &str,
        scenario: &str,
        settings: RunSettings,
    ) -> anyhow::Result<Self> {
        let (parent, prefix) = (lab.out.join(command), format!("{scenario}-"));
        let earlier = settings.resume.then(|| newest_search(&parent, &prefix));
        if earlier == Some(None) {
            output::note(&format!(
                "{} holds no {command} of {scenario} to resume, so a new one starts.",
                parent.display()
            ));
        }
        let folder = earlier.flatten().unwrap_or_else(|| parent.join(prefix + &run_id::now()));
        Self::open(lab, folder, settings)
    }

    /// Runs one batch, and prints each summary. Only such a command can hand all its work to a container.
    pub(crate) fn run_and_print(
        lab: &LabOptions,
        settings: RunSettings,
        scenarios: Vec<Scenario>,
        format: Format,
    ) -> anyhow::Result<Status> {
        if lab.wants_container() {
            return Session::run_in_container(lab, &Request::new(scenarios, &settings)?);
        }
        let mut trials = Self::open(lab, lab.out.clone(), settings)?;
        if trials.settings.gate.as_ref().is_some_and(|gate| gate.repeats_in_doubt) {
            let resume = trials.settings.resume;
            let (summary, status) =
                trials.run_until_decided(scenarios, resume, &|answer| answer.in_doubt)?;
            summary.map(|summary| output::print_summary(&summary, format)).transpose()?;
            return Ok(status);
        }
        trials.run(scenarios, |summary| output::print_summary(&summary, format))
    }

    /// Runs a `whatif`, and then today and each change whose answer is still open again. An interruption leaves no summary.
    fn run_until_decided(
        &mut self,
        scenarios: Vec<Scenario>,
        resume: bool,
        is_open: &dyn Fn(&Answer) -> bool,
    ) -> anyhow::Result<(Option<Summary>, Status)> {
        let mut request = Request { resume, ..Request::new(scenarios, &self.settings)? };
        self.runs += request.runs();
        loop {
            let mut answer = None;
            let status = self.session.run(&request, |summary| {
                answer = Some(summary);
                Ok(())
            })?;
            request.more = answer.as_ref().and_then(|summary| more_runs(summary, is_open));
            if request.more.is_none() {
                self.status = self.status.max(status);
                return Ok((answer, status));
            }
        }
    }

    /// Hands over each scenario's summary, in order, as soon as it is stored. Returns the highest status of this batch.
    pub(crate) fn run(
        &mut self,
        scenarios: Vec<Scenario>,
        deliver: impl FnMut(Summary) -> anyhow::Result<()>,
    ) -> anyhow::Result<Status> {
        let request = Request::new(scenarios, &self.settings)?;
        self.runs += request.runs();
        let status = self.session.run(&request, deliver)?;
        self.status = self.status.max(status);
        Ok(status)
    }

    /// Runs the plans as the variants of one scenario, `round-N`. Returns None if that was interrupted.
    ///
    /// A search that is resumed asks for its rounds again, and gets the stored answer to each that is as it was.
    pub(crate) fn round(&mut self, plans: Vec<Plan>) -> anyhow::Result<Option<Summary>> {
        self.rounds += 1;
        self.round_named(&format!("round-{}", self.rounds), plans)
    }

    /// As [`Trials::round`], for runs that the user is meant to look at.
    pub(crate) fn round_named(
        &mut self,
        name: &str,
        plans: Vec<Plan>,
    ) -> anyhow::Result<Option<Summary>> {
        self.round_until_decided(name, plans, &|_| false)
    }

    /// As [`Trials::round_named`], with more runs of each change of a `whatif` while its answer is open.
    pub(crate) fn round_until_decided(
        &mut self,
        name: &str,
        mut plans: Vec<Plan>,
        is_open: &dyn Fn(&Answer) -> bool,
    ) -> anyhow::Result<Option<Summary>> {
        for plan in &mut plans {
            name.clone_into(&mut plan.identity.name);
            plan.criteria.expect.clear();
        }
        let identity = plans.first().map(|plan| plan.identity.clone()).unwrap_or_default();
        let scenario = Scenario { identity, plans, files: Vec::new() };
        let resume = self.settings.resume && self.folder.join(name).is_dir();
        let (answer, status) = self.run_until_decided(vec![scenario], resume, is_open)?;
        Ok(answer.filter(|_| status != Status::Interrupted))
    }

    /// Cuts the plan down while `attempt` says that a cut still shows the bug, within this many more runs.
    ///
    /// An error ends the search, and comes back beside the smallest plan so far.
    pub(crate) fn shrink(
        &mut self,
        plan: Plan,
        depth: Depth,
        most_runs: usize,
        mut attempt: impl FnMut(&mut Self, Scenario) -> anyhow::Result<Trial>,
    ) -> (Shrunk, anyhow::Result<()>) {
        let (last_run, mut outcome) = (self.runs + most_runs, Ok(()));
        self.settings.is_guessing = true;
        let shrunk = shrink(plan, depth, &mut |candidate| {
            if self.runs >= last_run {
                return Trial::Stop;
            }
            attempt(self, candidate).unwrap_or_else(|error| {
                outcome = Err(error);
                Trial::Stop
            })
        });
        self.settings.is_guessing = false;
        (shrunk, outcome)
    }

    /// Gets the Karpenter that the plan would run, and builds it if need be.
    pub(crate) fn karpenter(&self, plan: &Plan) -> anyhow::Result<Karpenter> {
        self.session.karpenter(plan, self.settings.karpenter.last().map(String::as_str))
    }

    pub(crate) fn session(&self) -> &Session {
        &self.session
    }

    /// Says what that Karpenter can be told.
    pub(crate) fn build(&self, plan: &Plan) -> anyhow::Result<Build> {
        let karpenter = self.karpenter(plan)?;
        let newest = format!("v{}", codebase(plan).latest());
        let is_free = self.settings.karpenter.is_empty();
        Ok(Build {
            newest: Some(newest).filter(|newest| is_free && *newest != karpenter.program.version),
            gates: karpenter.gates().clone(),
            flags: karpenter.flags().clone(),
            release: karpenter.program.version,
        })
    }

    pub(crate) fn folder(&self) -> &Path {
        &self.folder
    }

    /// How many runs were asked for, those that were resumed included.
    pub(crate) fn runs(&self) -> usize {
        self.runs
    }

    /// The highest status of any batch so far.
    pub(crate) fn status(&self) -> Status {
        self.status
    }

    pub(crate) fn is_interrupted(&self) -> bool {
        self.session.is_interrupted()
    }
}

/// Gives one more run to each change whose verdict is in doubt, and to today as many as any has.
fn more_runs(summary: &Summary, is_open: &dyn Fn(&Answer) -> bool) -> Option<MoreRuns> {
    let last_run = |variant: &VariantSummary| variant.runs.last().map_or(0, |run| run.run);
    let is_in_doubt = |variant: &&VariantSummary| {
        summary.answer(variant).is_some_and(is_open) && last_run(variant) < Gate::MOST_RUNS
    };
    let in_doubt: Vec<_> = summary.variants.iter().filter(is_in_doubt).collect();
    let most = in_doubt.iter().map(|variant| last_run(variant) + 1).max();
    let most = most.filter(|_| summary.verdict != Verdict::Invalid)?;
    output::note(&format!(
        "In doubt, and so run again, up to {} times in all: {}",
        Gate::MOST_RUNS,
        listed(in_doubt.iter().map(|variant| &variant.label), 5)
    ));
    let wanted = |variant: &VariantSummary| match variant.name == TODAY {
        true => last_run(variant).max(most),
        false => last_run(variant) + u32::from(is_in_doubt(&variant)),
    };
    // Several builds of Karpenter share a variant's name.
    let by_name = summary.variants.iter().into_grouping_map_by(|variant| variant.name.clone());
    let runs = by_name.fold(0, |runs: u32, _, variant| runs.max(wanted(variant)));
    Some(MoreRuns { folder: summary.directory.clone().into(), runs })
}

fn newest_search(parent: &Path, prefix: &str) -> Option<PathBuf> {
    let is_of_scenario = |path: &PathBuf| {
        let id = path.file_name().and_then(|name| name.to_str()?.strip_prefix(prefix));
        id.is_some_and(|id| run_id::is_one(id.as_ref()))
    };
    fs::read_dir(parent).ok()?.flatten().map(|entry| entry.path()).filter(is_of_scenario).max()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_search_resumes_the_newest_folder_of_its_own_scenario() {
        let parent = tempfile::tempdir().unwrap();
        let own = ["bug-20260101-080000-000", "bug-20260102-080000-000"];
        for name in own.into_iter().chain(["bug-two-20260103-080000-000"]) {
            fs::create_dir(parent.path().join(name)).unwrap();
        }
        assert_eq!(newest_search(parent.path(), "bug-"), Some(parent.path().join(own[1])));
        assert_eq!(newest_search(parent.path(), "other-"), None);
    }
}
