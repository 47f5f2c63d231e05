//! What a hunt has done and found. It is written after every cluster, and is also the answer.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::time::Instant;

use anyhow::Context;
use churnlab_explore::hunt::{Mix, ingredients};
use churnlab_journal::read_json;
use churnlab_plan::Plan;
use churnlab_results::Shard;
use serde::{Deserialize, Serialize};

use super::breach::Breach;
use crate::output;
use crate::session::run_id;
use crate::status::refuse;

pub(super) const FILE: &str = "hunt.json";
/// A violation that comes back so often would take up the hunt, and hide what else its cases have.
const CASES_UNTIL_AVOIDED: usize = 3;

/// Two hunts with the same terms and seed run the same cases.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Terms {
    pub scenario: Option<String>,
    pub provider: Option<String>,
    pub karpenter: Option<String>,
    pub shard: Option<Shard>,
    #[serde(default)]
    pub against: Option<String>,
    #[serde(default)]
    pub cases: Mix,
}

#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct HuntState {
    pub format: u32,
    pub seed: u64,
    #[serde(flatten)]
    pub terms: Terms,
    pub directory: PathBuf,
    /// The cases that were run. Repeats and shrinking are not counted.
    pub runs: usize,
    /// No later case was run.
    pub last_case: u64,
    /// The first and last of each stretch of cases that were run. Without it, all of the shard's up to the last were.
    #[serde(default)]
    pub done: Option<Vec<[u64; 2]>>,
    /// Real time, on the cases and on all else.
    pub case_seconds: f64,
    pub wall_seconds: f64,
    /// The reason why each invalid case was invalid, by its number.
    pub invalid: BTreeMap<u64, String>,
    pub violations: Vec<Violation>,
    /// The violations that did not show again.
    pub unconfirmed: Vec<Violation>,
    /// These have yet to be run again.
    #[serde(default)]
    pub suspects: Vec<Suspect>,
    /// The fields, gates and settings that no valid case had. None if the hunt varies a scenario.
    #[serde(default)]
    pub unused_fields: Option<BTreeSet<String>>,
    /// It is still at work, or was interrupted.
    #[serde(default)]
    pub unfinished: bool,
    #[serde(skip)]
    pub(super) sitting: Option<Sitting>,
}

/// The hold that this process has on the hunt.
#[derive(Debug)]
pub(super) struct Sitting {
    _lock: File,
    began: Instant,
    seconds_before: f64,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct Suspect {
    /// One case, or all of a cluster if the finding names none.
    pub cases: Vec<u64>,
    /// The cases were made without these.
    pub avoided: Vec<BTreeSet<String>>,
    pub breach: Breach,
    pub message: String,
    /// It comes from the run that was to confirm another.
    pub is_second: bool,
}

/// The cases that break one promise in one way, with the same ingredients.
#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Violation {
    pub kind: String,
    pub cause: String,
    /// What is left of the fields, faults, restarts, options and provider after shrinking.
    pub needs: BTreeSet<String>,
    pub message: String,
    pub karpenter: String,
    pub cases: Vec<u64>,
    /// The scenario of the corpus that shows it already.
    pub known: Option<String>,
    pub scenario: PathBuf,
    /// The stored run that the message is of.
    pub run: Option<PathBuf>,
    pub bundle: Option<PathBuf>,
    /// Whether each release that was tried has it.
    #[serde(default)]
    pub releases: Option<BTreeMap<String, bool>>,
    /// The changes that `cure` confirmed to end it.
    #[serde(default)]
    pub causes: Option<Vec<String>>,
}

impl Violation {
    pub(super) fn breach(&self) -> Option<Breach> {
        Breach::named(&self.kind, &self.cause)
    }

    /// A known violation explains nothing by likeness, since a case that wrongly joins it would go unreported.
    pub(super) fn may_explain(&self, breach: &Breach, plan: &Plan) -> bool {
        self.known.is_none()
            && self.breach().as_ref() == Some(breach)
            && self.needs.is_subset(&ingredients(plan))
    }
}

impl HuntState {
    pub(super) fn open(
        parent: &Path,
        terms: Terms,
        seed: Option<u64>,
        resume: bool,
    ) -> anyhow::Result<Self> {
        let mut folders: Vec<_> =
            fs::read_dir(parent).into_iter().flatten().flatten().map(|it| it.path()).collect();
        folders.sort();
        let mut earlier =
            folders.iter().rev().filter(|_| resume).filter_map(|it| Self::read(it).ok());
        let fitting = earlier
            .find(|state| state.terms == terms && seed.is_none_or(|seed| seed == state.seed));
        if resume && fitting.is_none() {
            output::note(&format!(
                "{} holds no such hunt to resume, so a new one starts.",
                parent.display()
            ));
        }
        let seed = seed.unwrap_or_else(|| rand::random::<u32>().into());
        fitting.unwrap_or_else(|| Self::new(parent, terms, seed)).lock()
    }

