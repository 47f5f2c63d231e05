//! Listing and pruning the cache.

use std::fs::{self, File, TryLockError};
use std::io;
use std::path::{Path, PathBuf};

use semver::Version;
use serde::Serialize;

use crate::cache::Cache;
use crate::error::{Error, IoContext};
use crate::job::remove;
use crate::manifest::{self, Manifest, files_under};
use crate::{Codebase, karpenter, kubernetes, stock};

#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct CacheEntry {
    pub tool: String,
    pub version: String,
    pub state: EntryState,
    pub bytes: u64,
    pub path: PathBuf,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, strum::IntoStaticStr)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum EntryState {
    Ready,
    /// Built from one state of a local checkout.
    Checkout,
    /// Built by another version of churnlab, in a way that this one does not use.
    Stale,
    Damaged,
}

impl EntryState {
    pub fn name(self) -> &'static str {
        self.into()
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Prune {
    /// Every entry that is not [`EntryState::Ready`].
    Unneeded,
    All,
}

#[derive(Debug, Default)]
pub struct Pruned {
    pub removed: Vec<CacheEntry>,
    /// Left in place, because a running lab needs them.
    pub in_use: Vec<CacheEntry>,
}

pub(crate) fn list(cache: &Cache) -> Result<Vec<CacheEntry>, Error> {
    let mut entries = list_in(cache, &cache.entries())?;
    if let Some(bundled) = cache.bundled.as_ref().filter(|it| **it != cache.entries()) {
        entries.extend(list_in(cache, bundled)?);
    }
    Ok(entries)
}

fn list_in(cache: &Cache, folder: &Path) -> Result<Vec<CacheEntry>, Error> {
    let mut entries: Vec<_> =
        made_by_lab(cache, folder)?.iter().map(|name| describe(folder, name)).collect();
    entries.sort_by_key(|entry| (entry.tool.clone(), release(&entry.version), entry.path.clone()));
    Ok(entries)
}

pub(crate) fn prune(cache: &Cache, what: Prune) -> Result<Pruned, Error> {
    let try_lock = |name: &str| cache.try_lock(name).cannot("write to", cache.root());
    let mut pruned = Pruned::default();
    for entry in list_in(cache, &cache.entries())?
        .into_iter()
        .filter(|entry| what == Prune::All || entry.state != EntryState::Ready)
    {
        let name = entry.path.file_name().unwrap_or_default().to_string_lossy();
        let building = try_lock(&name)?;
        let claim = File::open(entry.path.join(manifest::FILE_NAME));
        let running = claim
            .as_ref()
            .is_ok_and(|file| matches!(file.try_lock(), Err(TryLockError::WouldBlock)));
        if building.is_none() || running {
            pruned.in_use.push(entry);
        } else {
            remove(&entry.path)?;
            remove(&cache.log(&name))?;
            pruned.removed.push(entry);
        }
    }
    for name in made_by_lab(cache, &cache.scratch())? {
        if let Some(_abandoned) = try_lock(&name)? {
            remove(&cache.scratch().join(name))?;
        }
    }
    Ok(pruned)
}

/// The names in `folder` that are the lab's. CHURNLAB_CACHE may be a folder that holds other things.
fn made_by_lab(cache: &Cache, folder: &Path) -> Result<Vec<String>, Error> {
    let children = match fs::read_dir(folder) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(Vec::new()),
        result => result.cannot("read", folder)?,
    };
    let names = children.flatten().filter_map(|child| child.file_name().into_string().ok());
    Ok(names
        .filter(|name| cache.log(name).exists() || Manifest::read(&folder.join(name)).is_ok())
        .collect())
}

fn describe(folder: &Path, name: &str) -> CacheEntry {
    let path = folder.join(name);
    let (tool, version) = match Manifest::read(&path) {
        Ok(manifest) => (manifest.tool, manifest.version),
        Err(_) => (name.to_owned(), String::new()),
    };
    let state = match release(&version) {
        _ if Manifest::damage(&path).is_some() => EntryState::Damaged,
        None => EntryState::Checkout,
        Some(release) if is_current(name, &release) => EntryState::Ready,
        Some(_) => EntryState::Stale,
    };
    let files = files_under(&path, &|_| true).unwrap_or_default();
    let bytes = files
        .iter()
        .filter_map(|file| path.join(file).metadata().ok())
        .map(|metadata| metadata.len())
        .sum();
    CacheEntry { tool, version, state, bytes, path }
}

fn release(version: &str) -> Option<Version> {
    Version::parse(version.strip_prefix('v')?).ok()
}

fn is_current(folder_name: &str, release: &Version) -> bool {
    let stock = stock::ALL.iter().map(stock::StockProgram::key);
    let karpenters = [Codebase::Core, Codebase::Aws].map(|it| karpenter::release_key(it, release));
    let mut keys = stock.chain(kubernetes::keys(release)).chain(karpenters);
    keys.any(|key| key.folder_name() == folder_name)
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;
    use crate::cache::Key;
    use crate::job::write;

    fn open(root: &Path) -> Cache {
        Cache::new(root, Box::new(drop)).unwrap()
    }

    fn add(cache: &Cache, key: &Key) -> PathBuf {
        cache
            .ensure(key, Duration::ZERO, |job| write(&job.output().join("program"), "code"))
            .unwrap()
    }

    fn states(entries: &[CacheEntry]) -> Vec<String> {
        entries.iter().map(|entry| format!("{} {}", entry.tool, entry.state.name())).collect()
    }

    #[test]
    fn pruning_keeps_what_this_version_uses_and_what_is_not_the_labs() {
        let root = tempfile::tempdir().unwrap();
        let earlier = open(root.path());
        add(&earlier, &stock::ETCD.key());
        add(&earlier, &Key { recipe: "older".into(), ..stock::KIND.key() });
        add(
            &earlier,
            &Key { tool: "karpenter", version: "branch@0123".into(), recipe: String::new() },
        );
        write(&add(&earlier, &stock::KWOK.key()).join("program"), "cut").unwrap();
        let abandoned = earlier.scratch().join(stock::ETCD.key().folder_name());
        let foreign = [earlier.entries().join("hammer/notes"), earlier.scratch().join("notes")];
        for file in foreign.iter().chain([&abandoned.join("work/half")]) {
            write(file, "").unwrap();
        }
        drop(earlier);

        let cache = open(root.path());
        let pruned = prune(&cache, Prune::Unneeded).unwrap();
        assert_eq!(states(&pruned.removed), ["karpenter checkout", "kind stale", "kwok damaged"]);
        assert_eq!(states(&list(&cache).unwrap()), ["etcd ready"]);
        assert!(!abandoned.exists());

        assert_eq!(states(&prune(&cache, Prune::All).unwrap().removed), ["etcd ready"]);
        assert!(foreign.iter().all(|file| file.exists()));
    }

    #[test]
    fn pruning_spares_what_another_lab_is_using_or_building() {
        let root = tempfile::tempdir().unwrap();
        let (running, pruning) = (open(root.path()), open(root.path()));
        add(&running, &stock::ETCD.key());
        running
            .ensure(&stock::KWOK.key(), Duration::ZERO, |job| {
                assert_eq!(states(&prune(&pruning, Prune::All)?.in_use), ["etcd ready"]);
                assert!(job.work().exists());
                Ok(())
            })
            .unwrap();

        drop(running);
        assert_eq!(
            states(&prune(&pruning, Prune::All).unwrap().removed),
            ["etcd ready", "kwok ready"]
        );
    }
}
