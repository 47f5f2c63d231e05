//! Fetches, builds and caches the programs that churnlab runs.
//!
//! Every call blocks, for minutes when it has to build. Once a program is cached, asking for it
//! reads a few small files and needs neither Go nor the network.

mod cache;
mod cancellation;
mod error;
mod go;
mod go_mod;
mod inventory;
mod job;
mod karpenter;
mod kubernetes;
mod manifest;
mod process_group;
mod progress;
mod stock;
mod tool;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

pub use cache::TOOLS_FOLDER;
pub use error::{Error, KarpenterFlaw};
pub use inventory::{CacheEntry, EntryState, Prune, Pruned};
pub use karpenter::{Codebase, Karpenter, KarpenterSource, ProviderFolder, nearest_release};
pub use kubernetes::{DEFAULT_KUBERNETES, Kubernetes, kubernetes_version};
pub use process_group::ProcessGroup;
pub use progress::Progress;
pub use semver::Version;
pub use tool::Tool;

use cache::Cache;

/// A program in the cache, ready to run.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Program {
    pub path: PathBuf,
    /// Arguments that must come before any other.
    pub args: Vec<String>,
    /// Such as `v1.34.3`.
    pub version: String,
}

/// The cache of programs. It may be shared between threads, and its folder between processes.
///
/// A program that it has handed out is safe from [`Toolchain::prune`] until the toolchain is dropped.
pub struct Toolchain {
    cache: Cache,
}

impl Toolchain {
    /// Opens the user's cache: `CHURNLAB_CACHE`, or else `churnlab` in `XDG_CACHE_HOME` or `~/.cache`.
    ///
    /// The tools that an archive has put beside the running program are used first.
    pub fn open(progress: impl Fn(Progress) + Send + Sync + 'static) -> Result<Self, Error> {
        let program = std::env::current_exe().ok();
        let archive = program.as_deref().and_then(Path::parent);
        let archive = archive.filter(|folder| folder.join(TOOLS_FOLDER).is_dir());
        let root = cache::default_root(|name| std::env::var_os(name));
        let root = root.as_deref().or(archive).ok_or(Error::NoCacheFolder)?;
        let mut toolchain = Self::open_at(root, progress)?;
        toolchain.cache.bundled = archive.map(|folder| folder.join(TOOLS_FOLDER));
        Ok(toolchain)
    }

    /// Opens the cache in `root`. Nothing is written until something has to be built.
    pub fn open_at(
        root: &Path,
        progress: impl Fn(Progress) + Send + Sync + 'static,
    ) -> Result<Self, Error> {
        Ok(Self { cache: Cache::new(root, Box::new(progress))? })
    }

    pub fn root(&self) -> &Path {
        self.cache.root()
    }

    /// Fetches and builds these side by side, and returns one program of each. The error is that of the first to fail,
    /// in the order given.
    pub fn prepare(&self, tools: &[Tool]) -> Result<Vec<Program>, Error> {
        tool::prepare(&self.cache, tools)
    }

    pub fn etcd(&self) -> Result<Program, Error> {
        stock::ETCD.get(&self.cache)
    }

    pub fn kwok(&self) -> Result<Program, Error> {
        stock::KWOK.get(&self.cache)
    }

    pub fn kwokctl(&self) -> Result<Program, Error> {
        stock::KWOKCTL.get(&self.cache)
    }

    pub fn kind(&self) -> Result<Program, Error> {
        stock::KIND.get(&self.cache)
    }

    pub fn kubectl(&self) -> Result<Program, Error> {
        kubernetes::kubectl(&self.cache)
    }

    /// The control plane at a version such as `1.33` or `v1.34.3`, or at [`DEFAULT_KUBERNETES`].
    pub fn kubernetes(&self, version: Option<&str>) -> Result<Kubernetes, Error> {
        kubernetes::control_plane(&self.cache, &kubernetes_version(version)?)
    }

    /// Karpenter's core, linked with the lab's provider, or the AWS provider's own controller.
    pub fn karpenter(
        &self,
        codebase: Codebase,
        source: &KarpenterSource,
    ) -> Result<Karpenter, Error> {
        karpenter::get(&self.cache, codebase, source)
    }

    /// An author's own provider. `crds` are the texts of its CustomResourceDefinitions, by their names.
    pub fn provider(
        &self,
        folder: &ProviderFolder,
        crds: &BTreeMap<String, String>,
    ) -> Result<Karpenter, Error> {
        karpenter::author::get(&self.cache, folder, crds)
    }

    /// Everything in the cache, by tool and version.
    pub fn list(&self) -> Result<Vec<CacheEntry>, Error> {
        inventory::list(&self.cache)
    }

    /// Removes entries, except those that a running lab is using or building.
    pub fn prune(&self, what: Prune) -> Result<Pruned, Error> {
        inventory::prune(&self.cache, what)
    }

    /// Stops the builds in progress, from any thread. They and all later ones return [`Error::Cancelled`].
    pub fn cancel(&self) {
        self.cache.cancel();
    }
}

/// The name and default version of each program that a run needs.
pub fn pinned_versions() -> Vec<(&'static str, String)> {
    vec![
        ("karpenter", format!("v{}", Codebase::Core.latest())),
        ("kubernetes", format!("v{DEFAULT_KUBERNETES}")),
        (stock::ETCD.name, stock::ETCD.module.version.to_owned()),
        (stock::KWOK.name, stock::KWOK.module.version.to_owned()),
    ]
}
