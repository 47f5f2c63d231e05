//! Runs the cases of a hunt, and notes each suspect as its cluster ends.

use std::collections::BTreeSet;
use std::fs;
use std::time::Instant;

use churnlab_documents::read_documents;
use churnlab_explore::hunt::{
    CaseSource, Corpus, Figure, Generator, Release, Twist, all_fields, fields_of, is_of_case,
};
use churnlab_plan::{Plan, Scenario};
use churnlab_results::Shard;
use itertools::Itertools;

use super::Args;
use super::breach::Breach;
use super::played::Played;
use super::state::{HuntState, Suspect};
use crate::output;
use crate::session::RunSettings;
use crate::sources::every_shipped;
use crate::status::Status;
use crate::trials::Trials;

/// The cores idle while a batch ends, and its suspects wait until it has.
const CLUSTERS_PER_CORE: usize = 2;

pub(super) struct Hunter<'a> {
    pub(super) args: &'a Args,
    pub(super) corpus: Corpus,
    pub(super) generator: Generator,
    pub(super) trials: Trials,
}

/// The cases that share one cluster.
struct Group {
    cases: Vec<u64>,
    avoided: Vec<BTreeSet<String>>,
    twist: Option<Twist>,
    scenario: Scenario,
}

impl<'a> Hunter<'a> {
    pub(super) fn new(
        args: &'a Args,
        source: CaseSource,
        state: &HuntState,
    ) -> anyhow::Result<Self> {
        // A hunt resumes by its own state. It runs one scenario several times, so no stored run may stand in for a new one.
        let settings = RunSettings { is_unordered: true, ..RunSettings::once(None) };
        let trials = Trials::open(&args.lab, state.directory.join("runs"), settings)?;
        let generator = Generator { source, release: Release::default(), seed: state.seed };
        let mut this = Self { args, corpus: Corpus::new(&every_shipped()?), generator, trials };
        let plan = this.generator.scenario(&[1], &[])?.plans.remove(0);
        this.generator.release = this.release(&plan, args.karpenter.as_deref())?;
        if let Some(other) = &args.against {
            let other = this.release(&plan, Some(other))?;
            this.generator.release = this.generator.release.shared_with(other);
        }
        Ok(this)
    }

    fn release(&self, plan: &Plan, chosen: Option<&str>) -> anyhow::Result<Release> {
        let karpenter = self.trials.session().karpenter(plan, chosen)?;
        let mut definitions = Vec::new();
        for path in &karpenter.crds {
            definitions.extend(read_documents(&path.to_string_lossy(), &fs::read(path)?)?);
        }
        Ok(Release {
            gates: karpenter.gates().clone(),
            flags: karpenter.flags().clone(),
            definitions,
        })
    }

    /// Chooses the builds of the runs to come.
    pub(super) fn use_hunted_release(&mut self, plan: &Plan, with_other: bool) {
        let other = self.args.against.clone().filter(|_| with_other);
        let own = other.as_ref().map(|_| plan.karpenter.version.clone());
        self.trials.settings.karpenter =
            other.into_iter().chain(self.args.karpenter.clone().or(own)).collect();
    }

