//! Joins the run folders of several shards.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::{fs, io};

use churnlab_results::{Batch, Summary};
use itertools::Itertools;

use crate::{Error, RunFolder};

#[derive(Debug, thiserror::Error)]
pub enum MergeError {
    #[error(transparent)]
    Folder(#[from] Error),
    #[error("{} and {} are not shards of one run: their {what} differ", first.display(), second.display())]
    Unrelated { first: PathBuf, second: PathBuf, what: &'static str },
    #[error("run {run} of {scenario} is in both {} and {}", first.display(), second.display())]
    Duplicate { scenario: String, run: String, first: PathBuf, second: PathBuf },
    #[error("no shard has these runs of {scenario}: {}", runs.join(", "))]
    Gap { scenario: String, runs: Vec<String> },
    #[error("{} exists already; merge into another folder with --out", path.display())]
    Exists { path: PathBuf },
}

/// Writes one run folder per scenario into `results`. Nothing is written unless every scenario is complete.
pub fn merge(folders: &[PathBuf], results: &Path) -> Result<Vec<Summary>, MergeError> {
    let mut scenarios: BTreeMap<String, Vec<RunFolder>> = BTreeMap::new();
    for path in folders {
        let folder = RunFolder::open(path)?;
        scenarios.entry(folder.scenario()).or_default().push(folder);
    }
    let mut plans = Vec::new();
    for (scenario, shards) in &scenarios {
        check(scenario, shards)?;
        let ids = shards.iter().filter_map(|shard| shard.path.file_name());
        let id = format!("{}-merged", ids.max().unwrap_or_default().display());
        // The name comes from a journal, so it must not be able to point elsewhere.
        let path = results.join(Path::new(scenario).file_name().unwrap_or_default()).join(id);
        if path.exists() {
            return Err(MergeError::Exists { path });
        }
        plans.push((path, shards));
    }
    let join = |(path, shards): (PathBuf, &Vec<RunFolder>)| {
        assemble(shards, &path).map_err(|source| Error::Write { path: path.clone(), source })?;
        Ok(crate::publish(&path)?)
    };
    plans.into_iter().map(join).collect()
}

fn check(scenario: &str, shards: &[RunFolder]) -> Result<(), MergeError> {
    let first = &shards[0];
    let hashed = shards.iter().find(|shard| !shard.runs.is_empty()).unwrap_or(first);
    let mut owners = BTreeMap::new();
    for shard in shards {
        let (ours, theirs) = (&hashed.batch, &shard.batch);
        let headers = || hashed.runs.iter().chain(&shard.runs).map(|(_, run)| &run.header);
        let mismatches = [
            ("planned runs", ours.planned != theirs.planned),
            ("shard counts", ours.shard.map(|s| s.count) != theirs.shard.map(|s| s.count)),
            ("--expect modes", ours.expect != theirs.expect),
            ("gates", ours.gate != theirs.gate),
            ("--karpenter values", ours.karpenter != theirs.karpenter),
            (
                "variables",
                headers().map(|header| (&header.variant, &header.vars)).unique().count()
                    > headers().map(|header| &header.variant).unique().count(),
            ),
            ("scenarios", !headers().map(|header| &header.scenario.hash).all_equal()),
        ];
        if let Some((what, _)) = mismatches.into_iter().find(|(_, differs)| *differs) {
            let (first, second) = (hashed.path.clone(), shard.path.clone());
            return Err(MergeError::Unrelated { first, second, what });
        }
        for (run, _) in &shard.runs {
            if let Some(first) = owners.insert(run, shard.path.clone()) {
                let (scenario, run, second) =
                    (scenario.to_owned(), run.clone(), shard.path.clone());
                return Err(MergeError::Duplicate { scenario, run, first, second });
            }
        }
    }
    let gaps = first.batch.planned.iter().filter(|run| !owners.contains_key(run));
    match gaps.cloned().collect::<Vec<_>>() {
        runs if runs.is_empty() => Ok(()),
        runs => Err(MergeError::Gap { scenario: scenario.to_owned(), runs }),
    }
}

/// Builds the folder under another name, so that a merge that fails leaves nothing that looks like a result.
fn assemble(shards: &[RunFolder], path: &Path) -> io::Result<()> {
    let parent = path.parent().unwrap_or(Path::new("."));
    fs::create_dir_all(parent)?;
    let draft = tempfile::tempdir_in(parent)?;
    let merged = draft.path().join("run");
    fs::create_dir(&merged)?;
    for shard in shards {
        for (run, _) in &shard.runs {
            copy_tree(&shard.path.join(run), &merged.join(run))?;
        }
        let scenario = shard.path.join(RunFolder::SCENARIO_FILE);
        if scenario.is_file() {
            fs::copy(scenario, merged.join(RunFolder::SCENARIO_FILE))?;
        }
    }
    let whole = Batch { shard: None, assigned: Vec::new(), ..shards[0].batch.clone() };
    whole.write(&merged).map_err(io::Error::other)?;
    fs::rename(merged, path)
}

/// Links are not followed: a shard may come from another machine.
fn copy_tree(from: &Path, to: &Path) -> io::Result<()> {
    fs::create_dir_all(to)?;
    for entry in fs::read_dir(from)? {
        let entry = entry?;
        let (kind, target) = (entry.file_type()?, to.join(entry.file_name()));
        if kind.is_dir() {
            copy_tree(&entry.path(), &target)?;
        } else if kind.is_file() {
            fs::copy(entry.path(), target)?;
        }
    }
    Ok(())
}
