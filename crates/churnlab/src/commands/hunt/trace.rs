//! Finds which releases have a new violation, and which changes end it.

use std::collections::BTreeMap;

use churnlab_documents::Disk;
use churnlab_explore::bisect::{self, State};
use churnlab_plan::Plan;
use churnlab_scenario::{Overrides, load_from};

use super::breach::Breach;
use super::hunter::Hunter;
use super::pursuit::Pursuit;
use super::state::{HuntState, Violation};
use crate::commands::bisect::reason_to_skip;
use crate::commands::cure;
use crate::output;
use crate::session::codebase;

/// A violation may be a race, so one run without it says little.
const RUNS_TO_MISS: usize = 3;

impl Hunter<'_> {
    /// Returns false if it was interrupted.
    pub(super) fn trace_all(&mut self, state: &mut HuntState) -> anyhow::Result<bool> {
        for index in 0..state.violations.len() {
            let violation = &mut state.violations[index];
            if violation.known.is_none() && !self.trace(violation)? {
                return Ok(false);
            }
            state.save()?;
        }
        Ok(true)
    }

    fn trace(&mut self, violation: &mut Violation) -> anyhow::Result<bool> {
        let breach = violation.breach().filter(|it| !matches!(it, Breach::Release(_)));
        let Some(breach) = breach else { return Ok(true) };
        let plan = load_from(&Disk, &violation.scenario, &Overrides::default())?.plans.remove(0);
        if violation.releases.is_none() {
            output::note(&format!("Trying {} on other releases.", violation.scenario.display()));
            violation.releases = self.releases(&breach, &plan, &violation.karpenter)?;
        }
        let budget = self.args.cure_for;
        if violation.causes.is_none() && breach.figure().is_none() && !budget.is_zero() {
            self.use_hunted_release(&plan, false);
            violation.causes =
                cure::causes(&mut self.trials, &self.args.lab, &violation.scenario, budget)?;
        }
        Ok(!self.trials.is_interrupted())
    }

    /// Halves its way through the newest release and those that are built. None if it was interrupted.
    fn releases(
        &mut self,
        breach: &Breach,
        plan: &Plan,
        hunted: &str,
    ) -> anyhow::Result<Option<BTreeMap<String, bool>>> {
        let mut releases = self.trials.session().built_releases(plan)?;
        releases.push(codebase(plan).latest());
        releases.dedup();
        let names: Vec<_> = releases.iter().map(|release| format!("v{release}")).collect();
        let state = |name| if name == hunted { State::Known(true) } else { State::Untried };
        let mut states: Vec<_> = names.iter().map(state).collect();
        while let Some(index) = bisect::next(&states) {
            self.trials.settings.karpenter = vec![names[index].clone()];
            states[index] = match self.probe(breach, plan) {
                _ if self.trials.is_interrupted() => return Ok(None),
                Ok(state) => state,
                Err(error) => reason_to_skip(&error, false).map(|_| State::Skipped).ok_or(error)?,
            };
        }
        Ok(Some(
            bisect::known(&states).into_iter().map(|(at, has)| (names[at].clone(), has)).collect(),
        ))
    }

    fn probe(&mut self, breach: &Breach, plan: &Plan) -> anyhow::Result<State> {
        let pursuit = Pursuit::new(breach, "");
        for _ in 0..RUNS_TO_MISS {
            let Some(played) = pursuit.play(&mut self.trials, plan)? else {
                return Ok(State::Skipped);
            };
            let (is_invalid, shown) = (played.why_invalid().is_some(), pursuit.shown_by(&played));
            played.discard();
            if is_invalid || shown.is_some() {
                return Ok(if is_invalid { State::Skipped } else { State::Known(true) });
            }
        }
        Ok(State::Known(false))
    }
}
