//! Copies, not mounts: the container sees only what the scenarios read, and the engine may be on another machine.

use std::fs::{self, Permissions};
use std::io;
use std::os::unix::fs::PermissionsExt;
use std::path::{Component, Path, PathBuf};

use futures::TryStreamExt;
use tempfile::TempDir;
use testcontainers::bollard::query_parameters::DownloadFromContainerOptionsBuilder;
use tokio_util::io::StreamReader;

use crate::{Docker, Error};

/// The container's user owns nothing, so what it gets is open to all.
const FOLDER_MODE: u32 = 0o777;
const FILE_MODE: u32 = 0o666;

/// A private folder that stands for the container's root.
pub(crate) struct Stage(TempDir);

impl Stage {
    pub(crate) fn new() -> io::Result<Self> {
        tempfile::Builder::new().permissions(Permissions::from_mode(0o700)).tempdir().map(Self)
    }

    /// Makes every folder that the absolute `path` passes through, and returns where it leads in the stage.
    pub(crate) fn add_folder(&self, path: &Path) -> io::Result<PathBuf> {
        let mut folder = self.0.path().to_owned();
        for component in path.components() {
            match component {
                Component::Normal(name) => {
                    folder.push(name);
                    fs::create_dir_all(&folder)?;
                    fs::set_permissions(&folder, Permissions::from_mode(FOLDER_MODE))?;
                }
                Component::ParentDir if folder != self.0.path() => _ = folder.pop(),
                Component::Prefix(_)
                | Component::RootDir
                | Component::CurDir
                | Component::ParentDir => {}
            }
        }
        Ok(folder)
    }

    pub(crate) fn add_file(&self, path: &Path) -> io::Result<()> {
        let (folder, name) =
            path.parent().zip(path.file_name()).ok_or(io::ErrorKind::InvalidFilename)?;
        let copy = self.add_folder(folder)?.join(name);
        fs::write(&copy, fs::read(path)?)?;
        fs::set_permissions(copy, Permissions::from_mode(FILE_MODE))
    }

    /// The top entries, each with its path in the container.
    pub(crate) fn entries(&self) -> io::Result<Vec<(String, PathBuf)>> {
        let entries = fs::read_dir(self.0.path())?;
        entries
            .map(|entry| {
                entry.map(|entry| (format!("/{}", entry.file_name().display()), entry.path()))
            })
            .collect()
    }
}

/// Adds what the container wrote in `folder` to the same folder outside.
pub(crate) async fn fetch(
    docker: &Docker,
    container: &str,
    folder: &Path,
    is_result: fn(&Path) -> bool,
) -> Result<(), Error> {
    let options =
        DownloadFromContainerOptionsBuilder::new().path(&format!("{}/.", folder.display())).build();
    let tar = docker.0.download_from_container(container, Some(options)).map_err(io::Error::other);
    let unpack = async {
        let mut archive = tokio_tar::ArchiveBuilder::new(StreamReader::new(Box::pin(tar)))
            .set_allow_external_symlinks(false)
            .build();
        let mut entries = archive.entries()?;
        while let Some(mut entry) = entries.try_next().await? {
            // Folders are made as needed, so those that exist keep their modes.
            if entry.header().entry_type().is_file() && is_result(&entry.path()?) {
                entry.unpack_in(folder).await?;
            }
        }
        Ok(())
    };
    unpack.await.map_err(|source| Error::Results { path: folder.to_owned(), source })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_private_file_is_readable_inside_by_the_path_that_named_it() {
        let outside = tempfile::tempdir().unwrap();
        fs::create_dir(outside.path().join("scenarios")).unwrap();
        fs::write(outside.path().join("neighbour.yaml"), "not asked for").unwrap();
        let path = outside.path().join("scenarios/../pod.yaml");
        fs::write(&path, "kind: Pod").unwrap();
        fs::set_permissions(&path, Permissions::from_mode(0o600)).unwrap();

        let stage = Stage::new().unwrap();
        stage.add_file(&path).unwrap();

        let inside = stage.0.path().join(path.strip_prefix("/").unwrap());
        assert_eq!(fs::read_to_string(&inside).unwrap(), "kind: Pod");
        assert_eq!(inside.metadata().unwrap().permissions().mode() & 0o777, FILE_MODE);
        assert!(!inside.with_file_name("neighbour.yaml").exists());
    }

    #[test]
    fn no_path_leads_out_of_the_stage() {
        let stage = Stage::new().unwrap();
        assert_eq!(stage.add_folder(Path::new("/../../a")).unwrap(), stage.0.path().join("a"));
    }
}
