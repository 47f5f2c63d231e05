//! Makes a variant smaller for as long as it still shows its bug.

mod sizes;

use std::collections::{BTreeSet, HashSet};
use std::path::Path;

use churnlab_documents::{MemoryFiles, to_yaml};
use churnlab_plan::{Plan, Scenario};
use churnlab_scenario::{Overrides, load_from};

use crate::details::details;
use crate::parts::{Part, parts, without};
use crate::predict::{Model, Outcome};

/// What running a candidate showed.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Trial {
    Shows,
    /// The bug is gone, or the run was invalid.
    DoesNot,
    /// No more runs may be made.
    Stop,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Depth {
    /// Objects stay whole, as their owner would know them.
    Objects,
    /// Their fields go too, and Karpenter's options, so that what is left is what the bug needs.
    Fields,
}

pub struct Shrunk {
    pub plan: Plan,
    /// False if it was stopped with cuts left to try.
    pub finished: bool,
}

struct Stopped;

struct Shrinker<'a> {
    best: Plan,
    run: &'a mut dyn FnMut(Scenario) -> Trial,
    tried: HashSet<String>,
}

/// The variant on its own, expecting nothing. This is what is run, and what is written at the end.
pub fn alone(plan: &Plan) -> Plan {
    let mut plan = plan.clone();
    plan.criteria.expect.clear();
    plan.vars.clear();
    plan
}

/// `plan` must be known to show the bug. Each candidate that `run` gets was read back from the text that would be written.
pub fn shrink(plan: Plan, depth: Depth, run: &mut dyn FnMut(Scenario) -> Trial) -> Shrunk {
    let tried = HashSet::from([to_yaml(&plan.expand())]);
    let mut shrinker = Shrinker { best: plan, run, tried };
    let finished = shrinker.all_passes(depth).is_ok();
    Shrunk { plan: shrinker.best, finished }
}

impl Shrinker<'_> {
    fn all_passes(&mut self, depth: Depth) -> Result<(), Stopped> {
        if let Some(guess) = suspects_only(&self.best) {
            self.attempt(guess)?;
        }
        match depth {
            // One cut can free another: a pool may go once its workload has.
            Depth::Objects => while self.remove_all(parts)? {},
            Depth::Fields => {
                // Flavors take many runs, and say little about a cause.
                let whole = |plan: &Plan| {
                    parts(plan).into_iter().filter(|it| !matches!(it, Part::Flavor(_))).collect()
                };
                self.remove_all(whole)?;
                self.remove_details()?;
                // A field that has gone may have been all that referred to an object.
                self.remove_all(whole)?;
            }
        }
        if !self.attempt(sizes::with_replicas(&self.best, |_| 1))? {
            while self.attempt(sizes::with_replicas(&self.best, |count| count.div_ceil(2)))? {}
        }
        while self.attempt(sizes::with_half_the_time(&self.best))? {}
        Ok(())
    }

    /// Returns whether any went.
    fn remove_all(&mut self, parts: impl Fn(&Plan) -> Vec<Part>) -> Result<bool, Stopped> {
        let (base, mut removed) = (self.best.clone(), BTreeSet::new());
        for sort in parts(&base).chunk_by(Part::is_like) {
            self.remove(&base, &mut removed, sort, false)?;
        }
        Ok(!removed.is_empty())
    }

    /// Goes from the outside in, so that nothing is tried within a field that has gone.
    fn remove_details(&mut self) -> Result<(), Stopped> {
        let depth = |part: &Part| match part {
            Part::Option(_) => Some(0),
            Part::Field(depth, ..) => Some(*depth),
            Part::StartingNode(_)
            | Part::FixedNode(_)
            | Part::Object(_)
            | Part::Flavor(_)
            | Part::Fault(_)
            | Part::Step(_) => None,
        };
        let all = |plan: &Plan| -> BTreeSet<_> {
            details(plan).into_iter().filter_map(|it| it.part).collect()
        };
        for level in all(&self.best).iter().filter_map(depth).collect::<BTreeSet<_>>() {
            self.remove_all(|plan| {
                all(plan).into_iter().filter(|it| depth(it) == Some(level)).collect()
            })?;
        }
        Ok(())
    }

    /// Removes the chunk, or else what it can of each half. Returns whether all of it went.
    fn remove(
        &mut self,
        base: &Plan,
        removed: &mut BTreeSet<Part>,
        chunk: &[Part],
        is_needed: bool,
    ) -> Result<bool, Stopped> {
        let more: BTreeSet<_> = removed.iter().chain(chunk).cloned().collect();
        if !is_needed && self.attempt(without(base, &more))? {
            *removed = more;
            return Ok(true);
        }
        if chunk.len() > 1 {
            let (first, second) = chunk.split_at(chunk.len() / 2);
            let first_went = self.remove(base, removed, first, false)?;
            self.remove(base, removed, second, first_went)?;
        }
        Ok(false)
    }

    /// A candidate that changes nothing, was tried before or is no valid scenario costs no run.
    fn attempt(&mut self, candidate: Plan) -> Result<bool, Stopped> {
        let text = to_yaml(&candidate.expand());
        if !self.tried.insert(text.clone()) {
            return Ok(false);
        }
        let path = Path::new("shrunk.yaml");
        let files = MemoryFiles::from_iter([(path, text)]);
        let Ok(scenario) = load_from(&files, path, &Overrides::default()) else { return Ok(false) };
        match (self.run)(scenario) {
            Trial::Shows => {
                self.best = candidate;
                Ok(true)
            }
            Trial::DoesNot => Ok(false),
            Trial::Stop => Err(Stopped),
        }
    }
}

/// One workload that is predicted to loop, with its pool and flavor. If that holds, it saves most of the runs.
fn suspects_only(plan: &Plan) -> Option<Plan> {
    let model = Model::of(plan).ok()?;
    let fates = model.fates();
    let (workload, fate) = fates.iter().find(|(_, fate)| fate.outcome == Outcome::Loops)?;
    let is_bystander = |part: &Part| match part {
        Part::Object(object) => match object.kind.as_str() {
            "NodePool" => object.name != fate.pool,
            "DaemonSet" | "LimitRange" | "PriorityClass" | "RuntimeClass" => false,
            _ => object.to_string() != *workload,
        },
        Part::Flavor(name) => *name != fate.flavor,
        Part::FixedNode(_) | Part::StartingNode(_) => true,
        Part::Fault(_) | Part::Step(_) | Part::Option(_) | Part::Field(..) => false,
    };
    Some(without(plan, &parts(plan).into_iter().filter(is_bystander).collect()))
}
