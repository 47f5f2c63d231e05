//! `--provider`: an author's own provider, on which every variant then runs, or for `import` and `hunt` a built-in one.

use std::path::PathBuf;

use churnlab_documents::Disk;
use churnlab_plan::{CustomProvider, GENERATED_FOR, Profile, Provider, Scenario};
use churnlab_toolchain::ProviderFolder;
use clap::builder::{PossibleValuesParser, TypedValueParser};

use crate::sources::Selection;
use crate::status::refuse;

/// Reads the name of a provider for which the lab can write a scenario.
pub(crate) fn built_in_provider() -> impl TypedValueParser<Value = Provider> {
    let names = GENERATED_FOR.map(|provider| provider.profile().name);
    PossibleValuesParser::new(names)
        .try_map(|name| Provider::named(&name).ok_or("no such provider"))
}

#[derive(clap::Args)]
pub(crate) struct ProviderFlag {
    /// Use your own provider: a folder with a Go main package and its CRDs
    #[arg(long = "provider", id = "provider", value_name = "DIR")]
    pub(crate) folder: Option<PathBuf>,
}

pub(crate) struct OwnProvider {
    pub(crate) folder: ProviderFolder,
    pub(crate) author: &'static CustomProvider,
}

impl ProviderFlag {
    fn read(&self) -> anyhow::Result<Option<OwnProvider>> {
        let Some(path) = &self.folder else { return Ok(None) };
        let built_in = path.to_str().and_then(Profile::named).filter(|_| !path.exists());
        if let Some(Profile { name, .. }) = built_in {
            refuse!("--provider takes a folder; a scenario chooses `{name}` with `cloud.provider`");
        }
        let folder = ProviderFolder::read(path)?;
        let author = CustomProvider::read(&Disk, &folder.crd_folder()?)?;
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
