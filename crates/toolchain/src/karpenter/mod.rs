//! Karpenter linked with the lab's provider, from a release or a local checkout.

mod checkout;
mod era;
mod options;
mod releases;
mod source;

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use include_dir::{Dir, File, include_dir};
use semver::Version;

pub use releases::{LATEST_KARPENTER, karpenter_releases, nearest_karpenter_release};
pub use source::KarpenterSource;

use crate::Program;
use crate::cache::{Cache, Key};
use crate::error::{Error, IoContext};
use crate::go::{self, Go, Module, Target};
use crate::go_mod::Replacement;
use crate::job::{self, Job};
use crate::manifest::files_under;
use checkout::Checkout;
use era::Era;
use options::Options;

const MODULE: &str = "sigs.k8s.io/karpenter";
const NAME: &str = "karpenter";
const HELP_FILE: &str = "help.txt";
const CRD_FOLDER: &str = "crds";
const CRD_SOURCES: [&str; 2] = ["pkg/apis/crds", "kwok/apis/crds"];
const ESTIMATE: Duration = Duration::from_mins(3);

static PROVIDER: Dir = include_dir!("$CARGO_MANIFEST_DIR/go/provider");

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Karpenter {
    /// Its version is a release such as `v1.14.1`, or a checkout's folder name and content hash.
    pub program: Program,
    /// The YAML files of its CustomResourceDefinitions, KWOKNodeClass among them.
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

pub(crate) fn get(cache: &Cache, source: &KarpenterSource) -> Result<Karpenter, Error> {
    let (folder, version) = match source {
        KarpenterSource::Release(version) => ensure_release(cache, version)?,
        KarpenterSource::Checkout(path) => ensure_checkout(cache, path)?,
    };
    let (help, crds) = (folder.join(HELP_FILE), folder.join(CRD_FOLDER));
    Ok(Karpenter {
        program: Program { path: folder.join(NAME), args: Vec::new(), version },
        crds: files_under(&crds, &|_| true)?.iter().map(|name| crds.join(name)).collect(),
        options: Options::parse(&fs::read_to_string(&help).cannot("read", &help)?),
    })
}

pub(crate) fn release_key(version: &Version) -> Key {
    key(format!("v{version}"))
}

fn key(version: String) -> Key {
    let provider = provider_files().flat_map(|(name, file)| [name.as_bytes(), file.contents()]);
    Key { tool: NAME, version, recipe: go::recipe(provider) }
}

fn provider_files() -> impl Iterator<Item = (&'static OsStr, &'static File<'static>)> {
    PROVIDER.files().filter_map(|file| Some((file.path().file_name()?, file))).filter(
        |(name, _)| name.as_bytes().ends_with(b".go") && !name.as_bytes().ends_with(b"_test.go"),
    )
}

fn ensure_release(cache: &Cache, version: &Version) -> Result<(PathBuf, String), Error> {
    let era = Era::of_release(version)?;
    let key = release_key(version);
    let folder = cache.ensure(&key, ESTIMATE, |job| {
        let go = Go::find(job)?;
        let module =
            Module { path: MODULE, version: &key.version, sum: releases::checksum(version) };
        let source = go.download(module).map_err(|error| releases::explain(version, error))?;
        let program =
            go.build(&source, &key.version, &provider_target(job, era, &key.version, Vec::new())?)?;
        collect(job, &source, &program)
    })?;
    Ok((folder, key.version))
}

fn ensure_checkout(cache: &Cache, path: &Path) -> Result<(PathBuf, String), Error> {
    let checkout = Checkout::read(path)?;
    let era = checkout.era()?;
    let key = key(checkout.version());
    let folder = cache.ensure(&key, ESTIMATE, |job| {
        let go = Go::find(job)?;
        let (source, replacements) = checkout.copy_into(&job.work())?;
        let program =
            go.build(&source, "v0.0.0", &provider_target(job, era, &key.version, replacements)?)?;
        collect(job, &source, &program)
    })?;
    Ok((folder, key.version))
}

/// Lays out the provider's source, and says how to build it.
fn provider_target(
    job: &Job,
    era: Era,
    version: &str,
    replacements: Vec<Replacement>,
) -> Result<Target<'static>, Error> {
    for (name, file) in provider_files() {
        job::write(&job.work().join(name), file.contents())?;
    }
    let variables = vec![format!("{MODULE}/pkg/operator.Version={version}")];
    Ok(Target { name: NAME, package: ".", tag: Some(era.build_tag()), variables, replacements })
}

/// Stores what a run needs beside the program, so that it needs no source.
fn collect(job: &Job, source: &Path, program: &Path) -> Result<(), Error> {
    for folder in CRD_SOURCES.map(|folder| source.join(folder)) {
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
