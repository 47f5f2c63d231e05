//! Builds an author's own provider, in a copy of its module.

use std::collections::BTreeMap;
use std::path::Path;
use std::time::Duration;

use super::aws::PORTS;
use super::codebase::Codebase;
use super::entry::{self, CRD_FOLDER, HELP_FILE, Karpenter, NAME};
use super::options::Options;
use super::provider_folder::ProviderFolder;
use crate::cache::{Cache, Key};
use crate::error::{Error, IoContext};
use crate::go::{self, Go, Target};
use crate::go_mod::GoMod;
use crate::job::{self, Job};

const ESTIMATE: Duration = Duration::from_mins(3);
/// A program that ignores `--help` may run for ever.
const HELP_LIMIT: Duration = Duration::from_secs(20);
const CORE_VERSION_FILE: &str = "core-version.txt";
/// A package of its own, so that none of its names can clash with the author's.
const PORTS_PACKAGE: &str = "churnlab_ports";

pub(crate) fn get(
    cache: &Cache,
    folder: &ProviderFolder,
    crds: &BTreeMap<String, String>,
) -> Result<Karpenter, Error> {
    let definitions = crds.values().map(|it| it.as_bytes());
    let recipe =
        definitions.chain([folder.package.as_os_str().as_encoded_bytes(), PORTS.as_bytes()]);
    // All of it is in the version, by which results tell two providers apart.
    let version = format!("{}{:.4}", folder.version(), go::recipe(recipe));
    let key = Key { tool: "provider", version, recipe: go::recipe([]) };
    let stored = cache.ensure(&key, ESTIMATE, |job| build(job, folder, crds))?;
    let path = stored.join(CORE_VERSION_FILE);
    let core = std::fs::read_to_string(&path).cannot("read", &path)?;
    entry::open(&stored, format!("{core}+{}", key.version))
}

fn build(job: &Job, folder: &ProviderFolder, crds: &BTreeMap<String, String>) -> Result<(), Error> {
    let (go, work) = (Go::find(job)?, job.work());
    let unbuilt = |said: &str| Error::ProviderDoesNotBuild {
        path: folder.given.clone(),
        said: excerpt(&said.replace(&*work.to_string_lossy(), ".")),
    };
    folder.snapshot.copy_into(&work)?;
    let go_mod = GoMod::read(&work)?;
    let edited = go.replace(&go_mod, &folder.snapshot.replacements)?;
    if !edited.success {
        return Err(unbuilt(&edited.stderr));
    }

    let package = Path::new(".").join(&folder.package).to_string_lossy().into_owned();
    let core = go.dependency(&go_mod, &package, Codebase::Core.module())?;
    if core.is_some() {
        let ports = PORTS.replace("\npackage main\n", &format!("\npackage {PORTS_PACKAGE}\n"));
        job::write(&work.join(PORTS_PACKAGE).join("ports.go"), ports)?;
        let import = format!("package main\n\nimport _ \"{}/{PORTS_PACKAGE}\"\n", go_mod.module);
        job::write(&work.join(&folder.package).join("churnlab_ports.go"), import)?;
    }
    let variables = Vec::from_iter(core.iter().map(|it| entry::version_variable(&it.version)));
    let target = Target { name: NAME, package: &package, variables, ..Target::default() };
    let built = go.compile(&go_mod, &target)?;
    if !built.success {
        return Err(
            go::machine_trouble(job, &built.stderr).unwrap_or_else(|| unbuilt(&built.stderr))
        );
    }

    let asked = job.run_within(HELP_LIMIT, &entry::help_command(job))?;
    let help = asked.stderr + &asked.stdout;
    let is_karpenter = Options::parse(&help).flags.contains("disable-leader-election");
    let Some(core) = core.filter(|_| is_karpenter) else {
        return Err(Error::ProviderDoesNotStart {
            path: folder.given.clone(),
            said: excerpt(&help),
        });
    };
    job::write(&job.output().join(HELP_FILE), help)?;
    job::write(&job.output().join(CORE_VERSION_FILE), &core.version)?;
    entry::store_crds(job, &core.folder.join("pkg/apis/crds"))?;
    // The core's files are named in this way, so the author's copy of one takes its place.
    crds.iter().try_for_each(|(name, definition)| {
        let (plural, group) = name.split_once('.').unwrap_or((name, ""));
        job::write(
            &job.output().join(CRD_FOLDER).join(format!("{group}_{plural}.yaml")),
            definition,
        )
    })
}

/// The first lines that say something.
fn excerpt(output: &str) -> String {
    const LINES: usize = 12;
    let lines = output.lines().filter(|line| go::is_news(line.trim())).take(LINES);
    let lines = String::from_iter(lines.map(|line| format!("\n  {line:.400}")));
    if lines.is_empty() { " nothing".to_owned() } else { lines }
}
