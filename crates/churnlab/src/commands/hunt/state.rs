//! What a hunt has done and found. It is written after every case, and is also the answer.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::{self, Display, Formatter};
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Context;
use churnlab_journal::read_json;
use churnlab_plan::{FindingKind, Unit};
use churnlab_results::Shard;
use churnlab_text::{counted, listed, shell_word};
use serde::{Deserialize, Serialize};

use crate::output;
use crate::session::run_id;

const FILE: &str = "hunt.json";

/// Two hunts with the same terms and seed run the same cases.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Terms {
    pub scenario: Option<String>,
    pub provider: Option<String>,
    pub karpenter: Option<String>,
    pub shard: Option<Shard>,
}

#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct HuntState {
    format: u32,
    pub seed: u64,
    #[serde(flatten)]
    terms: Terms,
    pub directory: PathBuf,
    /// The cases that were run. Repeats and shrinking are not counted.
    pub runs: usize,
    /// Every case of this shard up to here is done.
    pub last_case: u64,
    /// Real time, on the cases and on all else.
    pub case_seconds: f64,
    pub wall_seconds: f64,
    /// The reason why each invalid case was invalid, by its number.
    pub invalid: BTreeMap<u64, String>,
    pub violations: Vec<Violation>,
    /// The violations that did not show again.
    pub unconfirmed: Vec<Violation>,
}

/// The cases that break one promise in one way, with the same ingredients.
#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Violation {
    pub kind: FindingKind,
    pub cause: String,
    /// What is left of the faults, restarts, gates and provider after shrinking.
    pub needs: BTreeSet<String>,
    pub message: String,
    pub karpenter: String,
    pub cases: Vec<u64>,
    /// The scenario of the corpus that shows it already.
    pub known: Option<String>,
    pub scenario: PathBuf,
    /// The stored run that the message is of.
    pub run: PathBuf,
    pub bundle: Option<PathBuf>,
}

impl HuntState {
    pub(super) fn open(
        parent: &Path,
        terms: Terms,
        seed: Option<u64>,
        resume: bool,
    ) -> anyhow::Result<Self> {
        let mut folders: Vec<_> = fs::read_dir(parent)
            .into_iter()
            .flatten()
            .flatten()
            .map(|entry| entry.path())
            .collect();
        folders.sort();
        let earlier = folders.into_iter().rev().filter(|_| resume).filter_map(|directory| {
            Some(Self { directory: directory.clone(), ..read_json(&directory.join(FILE)).ok()? })
        });
        if let Some(state) = earlier
            .into_iter()
            .find(|state| state.terms == terms && seed.is_none_or(|seed| seed == state.seed))
        {
            return Ok(state);
        }
        if resume {
            output::note(&format!(
                "{} holds no such hunt to resume, so a new one starts.",
                parent.display()
            ));
        }
        let shard = terms.shard.map(|shard| format!("-{}", shard.index)).unwrap_or_default();
        let seed = seed.unwrap_or_else(|| rand::random::<u32>().into());
        let directory = parent.join(format!("{}-{seed}{shard}", run_id::now()));
        Ok(Self { format: 1, seed, terms, directory, ..Self::default() })
    }

    /// A hunt that is killed meanwhile keeps the earlier file.
    pub(super) fn save(&self) -> anyhow::Result<()> {
        let (draft, path) = (self.directory.join(format!("{FILE}.new")), self.directory.join(FILE));
        let saved =
            fs::write(&draft, serde_json::to_vec(self)?).and_then(|()| fs::rename(&draft, &path));
        saved.with_context(|| format!("cannot write {}", path.display()))
    }

    pub(super) fn has_news(&self) -> bool {
        self.violations.iter().any(|violation| violation.known.is_none())
    }

    pub(super) fn progress(&self) -> String {
        let known = self.violations.iter().filter(|violation| violation.known.is_some()).count();
        format!(
            "{} in {}: {}, {known} known, {} unconfirmed, {}",
            counted(self.runs, "case"),
            Unit::Seconds.format(self.wall_seconds),
            counted(self.violations.len() - known, "new violation"),
            self.unconfirmed.len(),
            counted(self.invalid.len(), "invalid run"),
        )
    }
}

impl Display for HuntState {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let unconfirmed = self
            .unconfirmed
            .iter()
            .map(|violation| (violation, "seen once, and not again".to_owned()));
        let standing = |violation: &Violation| {
            violation.known.as_ref().map_or("new".to_owned(), |name| format!("known: {name}"))
        };
        let mut confirmed: Vec<_> =
            self.violations.iter().map(|violation| (violation, standing(violation))).collect();
        confirmed.sort_by_key(|(violation, _)| violation.known.is_some());
        for (violation, standing) in confirmed.into_iter().chain(unconfirmed) {
            let path = |path: &Path| shell_word(&path.to_string_lossy());
            writeln!(f, "{} ({standing})\n  {}", violation.kind, violation.message)?;
            writeln!(
                f,
                "  Karpenter {}, {}: {}",
                violation.karpenter,
                counted(violation.cases.len(), "case"),
                listed(&violation.cases, 8)
            )?;
            writeln!(f, "  scenario: {}", path(&violation.scenario))?;
            violation
                .bundle
                .iter()
                .try_for_each(|bundle| writeln!(f, "  to file:  {}", path(bundle)))?;
            writeln!(f)?;
        }
        writeln!(f, "Seed {}, {}.", self.seed, self.progress())
    }
}
