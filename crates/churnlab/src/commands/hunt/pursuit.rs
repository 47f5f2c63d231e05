//! From a violation in one run to one that is ready to file.

use std::fs;

use anyhow::Context;
use churnlab_diagnosis::Finding;
use churnlab_documents::to_yaml;
use churnlab_explore::hunt::ingredients;
use churnlab_explore::shrink::Trial;
use churnlab_plan::{FindingKind, Plan, Scenario};
use churnlab_report::RunFolder;
use churnlab_text::printable;
use serde_json::json;

use super::hunter::{Hunter, Played};
use super::state::{HuntState, Violation};
use crate::commands::results::warn_of_exposed_variables;
use crate::output;
use crate::status::Status;
use crate::trials::Trials;

/// Many violations are races.
const MOST_REPEATS: usize = 3;
const MOST_SHRINKING_RUNS: usize = 30;

impl Hunter<'_> {
    /// Adds the violation to the hunt's state. Returns false if it was interrupted first.
    pub(super) fn pursue(
        &mut self,
        state: &mut HuntState,
        number: u64,
        case: &Scenario,
        first: &Played,
        finding: &Finding,
        cause: &str,
    ) -> anyhow::Result<bool> {
        let (kind, plan) = (finding.kind, &case.plans[0]);
        let known =
            |plan, finding: &Finding| self.corpus.find(plan, finding.cause?).map(str::to_owned);
        let (at_hand, seems_known) = (ingredients(plan), known(plan, finding));
        let is_alike = |it: &&mut Violation| {
            it.kind == kind
                && it.cause == cause
                && it.needs.is_subset(&at_hand)
                && (it.known.is_none() || it.known == seems_known)
        };
        if let Some(alike) = state.violations.iter_mut().find(is_alike) {
            alike.cases.extend((!alike.cases.contains(&number)).then_some(number));
            return Ok(true);
        }

        output::note(&printable(&format!(
            "Case {number}: {kind}. {} Running it again.",
            finding.message
        )));
        let mut pursuit = Pursuit { kind, cause, best: None, is_interrupted: false };
        for _ in 0..MOST_REPEATS {
            if pursuit.attempt(&mut self.trials, case.clone())? != Trial::DoesNot {
                break;
            }
        }
        let mut plan = plan.clone();
        let is_shrunk = pursuit.best.is_some() && !self.args.no_shrink;
        if is_shrunk {
            let attempt = |trials: &mut Trials, candidate| pursuit.attempt(trials, candidate);
            let (shrunk, outcome) = self.trials.shrink(plan, MOST_SHRINKING_RUNS, attempt);
            outcome?;
            plan = shrunk.plan;
        }
        if pursuit.is_interrupted && pursuit.best.is_none() {
            return Ok(false);
        }

        let shown = pursuit.best.as_ref().unwrap_or(first);
        let finding = shown.shows(kind, cause).unwrap_or(finding);
        let folder = state.directory.join(format!(
            "{kind}-{number}-{}",
            state.violations.len() + state.unconfirmed.len() + 1
        ));
        let mut violation = Violation {
            kind,
            cause: cause.to_owned(),
            needs: if is_shrunk { ingredients(&plan) } else { Default::default() },
            message: finding.message.clone(),
            karpenter: shown.summary.variants[0].karpenter.clone(),
            cases: vec![number],
            known: known(&plan, finding),
            scenario: folder.join("scenario.yaml"),
            run: shown.folder(),
            bundle: None,
        };
        let written = fs::create_dir_all(&folder)
            .and_then(|()| fs::write(&violation.scenario, scenario_of(&plan, &violation)));
        written.with_context(|| format!("cannot write in {}", folder.display()))?;
        if pursuit.best.is_none() {
            state.unconfirmed.push(violation);
            return Ok(true);
        }
        let bundle = folder.join("bundle");
        let run = RunFolder::open(&violation.run)?;
        match churnlab_bundle::export(&run, &shown.summary, None, &bundle) {
            Ok(files) => {
                warn_of_exposed_variables(&run, &bundle, &files)?;
                violation.bundle = Some(bundle);
            }
            Err(error) => {
                output::note(&printable(&format!("There is no bundle for case {number}: {error}")))
            }
        }
        state.violations.push(violation);
        Ok(true)
    }
}

/// The runs that are made for one violation.
struct Pursuit<'a> {
    kind: FindingKind,
    cause: &'a str,
    /// The latest run that showed the violation.
    best: Option<Played>,
    is_interrupted: bool,
}

impl Pursuit<'_> {
    fn attempt(&mut self, trials: &mut Trials, mut scenario: Scenario) -> anyhow::Result<Trial> {
        scenario.plans.iter_mut().for_each(|plan| ask_about(plan, self.kind));
        let (status, mut played) = Played::all(trials, vec![scenario])?;
        Ok(match played.pop() {
            Some(played) if played.shows(self.kind, self.cause).is_some() => {
                self.best.replace(played).iter().for_each(Played::discard);
                Trial::Shows
            }
            Some(played) if status != Status::Interrupted => {
                played.discard();
                Trial::DoesNot
            }
            Some(_) | None => {
                self.is_interrupted = true;
                Trial::Stop
            }
        })
    }
}

/// Makes the finding the symptom.
fn ask_about(plan: &mut Plan, finding: FindingKind) {
    for condition in &mut plan.criteria.symptom {
        if let churnlab_plan::Subject::Probe(churnlab_plan::Probe::Finding { kind, .. }) =
            &mut condition.subject
        {
            *kind = finding;
        }
    }
}

fn scenario_of(plan: &Plan, violation: &Violation) -> String {
    let mut plan = plan.clone();
    ask_about(&mut plan, violation.kind);
    let mut document = plan.expand();
    document["name"] = violation.kind.name().into();
    document["expect"] = json!({"symptom": "present"});
    // A checkout's label is no version.
    if violation.karpenter.trim_start_matches('v').parse::<churnlab_toolchain::Version>().is_ok() {
        document["karpenter"]["version"] = violation.karpenter.as_str().into();
    }
    to_yaml(&document)
}
