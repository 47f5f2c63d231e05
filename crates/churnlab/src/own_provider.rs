//! `--provider`: an author's own provider, which every variant then runs on.

use std::path::PathBuf;

use churnlab_scenario::{Author, Disk, Profile, Scenario};
use churnlab_toolchain::ProviderFolder;

use crate::sources::Selection;
use crate::status::refuse;

#[derive(clap::Args)]
pub(crate) struct ProviderFlag {
    /// Use your own provider: a folder with a Go main package and its CRDs
    #[arg(long = "provider", id = "provider", value_name = "DIR")]
    pub(crate) folder: Option<PathBuf>,
}

pub(crate) struct OwnProvider {
    pub(crate) folder: ProviderFolder,
    pub(crate) author: &'static Author,
}

impl ProviderFlag {
    fn read(&self) -> anyhow::Result<Option<OwnProvider>> {
        let Some(path) = &self.folder else { return Ok(None) };
        let built_in = path.to_str().and_then(Profile::named).filter(|_| !path.exists());
        if let Some(Profile { name, .. }) = built_in {
            refuse!("--provider takes a folder; a scenario chooses `{name}` with `cloud.provider`");
        }
        let folder = ProviderFolder::read(path)?;
        let author = Author::read(&Disk, &folder.crd_folder()?)?;
        Ok(Some(OwnProvider { folder, author }))
    }

    /// With a provider, no paths means the scenarios in its folder.
    pub(crate) fn load(
        &self,
        selection: &Selection,
        paths: &[PathBuf],
    ) -> anyhow::Result<(Vec<Scenario>, Option<OwnProvider>)> {
        let provider = self.read()?;
        let paths = if paths.is_empty() { self.folder.as_slice() } else { paths };
        Ok((selection.load_for(paths, provider.as_ref().map(|it| it.author))?, provider))
    }
}
