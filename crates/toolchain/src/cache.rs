//! The cache folder. An entry is built in `tmp/` under a lock in `locks/`, then renamed into `tools/`.

use std::collections::HashMap;
use std::ffi::OsString;
use std::fs::{self, File, TryLockError};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use sha2::{Digest, Sha256};

use crate::cancellation::Cancellation;
use crate::error::{Error, IoContext};
use crate::job::{self, Job, remove};
use crate::manifest::{self, Manifest};
use crate::progress::Progress;

/// The folder of finished entries, in a cache and in an archive.
pub const TOOLS_FOLDER: &str = "tools";

pub(crate) fn default_root(variable: impl Fn(&str) -> Option<OsString>) -> Option<PathBuf> {
    let folder = |name| variable(name).filter(|value| !value.is_empty()).map(PathBuf::from);
    folder("CHURNLAB_CACHE").or_else(|| {
        let xdg = folder("XDG_CACHE_HOME").filter(|path| path.is_absolute());
        Some(xdg.or_else(|| Some(folder("HOME")?.join(".cache")))?.join("churnlab"))
    })
}

/// Twelve hex digits that change whenever one of `parts` does.
pub(crate) fn fingerprint(parts: impl IntoIterator<Item = impl AsRef<[u8]>>) -> String {
    let mut hasher = Sha256::new();
    for part in parts {
        hasher.update((part.as_ref().len() as u64).to_le_bytes());
        hasher.update(part);
    }
    format!("{:x}", hasher.finalize())[..12].to_owned()
}

/// The identity of an entry.
#[derive(Debug, Clone)]
pub(crate) struct Key {
    pub tool: &'static str,
    pub version: String,
    /// A fingerprint of everything else that decides the entry's content.
    pub recipe: String,
}

impl Key {
    pub(crate) fn folder_name(&self) -> String {
        let recipe = fingerprint([&self.recipe, std::env::consts::OS, std::env::consts::ARCH]);
        format!("{}-{}-{recipe}", self.tool, self.version)
    }

    pub(crate) fn label(&self) -> String {
        format!("{} {}", self.tool, self.version)
    }
}

/// A file lock, which ends with this value or the process.
pub(crate) struct Lock(File);

impl Drop for Lock {
    fn drop(&mut self) {
        // Closing is not enough while a child that another thread is starting shares the descriptor.
        let _ = self.0.unlock();
    }
}

pub(crate) struct Cache {
    root: PathBuf,
    /// The entries that came in an archive with the binary. They are only read.
    pub(crate) bundled: Option<PathBuf>,
    progress: Arc<dyn Fn(Progress) + Send + Sync>,
    cancelled: Cancellation,
    /// Shared locks on the manifests of the entries handed out, which keep pruning away.
    in_use: Arc<Mutex<HashMap<PathBuf, Lock>>>,
}

impl Cache {
    pub(crate) fn new(
        root: &Path,
        progress: Box<dyn Fn(Progress) + Send + Sync>,
    ) -> Result<Self, Error> {
        Ok(Self {
            root: std::path::absolute(root).cannot("find", root)?,
            bundled: None,
            progress: progress.into(),
            cancelled: Cancellation::default(),
            in_use: Arc::default(),
        })
    }

    /// The same cache, for builds that can be cancelled apart from the others.
    pub(crate) fn branch(&self) -> Self {
        Self {
            root: self.root.clone(),
            bundled: self.bundled.clone(),
            progress: self.progress.clone(),
            cancelled: self.cancelled.branch(),
            in_use: self.in_use.clone(),
        }
    }

    pub(crate) fn root(&self) -> &Path {
        &self.root
    }

    pub(crate) fn entries(&self) -> PathBuf {
        self.root.join(TOOLS_FOLDER)
    }

    pub(crate) fn scratch(&self) -> PathBuf {
        self.root.join("tmp")
    }

