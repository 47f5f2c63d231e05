//! A note on disk for each thing that the lab makes in a container engine, where it could outlive a crash.
//!
//! The note is locked while its lab lives. `churnlab clean` removes what unlocked notes name, and nothing else.

use std::fs::{self, File};
use std::path::{Path, PathBuf};

use crate::{Engine, Error};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Leased {
    KindCluster(Engine),
    Container,
}

const EXTENSIONS: [(Leased, &str); 3] = [
    (Leased::KindCluster(Engine::Docker), "kind-docker"),
    (Leased::KindCluster(Engine::Podman), "kind-podman"),
    (Leased::Container, "container"),
];

const PREFIX: &str = "churnlab-";

#[derive(Debug)]
pub struct Lease {
    /// Of the cluster or container.
    pub name: String,
    pub what: Leased,
    path: PathBuf,
    _lock: File,
}

impl Lease {
    /// Reserves a new name. `cache` is the toolchain's folder which, unlike a temporary one, survives a reboot.
    pub fn take(cache: &Path, what: Leased) -> Result<Self, Error> {
        let folder = cache.join("leases");
        let name = format!("{PREFIX}{:016x}", rand::random::<u64>());
        let (_, extension) =
            EXTENSIONS.iter().find(|(leased, _)| *leased == what).expect("all are listed");
        let path = folder.join(&name).with_extension(extension);
        let create = || {
            fs::create_dir_all(&folder)?;
            // It gets its name only once it is locked.
            let note = tempfile::NamedTempFile::new_in(&folder)?;
            note.as_file().lock()?;
            Ok(note.persist_noclobber(&path)?)
        };
        let lock = create().map_err(|source| Error::Write { path: path.clone(), source })?;
        Ok(Self { name, what, path, _lock: lock })
    }

    /// Takes over the leases whose lab has ended.
    pub fn abandoned(cache: &Path) -> Vec<Self> {
        let notes = fs::read_dir(cache.join("leases")).into_iter().flatten().flatten();
        notes.filter_map(|note| Self::take_over(note.path())).collect()
    }

    fn take_over(path: PathBuf) -> Option<Self> {
        let name = path.file_stem()?.to_str().filter(|name| name.starts_with(PREFIX))?.to_owned();
        let extension = path.extension()?;
        let (what, _) = EXTENSIONS.into_iter().find(|(_, known)| extension == *known)?;
        let lock = File::open(&path).ok()?;
        lock.try_lock().ok()?;
        Some(Self { name, what, path, _lock: lock })
    }

    /// To be called once the thing is gone. A lease that is merely dropped counts as abandoned.
    pub fn release(&self) {
        let _ = fs::remove_file(&self.path);
    }
}