    /// Returns the highest status of its runs.
    pub(super) fn hunt(&mut self, state: &mut HuntState, last_case: u64) -> anyhow::Result<Status> {
        let deadline = self.args.period.map(|period| Instant::now() + period);
        let is_over = |state: &HuntState| {
            deadline.is_some_and(|at| Instant::now() >= at)
                || self.args.fail_fast && state.has_news()
        };
        if matches!(self.generator.source, CaseSource::Generated { .. }) {
            state.unused_fields.get_or_insert_with(|| all_fields(&self.generator.release));
        }
        // A second process must find the hunt, and so its lock, before the first case ends.
        if state.runs == 0 {
            state.unfinished = true;
            state.save()?;
        }
        let Shard { index, count } = self.args.shard.unwrap_or(Shard { index: 1, count: 1 });
        let clusters = self.generator.clusters().take_while(|cases| *cases.start() <= last_case);
        let own = clusters.skip(index as usize - 1).step_by(count as usize);
        let mut own = own.map(|cases| *cases.start()..=last_case.min(*cases.end()));
        let mut worst = Status::Passed;
        loop {
            if !self.pursue_all(state)? {
                return Ok(Status::Interrupted);
            }
            let open = own
                .by_ref()
                .map(|cases| cases.filter(|it| !state.is_done(*it)).collect::<Vec<_>>());
            let open = open.filter(|cases| !cases.is_empty());
            let batch: Vec<_> =
                open.take(CLUSTERS_PER_CORE * self.args.lab.clusters_at_most()).collect();
            if batch.is_empty() || is_over(state) {
                break;
            }
            let mut groups = Vec::new();
            for cases in batch {
                match self.group(&cases, state.avoided()) {
                    Ok(group) => groups.push(group),
                    Err(refusal) => state.enter(&cases, Some(&refusal.to_string())),
                }
            }
            self.trials.settings.deadline = deadline;
            worst = worst.max(self.play(state, &groups)?);
            self.trials.settings.deadline = None;
            output::note(&format!("Hunt: {}", state.progress()));
            if self.trials.is_interrupted() {
                return Ok(Status::Interrupted);
            }
        }
        if !self.args.no_shrink && !self.trace_all(state)? {
            return Ok(Status::Interrupted);
        }
        if std::mem::take(&mut state.unfinished) {
            state.save()?;
        }
        Ok(worst)
    }

    fn group(
        &self,
        cases: &[u64],
        avoided: Vec<BTreeSet<String>>,
    ) -> Result<Group, churnlab_documents::Error> {
        let mut scenario = self.generator.scenario(cases, &avoided)?;
        let twist = self.generator.twist(cases[0]).filter(|_| self.args.against.is_none());
        scenario.plans.extend(twist.map(|twist| twist.of(&scenario.plans[0])));
        Ok(Group { cases: cases.to_vec(), avoided, twist, scenario })
    }

    fn play(&mut self, state: &mut HuntState, groups: &[Group]) -> anyhow::Result<Status> {
        let Some(first) = groups.first() else { return state.save().map(|()| Status::BadInput) };
        self.use_hunted_release(&first.scenario.plans[0], true);
        let (began, before) = (Instant::now(), state.case_seconds);
        self.trials.run(groups.iter().map(|group| group.scenario.clone()).collect(), |summary| {
            let Some(group) =
                groups.iter().find(|it| it.scenario.identity.name == summary.scenario)
            else {
                return Ok(());
            };
            let played = Played::read(summary)?;
            let suspects = group.suspects(&played);
            state.enter(&group.cases, played.why_invalid());
            if played.why_invalid().is_none() {
                played.discard();
                let used = fields_of(&group.scenario.plans[0]);
                used.for_each(|field| _ = state.unused_fields.as_mut().map(|it| it.remove(&field)));
            }
            state.suspects.extend(suspects);
            state.case_seconds = before + began.elapsed().as_secs_f64();
            state.save()
        })
    }
}

impl Group {
    /// Gives each case one at most. The run that confirms it shows what else the case has.
    fn suspects(&self, played: &Played) -> Vec<Suspect> {
        let suspect = |cases, breach, message| Suspect {
            cases,
            avoided: self.avoided.clone(),
            breach,
            message,
            is_second: false,
        };
        let mut suspects = Vec::new();
        for (finding, breach) in played.violations() {
            let is_named =
                |case: &&u64| finding.evidence.objects.iter().any(|it| is_of_case(it, **case));
            let mut named: Vec<_> =
                self.cases.iter().filter(is_named).map(|case| vec![*case]).collect();
            // A crash names no object, so the shrinking has to find its case.
            named.extend(named.is_empty().then(|| self.cases.clone()));
            suspects.extend(
                named
                    .into_iter()
                    .map(|cases| suspect(cases, breach.clone(), finding.message.clone())),
            );
        }
        let breaches = self
            .twist
            .map_or(Figure::ALL.map(Breach::Release).into(), |it| vec![Breach::Twist(it)]);
        for case in &self.cases {
            let pairs = Vec::from_iter(played.figures((self.cases.len() > 1).then_some(*case)));
            let breach =
                breaches.iter().find(|it| it.figure().is_some_and(|it| it.differs(&pairs)));
            suspects
                .extend(breach.map(|breach| suspect(vec![*case], breach.clone(), String::new())));
        }
        suspects.into_iter().unique_by(|suspect| suspect.cases.clone()).collect()
    }
}
