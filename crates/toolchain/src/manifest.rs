//! The record of what a cache entry holds, by which damage is noticed.

use std::collections::BTreeMap;
use std::fs::{self, File, Permissions};
use std::io::{self, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::error::{Error, IoContext};

pub(crate) const FILE_NAME: &str = "entry.json";

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Manifest {
    pub tool: String,
    pub version: String,
    files: BTreeMap<PathBuf, FileRecord>,
}

#[derive(Debug, Serialize, Deserialize)]
struct FileRecord {
    bytes: u64,
    executable: bool,
    sha256: String,
}

/// The modification time of every checked file. A write replaces it, so only then need the file be read.
fn sealed_time() -> SystemTime {
    SystemTime::UNIX_EPOCH + Duration::from_secs(1_000_000_000)
}

impl Manifest {
    /// Records every file in `folder`, and flushes them so that a power cut cannot leave them hollow.
    pub(crate) fn seal(folder: &Path, tool: &str, version: &str) -> Result<(), Error> {
        let mut files = BTreeMap::new();
        for name in files_under(folder, &|_| true)? {
            let path = folder.join(&name);
            files.insert(name, FileRecord::seal(&path).cannot("write", &path)?);
        }
        let manifest = Self { tool: tool.to_owned(), version: version.to_owned(), files };
        let path = folder.join(FILE_NAME);
        let write = || {
            let mut file = File::create(&path)?;
            file.write_all(&serde_json::to_vec_pretty(&manifest)?)?;
            file.sync_all()
        };
        write().cannot("write", &path)
    }

    pub(crate) fn read(folder: &Path) -> io::Result<Self> {
        Ok(serde_json::from_slice(&fs::read(folder.join(FILE_NAME))?)?)
    }

    /// Says what is wrong with the entry in `folder`, if anything is.
    pub(crate) fn damage(folder: &Path) -> Option<String> {
        match Self::read(folder) {
            Err(error) => Some(format!("{FILE_NAME}: {error}")),
            Ok(manifest) => manifest.files.iter().find_map(|(name, record)| {
                let error = record.verify(&folder.join(name)).err()?;
                Some(format!("{}: {error}", name.display()))
            }),
        }
    }
}

impl FileRecord {
    fn seal(path: &Path) -> io::Result<Self> {
        let file = File::open(path)?;
        let metadata = file.metadata()?;
        let executable = is_executable(&metadata);
        file.set_permissions(Permissions::from_mode(if executable { 0o755 } else { 0o644 }))?;
        file.set_modified(sealed_time())?;
        file.sync_all()?;
        Ok(Self { bytes: metadata.len(), executable, sha256: sha256(&file)? })
    }

    fn verify(&self, path: &Path) -> io::Result<()> {
        let file = File::open(path)?;
        let metadata = file.metadata()?;
        if metadata.len() != self.bytes {
            return Err(io::Error::other(format!(
                "{} bytes instead of {}",
                metadata.len(),
                self.bytes
            )));
        }
        if self.executable && !is_executable(&metadata) {
            return Err(io::Error::other("not executable"));
        }
        if metadata.modified()? != sealed_time() {
            if sha256(&file)? != self.sha256 {
                return Err(io::Error::other("its content changed"));
            }
            // Only copied. A read-only cache refuses this, and is merely slower to check.
            let _ = file.set_modified(sealed_time());
        }
        Ok(())
    }
}

pub(crate) fn is_executable(metadata: &fs::Metadata) -> bool {
    metadata.permissions().mode() & 0o111 != 0
}

fn sha256(mut file: &File) -> io::Result<String> {
    let mut hasher = Sha256::new();
    io::copy(&mut file, &mut hasher)?;
    Ok(format!("{:x}", hasher.finalize()))
}

/// The sorted paths, relative to `root`, of the files that `wanted` accepts along with all their folders.
pub(crate) fn files_under(
    root: &Path,
    wanted: &dyn Fn(&Path) -> bool,
) -> Result<Vec<PathBuf>, Error> {
    let mut files = Vec::new();
    let mut folders = vec![PathBuf::new()];
    while let Some(relative) = folders.pop() {
        let folder = root.join(&relative);
        for child in fs::read_dir(&folder).cannot("read", &folder)? {
            let child = child.cannot("read", &folder)?;
            let name = relative.join(child.file_name());
            if !wanted(&name) {
                continue;
            }
            if child.file_type().cannot("read", &child.path())?.is_dir() {
                folders.push(name);
            } else if child.path().is_file() {
                files.push(name);
            }
        }
    }
    files.sort();
    Ok(files)
}