    pub(crate) fn log(&self, folder_name: &str) -> PathBuf {
        self.root.join("logs").join(format!("{folder_name}.log"))
    }

    pub(crate) fn report(&self, progress: Progress) {
        (self.progress)(progress);
    }

    pub(crate) fn cancel(&self) {
        self.cancelled.set();
    }

    /// The folder of an intact entry. This needs no write access.
    pub(crate) fn find(&self, key: &Key) -> Option<PathBuf> {
        self.places(key).find_map(|folder| self.claim(folder))
    }

    fn places(&self, key: &Key) -> impl Iterator<Item = PathBuf> {
        let name = key.folder_name();
        self.bundled.clone().into_iter().chain([self.entries()]).map(move |it| it.join(&name))
    }

    fn claim(&self, folder: PathBuf) -> Option<PathBuf> {
        let claim = Lock(File::open(folder.join(manifest::FILE_NAME)).ok()?);
        // A file system without locks can still serve a complete cache.
        let _ = claim.0.lock_shared();
        if Manifest::damage(&folder).is_some() {
            return None;
        }
        self.in_use.lock().unwrap_or_else(PoisonError::into_inner).insert(folder.clone(), claim);
        Some(folder)
    }

    /// The folder of the entry, which `build` fills unless it is there and intact.
    pub(crate) fn ensure(
        &self,
        key: &Key,
        estimate: Duration,
        build: impl FnOnce(&Job) -> Result<(), Error>,
    ) -> Result<PathBuf, Error> {
        if let Some(folder) = self.find(key) {
            return Ok(folder);
        }
        let _building = self.wait_for_turn(key)?;
        if let Some(folder) = self.find(key) {
            return Ok(folder);
        }

        let name = key.folder_name();
        let folder = self.entries().join(&name);
        let mut copies = self.places(key).filter(|copy| copy.exists());
        if let Some(reason) = copies.find_map(|copy| Manifest::damage(&copy)) {
            self.report(Progress::Damaged { what: key.label(), reason });
        }
        self.report(Progress::Started { what: key.label(), estimate });
        let started = Instant::now();

        let job =
            Job::start(key.label(), self.scratch().join(&name), self.log(&name), &self.cancelled)?;
        build(&job)?;
        Manifest::seal(&job.output(), key.tool, &key.version)?;
        remove(&folder)?;
        fs::create_dir_all(self.entries()).cannot("create", &self.entries())?;
        fs::rename(job.output(), &folder).cannot("create", &folder)?;

        self.report(Progress::Finished { what: key.label(), took: started.elapsed() });
        self.find(key).ok_or_else(|| job.failed("the result changed as soon as it was stored"))
    }

    /// The right to build or remove an entry, unless another holds it.
    pub(crate) fn try_lock(&self, folder_name: &str) -> io::Result<Option<Lock>> {
        let locks = self.root.join("locks");
        fs::create_dir_all(&locks)?;
        let file = File::create(locks.join(folder_name))?;
        match file.try_lock() {
            Ok(()) => Ok(Some(Lock(file))),
            Err(TryLockError::WouldBlock) => Ok(None),
            Err(TryLockError::Error(error)) => Err(error),
        }
    }

    fn wait_for_turn(&self, key: &Key) -> Result<Lock, Error> {
        let mut announced = false;
        while !self.cancelled.is_set() {
            match self.try_lock(&key.folder_name()) {
                Ok(Some(lock)) => return Ok(lock),
                Ok(None) if announced => std::thread::sleep(job::POLL_INTERVAL),
                Ok(None) => {
                    self.report(Progress::Waiting { what: key.label() });
                    announced = true;
                }
                Err(source) => {
                    return Err(Error::CacheNotWritable {
                        what: key.label(),
                        root: self.root.clone(),
                        source,
                    });
                }
            }
        }
        Err(Error::Cancelled)
    }
}

#[cfg(test)]
mod tests;
