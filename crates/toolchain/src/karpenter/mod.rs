//! Karpenter with its provider, from a release or a local checkout.

pub(crate) mod author;
mod aws;
mod checkout;
mod codebase;
mod embeds;
mod entry;
mod era;
mod linked;
mod options;
mod provider_folder;
mod releases;
mod snapshot;
mod source;

use std::path::{Path, PathBuf};
use std::time::Duration;

use semver::Version;

pub use codebase::Codebase;
pub use entry::Karpenter;
pub use provider_folder::ProviderFolder;
pub use releases::nearest_release;
pub use source::KarpenterSource;

use crate::cache::{Cache, Key};
use crate::error::Error;
use crate::go::{Go, Module, Target};
use crate::go_mod::Replacement;
use crate::job::{self, Job};
use aws::OtherCore;
use checkout::Checkout;
use entry::{HELP_FILE, NAME};
use era::Era;
use options::Options;

/// How the program is made of a codebase.
#[derive(Clone, Copy)]
enum Recipe {
    Linked(Era),
    Aws,
}

pub(crate) fn get(
    cache: &Cache,
    codebase: Codebase,
    source: &KarpenterSource,
) -> Result<Karpenter, Error> {
    let (built, other_core) = match source {
        KarpenterSource::Release(version) => {
            (ensure_release(cache, codebase, version), OtherCore::of(codebase, version))
        }
        KarpenterSource::Checkout(path) => (ensure_checkout(cache, codebase, path), None),
    };
    let (folder, version) = built.map_err(Error::of_karpenter)?;
    let mut karpenter = entry::open(&folder, version)?;
    karpenter.caveat = other_core.map(OtherCore::caveat);
    Ok(karpenter)
}

pub(crate) fn release_key(codebase: Codebase, version: &Version) -> Key {
    key(codebase, format!("v{version}"))
}

fn key(codebase: Codebase, version: String) -> Key {
    let recipe = match codebase {
        Codebase::Core => linked::fingerprint(),
        Codebase::Aws => aws::fingerprint(),
    };
    Key { tool: codebase.tool(), version, recipe }
}

fn ensure_release(
    cache: &Cache,
    codebase: Codebase,
    version: &Version,
) -> Result<(PathBuf, String), Error> {
    let recipe = Recipe::of(codebase, || Era::of_release(version))?;
    let key = release_key(codebase, version);
    let folder = cache.ensure(&key, recipe.estimate(), |job| {
        let go = Go::find(job)?;
        let sum = releases::checksum(codebase, version);
        let module = Module { path: codebase.module(), version: &key.version, sum };
        let source =
            go.download(module).map_err(|error| releases::explain(codebase, version, error))?;
        let other_core = OtherCore::of(codebase, version).map(OtherCore::replacement);
        let target = recipe.lay_out(job, &source, &key.version, Vec::from_iter(other_core))?;
        go.build(&source, &key.version, &target)?;
        collect(job, recipe, &source)
    })?;
    Ok((folder, key.version))
}

fn ensure_checkout(
    cache: &Cache,
    codebase: Codebase,
    path: &Path,
) -> Result<(PathBuf, String), Error> {
    let checkout = Checkout::read(codebase, path)?;
    let recipe = Recipe::of(codebase, || checkout.era())?;
    let key = key(codebase, checkout.version());
    let folder = cache.ensure(&key, recipe.estimate(), |job| {
        let go = Go::find(job)?;
        let (source, replacements) = checkout.copy_into(&job.work())?;
        let target = recipe.lay_out(job, &source, &key.version, replacements)?;
        go.build(&source, "v0.0.0", &target)?;
        collect(job, recipe, &source)
    })?;
    Ok((folder, key.version))
}

impl Recipe {
    fn of(codebase: Codebase, era: impl FnOnce() -> Result<Era, Error>) -> Result<Self, Error> {
        match codebase {
            Codebase::Core => era().map(Self::Linked),
            Codebase::Aws => Ok(Self::Aws),
        }
    }

    fn estimate(self) -> Duration {
        match self {
            Self::Linked(_) => Duration::from_mins(3),
            Self::Aws => Duration::from_mins(4),
        }
    }

    fn crd_folders(self) -> &'static [&'static str] {
        match self {
            Self::Linked(_) => &["pkg/apis/crds", "kwok/apis/crds"],
            Self::Aws => &["pkg/apis/crds"],
        }
    }

    /// Writes the main package, and says how to build it.
    fn lay_out(
        self,
        job: &Job,
        source: &Path,
        version: &str,
        replacements: Vec<Replacement>,
    ) -> Result<Target<'static>, Error> {
        let tag = match self {
            Self::Linked(era) => linked::write_main(job).map(|()| Some(era.build_tag())),
            Self::Aws => aws::write_main(job, source).map(|()| None),
        }?;
        let variables = vec![entry::version_variable(version)];
        Ok(Target { name: NAME, package: ".", tag, variables, replacements })
    }
}

fn collect(job: &Job, recipe: Recipe, source: &Path) -> Result<(), Error> {
    for folder in recipe.crd_folders() {
        entry::store_crds(job, &source.join(folder))?;
    }
    let outcome = job.run(&entry::help_command(job))?;
    let help = outcome.stdout + &outcome.stderr;
    if Options::parse(&help).flags.is_empty() {
        return Err(job.failed("its --help lists no flags"));
    }
    job::write(&job.output().join(HELP_FILE), help)
}

#[cfg(test)]
mod tests;
