//! From a suspect in one run to a violation that is ready to file.

use std::collections::BTreeSet;

use churnlab_explore::hunt::{Corpus, Figures, Signature, deprived, ingredients};
use churnlab_explore::shrink::{Depth, Trial};
use churnlab_plan::Plan;
use churnlab_text::printable;
use itertools::Itertools;

use super::breach::Breach;
use super::filing::file;
use super::hunter::Hunter;
use super::played::Played;
use super::state::{HuntState, Suspect, Violation};
use crate::output;
use crate::trials::Trials;

/// With a timeline, many violations are races.
const MOST_REPEATS: usize = 3;
/// Two sides that differ by chance alone stay apart for so many pairs in at most one case of a hundred.
const PAIRS: usize = 5;
const MOST_SHRINKING_RUNS: usize = 60;

impl Hunter<'_> {
    /// Returns false if it was interrupted.
    pub(super) fn pursue_all(&mut self, state: &mut HuntState) -> anyhow::Result<bool> {
        while let Some(suspect) = state.suspects.first().cloned()
            && !(self.args.fail_fast && state.has_news())
        {
            self.pursue(state, &suspect)?;
            if self.trials.is_interrupted() {
                return Ok(false);
            }
            state.suspects.remove(0);
            state.save()?;
        }
        Ok(true)
    }

    fn pursue(&mut self, state: &mut HuntState, suspect: &Suspect) -> anyhow::Result<()> {
        let (breach, case) = (&suspect.breach, suspect.cases[0]);
        let mut plan = self.generator.scenario(&suspect.cases, &suspect.avoided)?.plans.remove(0);
        self.use_hunted_release(&plan, matches!(breach, Breach::Release(_)));
        let mut pursuit = Pursuit::new(breach, &suspect.message);
        while let Some(alike) = state.violations.iter_mut().find(|it| it.may_explain(breach, &plan))
        {
            // If it goes wrong without what the earlier one needs, it has a cause of its own.
            match deprived(&plan, &alike.needs) {
                Some(rest) if pursuit.attempt(&mut self.trials, &rest)? == Trial::Shows => {
                    plan = rest
                }
                _ => {
                    pursuit.discard();
                    alike.cases.extend((!alike.cases.contains(&case)).then_some(case));
                    return Ok(());
                }
            }
        }

        output::note(&printable(&format!(
            "Case {case}: {}. {} Running it again.",
            breach.kind(),
            suspect.message
        )));
        pursuit.others.clear();
        let repeats = if self.generator.has_timeline(case) { MOST_REPEATS } else { 1 };
        let is_confirmed = pursuit.confirm(&mut self.trials, &plan, repeats)?;
        let others = std::mem::take(&mut pursuit.others).into_iter().filter(|_| !suspect.is_second);
        let others = others.map(|(breach, message)| Suspect {
            breach,
            message,
            is_second: true,
            ..suspect.clone()
        });
        let queued = state.suspects.len();
        state.suspects.extend(others);
        // Among other cases it may have shown as something else.
        if !is_confirmed && state.suspects.len() > queued {
            return Ok(());
        }
        if !is_confirmed && breach.figure().is_some() {
            // Runs differ by chance all the time.
            pursuit.discard();
            return Ok(());
        }
        let mut known = None;
        if is_confirmed {
            known = pursuit.recognise(&mut self.trials, &self.corpus, &mut plan)?;
        }
        let is_shrunk = is_confirmed && known.is_none() && !self.args.no_shrink;
        if is_shrunk {
            plan = pursuit.shrink(&mut self.trials, plan)?;
            known = pursuit.recognise(&mut self.trials, &self.corpus, &mut plan)?;
        }
        if self.trials.is_interrupted() {
            return Ok(());
        }
        let karpenter = match &pursuit.best {
            Some(played) => played.karpenter().to_owned(),
            None => self.trials.karpenter(&plan)?.program.version,
        };
        let violation = Violation {
            kind: breach.kind().to_owned(),
            cause: breach.cause().to_owned(),
            needs: match known {
                Some(known) if !known.needs.is_empty() => known.needs.clone(),
                // What an unshrunk case needs is not known, so all that look like it join it.
                None if !is_shrunk => BTreeSet::new(),
                _ => ingredients(&plan),
            },
            message: pursuit.message.clone(),
            karpenter,
            cases: vec![case],
            known: known.map(|it| it.scenario.clone()),
            ..Violation::default()
        };
        let violation = file(violation, breach, &plan, pursuit.best.as_ref(), &state.directory)?;
        if is_confirmed {
            state.add(violation);
        } else {
            state.unconfirmed.push(violation);
        }
        Ok(())
    }
}

/// The runs that are made for one suspect.
pub(super) struct Pursuit<'a> {
    breach: &'a Breach,
    /// The latest run that showed it.
    best: Option<Played>,
    message: String,
    /// The other promises that the runs broke, each with its message.
    others: Vec<(Breach, String)>,
}