    pub(super) fn new(parent: &Path, terms: Terms, seed: u64) -> Self {
        let shard = terms.shard.map(|shard| format!("-{}", shard.index)).unwrap_or_default();
        let directory = parent.join(format!("{}-{seed}{shard}", run_id::now()));
        Self { format: 1, seed, terms, directory, done: Some(Vec::new()), ..Self::default() }
    }

    pub(super) fn read(directory: &Path) -> anyhow::Result<Self> {
        let mut state: Self = read_json(&directory.join(FILE))?;
        // The folder may have been moved, or made on another machine.
        let earlier = std::mem::replace(&mut state.directory, directory.to_owned());
        for Violation { scenario, run, bundle, .. } in
            state.violations.iter_mut().chain(&mut state.unconfirmed)
        {
            for path in [Some(scenario), run.as_mut(), bundle.as_mut()].into_iter().flatten() {
                *path =
                    path.strip_prefix(&earlier).map_or(path.clone(), |rest| directory.join(rest));
            }
        }
        state.done.get_or_insert(vec![[1, state.last_case]]);
        Ok(state)
    }

    pub(super) fn lock(mut self) -> anyhow::Result<Self> {
        let folder = self.directory.display();
        let lock = fs::create_dir_all(&self.directory).and_then(|()| File::open(&self.directory));
        let lock = lock.with_context(|| format!("cannot make {folder}"))?;
        if lock.try_lock().is_err() {
            refuse!("another hunt is at work in {folder}");
        }
        let seconds_before = self.wall_seconds;
        self.sitting = Some(Sitting { _lock: lock, began: Instant::now(), seconds_before });
        Ok(self)
    }

    /// A hunt that is killed meanwhile keeps the earlier file.
    pub(super) fn save(&mut self) -> anyhow::Result<()> {
        if let Some(sitting) = &self.sitting {
            self.wall_seconds = sitting.seconds_before + sitting.began.elapsed().as_secs_f64();
        }
        let (draft, path) = (self.directory.join(format!("{FILE}.new")), self.directory.join(FILE));
        let saved =
            fs::write(&draft, serde_json::to_vec(self)?).and_then(|()| fs::rename(&draft, &path));
        saved.with_context(|| format!("cannot write {}", path.display()))
    }

    /// An invalid case is not, so a resumed hunt runs it again.
    pub(super) fn is_done(&self, case: u64) -> bool {
        let mut stretches = self.done.iter().flatten();
        stretches.any(|[first, last]| (first..=last).contains(&&case))
            && !self.invalid.contains_key(&case)
    }

    pub(super) fn enter(&mut self, cases: &[u64], why_invalid: Option<&String>) {
        self.unfinished = true;
        for case in cases {
            self.runs += usize::from(self.invalid.remove(case).is_none());
            self.invalid.extend(why_invalid.map(|why| (*case, why.clone())));
        }
        self.mark_done(cases.iter().map(|case| [*case, *case]));
    }

    pub(super) fn mark_done(&mut self, stretches: impl IntoIterator<Item = [u64; 2]>) {
        let done = self.done.get_or_insert_default();
        done.extend(stretches);
        done.sort_unstable();
        done.dedup_by(|next, earlier| {
            let touches = next[0] <= earlier[1] + 1;
            earlier[1] = earlier[1].max(if touches { next[1] } else { 0 });
            touches
        });
        self.last_case = done.last().map_or(0, |[_, last]| *last);
    }

    /// A violation stands for any other of its sort that is known as the same, or is new and needs all that it does.
    pub(super) fn add(&mut self, mut violation: Violation) {
        let stands_for = |one: &Violation, other: &Violation| {
            (&one.kind, &one.cause, &one.known) == (&other.kind, &other.cause, &other.known)
                && (one.known.is_some() || one.needs.is_subset(&other.needs))
        };
        if let Some(simpler) = self.violations.iter_mut().find(|it| stands_for(it, &violation)) {
            return simpler.cases.extend(violation.cases);
        }
        let others: Vec<_> =
            self.violations.extract_if(.., |it| stands_for(&violation, it)).collect();
        violation.cases.extend(others.into_iter().flat_map(|other| other.cases));
        self.violations.push(violation);
    }

    /// What each frequent violation needs.
    pub(super) fn avoided(&self) -> Vec<BTreeSet<String>> {
        let frequent = self.violations.iter().filter(|it| it.cases.len() >= CASES_UNTIL_AVOIDED);
        frequent.map(|violation| violation.needs.clone()).collect()
    }

    pub(super) fn has_news(&self) -> bool {
        self.violations.iter().any(|violation| violation.known.is_none())
    }
}
