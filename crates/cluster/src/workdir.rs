//! The private folder that holds a cluster's credentials, sockets and data while it runs.

use std::fs::{self, File, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use tempfile::TempDir;

use crate::Error;

const PREFIX: &str = "churnlab-cluster-";
/// Locked for as long as the lab that made the folder lives.
const OWNER_LOCK: &str = "owner.lock";
/// A Unix socket's path has room for about 100 bytes.
const LONGEST_PARENT: usize = 60;

pub(crate) struct WorkDir {
    dir: TempDir,
    _owner: File,
}

fn parent() -> PathBuf {
    Some(std::env::temp_dir())
        .filter(|dir| dir.is_absolute() && dir.as_os_str().len() <= LONGEST_PARENT)
        .unwrap_or_else(|| "/tmp".into())
}

/// The folders of clusters whose lab has ended.
pub fn abandoned_folders() -> Vec<PathBuf> {
    let is_abandoned = |entry: &fs::DirEntry| {
        entry.file_name().to_string_lossy().starts_with(PREFIX)
            && entry.file_type().is_ok_and(|kind| kind.is_dir())
            // A folder with nothing but the lock may be one that is about to be locked.
            && fs::read_dir(entry.path()).is_ok_and(|files| files.count() > 1)
            && File::open(entry.path().join(OWNER_LOCK)).is_ok_and(|lock| lock.try_lock().is_ok())
    };
    let entries = fs::read_dir(parent()).into_iter().flatten().flatten();
    entries.filter(is_abandoned).map(|entry| entry.path()).collect()
}

impl WorkDir {
    pub(crate) fn create() -> Result<Self, Error> {
        let parent = parent();
        let make = || {
            let dir = tempfile::Builder::new()
                .prefix(PREFIX)
                .permissions(Permissions::from_mode(0o700))
                .tempdir_in(&parent)?;
            let owner = File::create(dir.path().join(OWNER_LOCK))?;
            owner.lock()?;
            Ok(Self { dir, _owner: owner })
        };
        make().map_err(|source| Error::Write { path: parent.clone(), source })
    }

    pub(crate) fn path(&self) -> &Path {
        self.dir.path()
    }

    pub(crate) fn kubeconfig(&self) -> PathBuf {
        self.path().join("kubeconfig")
    }

    pub(crate) fn write(&self, name: &str, content: &str) -> Result<(), Error> {
        let path = self.path().join(name);
        fs::write(&path, content).map_err(|source| Error::Write { path, source })
    }
}
