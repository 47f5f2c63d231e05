//! Karpenter with its provider, from a release or a local checkout.

mod aws;
mod checkout;
mod codebase;
mod era;
mod linked;
mod options;
mod releases;
mod source;

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use semver::Version;

pub use codebase::{Codebase, LATEST_KARPENTER};
pub use releases::{karpenter_releases, nearest_karpenter_release, nearest_release};
pub use source::KarpenterSource;

use crate::Program;
use crate::cache::{Cache, Key};
use crate::error::{Error, IoContext};
use crate::go::{Go, Module, Target};
use crate::go_mod::Replacement;
use crate::job::{self, Job};
use crate::manifest::files_under;
use checkout::Checkout;
use era::Era;
use options::Options;

const NAME: &str = "karpenter";
const HELP_FILE: &str = "help.txt";
const CRD_FOLDER: &str = "crds";

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Karpenter {
    /// Its version is a release such as `v1.14.1`, or a checkout's folder name and content hash.
    pub program: Program,
    /// The YAML files of its CustomResourceDefinitions, that of its node class among them.
    pub crds: Vec<PathBuf>,
    options: Options,
}

impl Karpenter {
    /// Refuses a feature gate or flag that this build does not know. Karpenter itself ignores an unknown gate.
    pub fn check(
        &self,
        gates: &BTreeMap<String, bool>,
        settings: &BTreeMap<String, String>,
    ) -> Result<(), Error> {
        self.options.check(&self.program.version, gates.keys(), settings.keys())
    }
}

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
    let (folder, version) = match source {
        KarpenterSource::Release(version) => ensure_release(cache, codebase, version)?,
        KarpenterSource::Checkout(path) => ensure_checkout(cache, codebase, path)?,
    };
    let (help, crds) = (folder.join(HELP_FILE), folder.join(CRD_FOLDER));
    Ok(Karpenter {
        program: Program { path: folder.join(NAME), args: Vec::new(), version },
        crds: files_under(&crds, &|_| true)?.iter().map(|name| crds.join(name)).collect(),
        options: Options::parse(&fs::read_to_string(&help).cannot("read", &help)?),
    })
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
        let target = recipe.lay_out(job, &source, &key.version, Vec::new())?;
        collect(job, recipe, &source, &go.build(&source, &key.version, &target)?)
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
        collect(job, recipe, &source, &go.build(&source, "v0.0.0", &target)?)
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
        let variables = vec![format!("{}/pkg/operator.Version={version}", Codebase::Core.module())];
        Ok(Target { name: NAME, package: ".", tag, variables, replacements })
    }
}

/// Stores what a run needs beside the program, so that it needs no source.
fn collect(job: &Job, recipe: Recipe, source: &Path, program: &Path) -> Result<(), Error> {
    for folder in recipe.crd_folders().iter().map(|folder| source.join(folder)) {
        for name in files_under(&folder, &|name| {
            name.extension().is_some_and(|extension| extension == "yaml")
        })? {
            let crd = folder.join(&name);
            job::write(
                &job.output().join(CRD_FOLDER).join(name),
                fs::read(&crd).cannot("read", &crd)?,
            )?;
        }
    }
    // The environment would change the defaults that the help shows.
    let outcome = job.run(&duct::cmd!(program, "--help").full_env::<_, &str, &str>([]))?;
    let help = outcome.stdout + &outcome.stderr;
    if Options::parse(&help).flags.is_empty() {
        return Err(job.failed("its --help lists no flags"));
    }
    job::write(&job.output().join(HELP_FILE), help)
}

#[cfg(test)]
mod tests;
