//! What the cache keeps of a Karpenter: the program, and what a run needs beside it, so that it needs no source.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use super::codebase::Codebase;
use super::options::Options;
use crate::Program;
use crate::cache::fingerprint;
use crate::error::{Error, IoContext};
use crate::job::{self, Job};
use crate::manifest::files_under;

pub(super) const NAME: &str = "karpenter";
pub(super) const HELP_FILE: &str = "help.txt";
pub(super) const CRD_FOLDER: &str = "crds";

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Karpenter {
    /// Its version is a release such as `v1.14.1`, or a checkout's folder name and content hash.
    pub program: Program,
    /// The YAML files of its CustomResourceDefinitions, that of its node class among them.
    pub crds: Vec<PathBuf>,
    /// This says how the build differs from what was released.
    pub caveat: Option<String>,
    /// An author's provider is started with these variables.
    pub environment: BTreeMap<String, String>,
    options: Options,
}

impl Karpenter {
    /// The variables may change what it does, so their hash becomes a part of its version.
    pub fn with_environment(mut self, environment: BTreeMap<String, String>) -> Self {
        if !environment.is_empty() {
            let parts = environment.iter().flat_map(|(name, value)| [name, value]);
            self.program.version += &format!(".{:.4}", fingerprint(parts));
        }
        Self { environment, ..self }
    }

    /// Lists its feature gates, each with its default.
    pub fn gates(&self) -> &BTreeMap<String, bool> {
        &self.options.feature_gates
    }

    pub fn flags(&self) -> &BTreeSet<String> {
        &self.options.flags
    }

    /// Refuses a feature gate or flag that this build does not know. Karpenter itself ignores an unknown gate.
    pub fn check(
        &self,
        gates: &BTreeMap<String, bool>,
        settings: &BTreeMap<String, String>,
    ) -> Result<(), Error> {
        self.options.check(&self.program.version, gates.keys(), settings.keys())
    }
}

pub(super) fn open(folder: &Path, version: String) -> Result<Karpenter, Error> {
    let (help, crds) = (folder.join(HELP_FILE), folder.join(CRD_FOLDER));
    Ok(Karpenter {
        program: Program { path: folder.join(NAME), args: Vec::new(), version },
        crds: files_under(&crds, &|_| true)?.iter().map(|name| crds.join(name)).collect(),
        caveat: None,
        environment: BTreeMap::new(),
        options: Options::parse(&fs::read_to_string(&help).cannot("read", &help)?),
    })
}

pub(super) fn store_crds(job: &Job, folder: &Path) -> Result<(), Error> {
    let is_yaml = |name: &Path| name.extension().is_some_and(|extension| extension == "yaml");
    files_under(folder, &is_yaml)?.iter().try_for_each(|name| {
        let crd = folder.join(name);
        job::write(&job.output().join(CRD_FOLDER).join(name), fs::read(&crd).cannot("read", &crd)?)
    })
}

/// The environment would change the defaults that the help shows.
pub(super) fn help_command(job: &Job) -> duct::Expression {
    duct::cmd!(job.output().join(NAME), "--help").full_env::<_, &str, &str>([])
}

/// Has the linker set the version that Karpenter logs.
pub(super) fn version_variable(version: &str) -> String {
    format!("{}/pkg/operator.Version={version}", Codebase::Core.module())
}
