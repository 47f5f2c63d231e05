//! The data of a cluster that has stopped, from which any number of others can start.

use std::path::{Path, PathBuf};
use std::{fs, io};

use crate::credentials::IDENTITY;
use crate::workdir::WorkDir;
use crate::{Cluster, Error, kwok, processes};

/// etcd's data holds every object, so it stays in a private folder and goes when this is dropped.
pub struct SavedData {
    dir: WorkDir,
}

impl SavedData {
    /// Makes the folder, which is empty until [`Cluster::save`].
    pub fn create() -> Result<Self, Error> {
        Ok(Self { dir: WorkDir::create()? })
    }

    /// Gives a place for the journal and the logs of the cluster that is saved.
    pub fn run_folder(&self) -> PathBuf {
        self.dir.path().join("run")
    }

    pub(crate) fn copy_into(&self, dir: &WorkDir) -> Result<(), Error> {
        saved_files().try_for_each(|name| {
            let path = dir.path().join(name);
            copy(&self.dir.path().join(name), &path).map_err(|source| Error::Write { path, source })
        })
    }
}

fn saved_files() -> impl Iterator<Item = &'static str> {
    IDENTITY.into_iter().chain([processes::ETCD_DATA])
}

/// Leaves out the 64 MB of zeros that etcd keeps ready for its next log.
fn copy(from: &Path, to: &Path) -> io::Result<()> {
    if from.is_dir() {
        fs::create_dir(to)?;
        for entry in fs::read_dir(from)? {
            let entry = entry?;
            copy(&entry.path(), &to.join(entry.file_name()))?;
        }
    } else if from.extension().is_none_or(|extension| extension != "tmp") {
        fs::copy(from, to)?;
    }
    Ok(())
}

impl Cluster {
    /// Leaves only the API server and etcd running, so that no object changes unless the lab changes it.
    pub fn stop_controllers(&self) {
        self.kill_karpenter();
        for name in [processes::CONTROLLER_MANAGER, processes::SCHEDULER, kwok::NAME] {
            self.fleet.kill(name);
        }
    }

    /// Ends the cluster. etcd hands each write to the kernel before it answers, so killing it loses none.
    pub fn save(&self, into: &SavedData) -> Result<(), Error> {
        self.fleet.kill(processes::API_SERVER);
        self.fleet.kill(processes::ETCD);
        saved_files().try_for_each(|name| {
            let path = into.dir.path().join(name);
            fs::rename(self.dir.path().join(name), &path)
                .map_err(|source| Error::Write { path, source })
        })
    }
}
