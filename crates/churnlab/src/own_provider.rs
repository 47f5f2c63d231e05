//! `--provider`: an author's own provider, on which every variant then runs, or for `import` and `hunt` a built-in one.

use std::collections::BTreeMap;
use std::path::PathBuf;

use churnlab_documents::Disk;
use churnlab_fields::options::is_karpenter_variable;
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
    /// Start your provider with this environment variable; repeatable
    #[arg(long, value_name = "NAME=VALUE", requires = "provider", value_parser = variable)]
    provider_env: Vec<(String, String)>,
}

/// With these the lab leads the provider to its cluster, its cloud and its clock.
const THE_LABS_OWN: [&str; 11] = [
    "CHURNLAB_",
    "GODEBUG",
    "GOGC",
    "GOMAXPROCS",
    "GOMEMLIMIT",
    "KUBECONFIG",
    "KUBERNETES_SERVICE_",
    "LD_",
    "NO_PROXY",
    "SYSTEM_NAMESPACE",
    "TZ",
];

fn variable(text: &str) -> Result<(String, String), String> {
    let is_name = |name: &str| {
        !name.is_empty() && name.chars().all(|it| it.is_ascii_alphanumeric() || it == '_')
    };
    let Some((name, value)) = text.split_once('=').filter(|(name, _)| is_name(name)) else {
        return Err("write NAME=VALUE, as nothing is taken from your own environment".to_owned());
    };
    let upper = name.to_uppercase();
    let is_it = |own: &&str| upper == *own || own.ends_with('_') && upper.starts_with(own);
    if THE_LABS_OWN.iter().chain(&churnlab_runner::CONFINING_VARIABLES).any(is_it) {
        return Err(format!("{name} is the lab's to set"));
    }
    if is_karpenter_variable(name) {
        return Err(format!(
            "{name} changes what Karpenter decides, so set it under `karpenter` in the scenario"
        ));
    }
    Ok((name.to_owned(), value.to_owned()))
}

pub(crate) struct OwnProvider {
    pub(crate) folder: ProviderFolder,
    pub(crate) author: &'static CustomProvider,
    pub(crate) environment: BTreeMap<String, String>,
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
        let environment = self.provider_env.iter().cloned().collect();
        Ok(Some(OwnProvider { folder, author, environment }))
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