impl<'a> Pursuit<'a> {
    pub(super) fn new(breach: &'a Breach, message: &str) -> Self {
        Self { breach, best: None, message: message.to_owned(), others: Vec::new() }
    }

    /// Runs the plan on a fresh cluster. None if that was interrupted.
    pub(super) fn play(&self, trials: &mut Trials, plan: &Plan) -> anyhow::Result<Option<Played>> {
        let mut played = None;
        trials.run(vec![self.breach.scenario(plan)], |summary| {
            Played::read(summary).map(|run| played = Some(run))
        })?;
        Ok(played)
    }

    /// Says what the run shows of the breach, if anything.
    pub(super) fn shown_by(&self, played: &Played) -> Option<String> {
        if self.breach.figure().is_some() {
            return self.difference(played, &[played.figures(None)?]);
        }
        played.violations().find(|(_, it)| it == self.breach).map(|(it, _)| it.message.clone())
    }

    fn difference(&self, played: &Played, pairs: &[[Figures; 2]]) -> Option<String> {
        let figure = self.breach.figure().filter(|figure| figure.differs(pairs))?;
        let side = |side: usize| {
            let values = pairs.iter().map(|pair| (pair[side][&figure] * 1e4).round() / 1e4);
            let values = values.sorted_by(f64::total_cmp).dedup().join(", ");
            format!("{values} in `{}`", played.summary.variants[side].label)
        };
        Some(format!("`{}` is {}, and {}.", figure.name(), side(0), side(1)))
    }

    fn attempt(&mut self, trials: &mut Trials, plan: &Plan) -> anyhow::Result<Trial> {
        let Some(played) = self.play(trials, plan)? else { return Ok(Trial::Stop) };
        for (finding, breach) in played.violations().filter(|(_, it)| it != self.breach) {
            let is_new = self.others.iter().all(|(other, _)| *other != breach);
            self.others.extend(is_new.then(|| (breach, finding.message.clone())));
        }
        let shown = self.shown_by(&played);
        Ok(if self.keep(played, shown) { Trial::Shows } else { Trial::DoesNot })
    }

    fn keep(&mut self, played: Played, shown: Option<String>) -> bool {
        let Some(message) = shown else {
            played.discard();
            return false;
        };
        self.discard();
        (self.best, self.message) = (Some(played), message);
        true
    }

    fn discard(&mut self) {
        self.best.take().iter().for_each(Played::discard);
    }

    fn confirm(
        &mut self,
        trials: &mut Trials,
        plan: &Plan,
        repeats: usize,
    ) -> anyhow::Result<bool> {
        if self.breach.figure().is_none() {
            for _ in 0..repeats {
                if self.best.is_some() || self.attempt(trials, plan)? == Trial::Stop {
                    break;
                }
            }
            return Ok(self.best.is_some());
        }
        let mut pairs = Vec::new();
        while pairs.len() < PAIRS {
            let Some(played) = self.play(trials, plan)? else { return Ok(false) };
            let shown = played.figures(None).and_then(|pair| {
                pairs.push(pair);
                self.difference(&played, &pairs)
            });
            if !self.keep(played, shown) {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// Tries whether a bug of the corpus is all that the plan shows. The plan becomes the last that showed the breach.
    fn recognise<'c>(
        &mut self,
        trials: &mut Trials,
        corpus: &'c Corpus,
        plan: &mut Plan,
    ) -> anyhow::Result<Option<&'c Signature>> {
        let Some(known) = self.breach.listed_cause().and_then(|cause| corpus.nearest(plan, cause))
        else {
            return Ok(None);
        };
        if let Some(rest) = deprived(plan, &known.needs)
            && self.attempt(trials, &rest)? == Trial::Shows
        {
            *plan = rest;
            return Ok(None);
        }
        let Some(reduced) = known.reduce(plan) else { return Ok(None) };
        let is_enough = ingredients(&reduced) == ingredients(plan)
            || self.attempt(trials, &reduced)? == Trial::Shows;
        Ok(is_enough.then(|| {
            *plan = reduced;
            known
        }))
    }

    fn shrink(&mut self, trials: &mut Trials, plan: Plan) -> anyhow::Result<Plan> {
        let (whole, message) = (self.best.take(), self.message.clone());
        let (shrunk, outcome) =
            trials.shrink(plan.clone(), Depth::Fields, MOST_SHRINKING_RUNS, |trials, it| {
                self.attempt(trials, &it.plans[0])
            });
        outcome?;
        // A single pair of runs may have let a cut through by chance.
        if self.best.is_some() && self.confirm(trials, &shrunk.plan, 1)? {
            whole.iter().for_each(Played::discard);
            return Ok(shrunk.plan);
        }
        self.discard();
        (self.best, self.message) = (whole, message);
        Ok(plan)
    }
}
