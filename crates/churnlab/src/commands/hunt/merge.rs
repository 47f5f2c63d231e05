//! Joins the shards of a hunt.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Context;
use churnlab_text::{experiment, listed};
use itertools::Itertools;
use walkdir::WalkDir;

use super::state::{FILE, HuntState, Terms};
use crate::output::Format;
use crate::status::{Status, refuse};

/// The folders of hunts that lie anywhere below these.
pub(crate) fn shards_under(places: &[PathBuf]) -> Vec<PathBuf> {
    let entries = places.iter().flat_map(|place| WalkDir::new(place).sort_by_file_name()).flatten();
    let files = entries.filter(|entry| entry.file_name() == FILE);
    files.filter_map(|file| file.path().parent().map(Path::to_owned)).unique().collect()
}

/// The merged hunt has copies of the violations' folders, so the shards can go.
pub(crate) fn merge(folders: &[PathBuf], out: &Path, format: Format) -> anyhow::Result<Status> {
    let mut shards: Vec<_> = folders.iter().map(|it| HuntState::read(it)).try_collect()?;
    // An earlier merge may lie among them.
    shards.retain(|hunt| hunt.terms.shard.is_some());
    let Some(first) = shards.first() else { refuse!("none of these hunts was run with --shard") };
    let whole = |hunt: &HuntState| {
        (
            hunt.seed,
            Terms { shard: None, ..hunt.terms.clone() },
            hunt.terms.shard.map(|it| it.count),
        )
    };
    let (seed, terms, count) = whole(first);
    if let Some(other) = shards.iter().find(|hunt| whole(hunt) != whole(first)) {
        let [one, other] = [first, other].map(|hunt| hunt.directory.display());
        refuse!(
            "{one} and {other} differ in their seed or flags, so they are no shards of one hunt"
        );
    }
    if let Some(shard) = shards.iter().find(|hunt| hunt.unfinished) {
        refuse!("the hunt in {} has not finished; end it with --resume", shard.directory.display());
    }
    let times = shards.iter().filter_map(|hunt| hunt.terms.shard).counts_by(|shard| shard.index);
    let amiss: Vec<_> =
        (1..=count.unwrap_or(0)).filter(|index| times.get(index) != Some(&1)).collect();
    if !amiss.is_empty() {
        refuse!("these shards are missing, or there twice: {}", listed(amiss, 10));
    }

    let mut merged = HuntState::new(&out.join(experiment::HUNT), terms, seed).lock()?;
    merged.sitting = None;
    for shard in shards {
        let index = shard.terms.shard.map_or(0, |it| it.index);
        let copy = merged.directory.join(format!("shard-{index}"));
        copy_folder(&shard.directory, &copy)
            .with_context(|| format!("cannot copy {}", shard.directory.display()))?;
        let shard = HuntState::read(&copy)?;
        fs::remove_file(copy.join(FILE))?;
        merged.absorb(shard);
    }
    merged.save()?;
    super::print(&merged, format)?;
    Ok(merged.status(Status::LabFailed))
}

impl HuntState {
    fn absorb(&mut self, shard: Self) {
        self.runs += shard.runs;
        self.case_seconds += shard.case_seconds;
        self.wall_seconds = self.wall_seconds.max(shard.wall_seconds);
        self.mark_done(shard.done.into_iter().flatten());
        self.invalid.extend(shard.invalid);
        shard.violations.into_iter().for_each(|violation| self.add(violation));
        self.unconfirmed.extend(shard.unconfirmed);
        self.suspects.extend(shard.suspects);
        let unused = self.unused_fields.take().into_iter().chain(shard.unused_fields);
        self.unused_fields = unused.reduce(|some, others| &some & &others);
    }
}

fn copy_folder(from: &Path, to: &Path) -> anyhow::Result<()> {
    for entry in WalkDir::new(from) {
        let entry = entry?;
        let target = to.join(entry.path().strip_prefix(from)?);
        if entry.file_type().is_dir() {
            fs::create_dir_all(target)?;
        } else if entry.file_type().is_file() {
            fs::copy(entry.path(), target)?;
        }
    }
    Ok(())
}
