//! Downloading and building Go modules with the user's `go`.

use std::ffi::{OsStr, OsString};
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use semver::Version;
use serde::Deserialize;

use crate::error::{Error, IoContext};
use crate::go_mod::{GoMod, Replacement, go_version};
use crate::job::{self, Job, Outcome};

/// Fast-forward preloads a library, so it needs a PIE. The rest saves time and space: code compiles a
/// quarter sooner without inlining, so only the packages that a run keeps busy get it. `.ci/run` reads the same file.
const BUILD_FLAGS: &str = include_str!("build_flags.txt");

/// Builds that run side by side take turns at it, or each would compile it for itself.
static STANDARD_LIBRARY: Mutex<()> = Mutex::new(());

/// The first Go that can download another.
const OLDEST_GO: Version = Version::new(1, 21, 0);

/// Used for a module that the installed Go is too old for.
const FALLBACK_GO: Version = Version::new(1, 27, 3);

/// A fingerprint of `inputs` and of how Go programs are built.
pub(crate) fn recipe<'a>(inputs: impl IntoIterator<Item = &'a [u8]>) -> String {
    crate::cache::fingerprint(inputs.into_iter().chain([BUILD_FLAGS.as_bytes()]))
}

pub(crate) fn is_program_source(file_name: &OsStr) -> bool {
    let name = file_name.as_encoded_bytes();
    name.ends_with(b".go") && !name.ends_with(b"_test.go")
}

#[derive(Debug, Clone, Copy)]
pub(crate) struct Module<'a> {
    pub path: &'a str,
    pub version: &'a str,
    /// The `h1:` checksum. Without one, Go's checksum database vouches for the module.
    pub sum: Option<&'a str>,
}

/// A program to build against one module.
#[derive(Default)]
pub(crate) struct Target<'a> {
    /// The file name in the cache entry.
    pub name: &'a str,
    /// An import path, or `.` for the files in the job's work folder.
    pub package: &'a str,
    pub tag: Option<&'a str>,
    /// String variables for the linker to set, as `package.Name=value`.
    pub variables: Vec<String>,
    pub replacements: Vec<Replacement>,
}

pub(crate) struct Dependency {
    pub version: String,
    pub folder: PathBuf,
}

pub(crate) struct Go<'a> {
    job: &'a Job<'a>,
    program: PathBuf,
    installed: Installed,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Installed {
    #[serde(rename = "GOVERSION")]
    version: String,
    #[serde(rename = "GOHOSTOS")]
    os: String,
    #[serde(rename = "GOHOSTARCH")]
    arch: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Download {
    dir: Option<PathBuf>,
    go_mod: Option<PathBuf>,
    sum: Option<String>,
    error: Option<String>,
}

impl<'a> Go<'a> {
    pub(crate) fn find(job: &'a Job<'a>) -> Result<Self, Error> {
        let program =
            job::find_on_path("go").ok_or_else(|| Error::GoMissing { what: job.what.clone() })?;
        let mut go = Self { job, program, installed: Installed::default() };
        let outcome = go.run("local", ["env", "-json", "GOVERSION", "GOHOSTOS", "GOHOSTARCH"])?;
        go.installed = serde_json::from_str(&outcome.stdout)
            .map_err(|_| job.failed(summary(&outcome.stderr)))?;
        if go_version(&go.installed.version).is_none_or(|version| version < OLDEST_GO) {
            return Err(Error::GoTooOld { found: go.installed.version });
        }
        Ok(go)
    }

    /// The module's source, in Go's module cache.
    pub(crate) fn download(&self, module: Module) -> Result<PathBuf, Error> {
        let name = format!("{}@{}", module.path, module.version);
        // Without a go.mod of its own here, Go would use one in a folder above the cache.
        job::write(&self.job.work().join("go.mod"), "module churnlab/build\n")?;
        let arguments = ["mod", "download", "-json", &name];
        let mut outcome = self.run("local", arguments)?;
        // Go does not unpack a module that needs a newer Go, but it does fetch the go.mod that says which.
        if let Ok(Download { dir: None, go_mod: Some(path), .. }) =
            serde_json::from_str(&outcome.stdout)
        {
            let required = GoMod::parse(&fs::read_to_string(&path).cannot("read", &path)?).go;
            outcome = self.run(&toolchain_for(&self.installed.version, &required), arguments)?;
        }
        match serde_json::from_str(&outcome.stdout) {
            Ok(Download { dir: Some(folder), sum: Some(actual), .. }) => match module.sum {
                Some(expected) if expected != actual => Err(Error::ChecksumMismatch {
                    module: name,
                    expected: expected.to_owned(),
                    actual,
                }),
                _ => Ok(folder),
            },
            Ok(Download { error: Some(error), .. }) => Err(self.job.unavailable(summary(&error))),
            _ => Err(self.job.unavailable(summary(&outcome.stderr))),
        }
    }

    /// Builds `target` with the dependency versions, checksums and language defaults of the module in `source`.
    pub(crate) fn build(
        &self,
        source: &Path,
        version: &str,
        target: &Target,
    ) -> Result<PathBuf, Error> {
        let go_mod = GoMod::read(source)?;
        job::write(
            &self.job.work().join("go.mod"),
            go_mod.dependent(version, &target.replacements),
        )?;
        let sums = source.join("go.sum");
        job::write(&self.job.work().join("go.sum"), fs::read(&sums).cannot("read", &sums)?)?;

        let outcome = self.compile(&go_mod, target)?;
        match outcome.success {
            true => Ok(self.job.output().join(target.name)),
            false => Err(build_error(self.job, &outcome.stderr)),
        }
    }

    /// Sets these `replace` lines in the go.mod of the work folder, if they name folders.
    pub(crate) fn replace(
        &self,
        go_mod: &GoMod,
        replacements: &[Replacement],
    ) -> Result<Outcome, Error> {
        let edits = replacements.iter().filter(|it| it.folder().is_some()).map(|it| {
            let old = Vec::from_iter(it.old.split_whitespace()).join("@").replace('"', "");
            format!("-replace={old}={}", it.new)
        });
        let arguments = ["mod", "edit"].map(str::to_owned).into_iter().chain(edits);
        self.run(&toolchain_for(&self.installed.version, &go_mod.go), arguments)
    }

    /// The module as a package of the work folder imports it. None if it does not, or if Go cannot tell.
    pub(crate) fn dependency(
        &self,
        go_mod: &GoMod,
        package: &str,
        module: &str,
    ) -> Result<Option<Dependency>, Error> {
        let format = "-f={{with .Module}}{{.Path}} {{(or .Replace .).Version}} {{.Dir}}{{end}}";
        let arguments = ["list", "-mod=mod", "-deps", format, package];
        let listed = self.run(&toolchain_for(&self.installed.version, &go_mod.go), arguments)?;
        Ok(listed.stdout.lines().find_map(|line| {
            let (version, folder) =
                line.strip_prefix(module)?.strip_prefix(' ')?.split_once(' ')?;
            let version = if version.is_empty() { "checkout" } else { version };
            Some(Dependency { version: version.to_owned(), folder: folder.into() })
        }))
    }

    /// Builds `target` in the module of the work folder. `go_mod` says which Go that takes.
    pub(crate) fn compile(&self, go_mod: &GoMod, target: &Target) -> Result<Outcome, Error> {
        let program = self.job.output().join(target.name);
        let variables: String =
            target.variables.iter().map(|variable| format!(" -X {variable}")).collect();
        let toolchain = toolchain_for(&self.installed.version, &go_mod.go);
        let go = |verb: &str, rest: Vec<OsString>| {
            let flags = ["-mod=mod"].into_iter().chain(BUILD_FLAGS.lines()).map(OsString::from);
            let tag = target.tag.map(|tag| format!("-tags={tag}").into());
            self.run(&toolchain, [verb.into()].into_iter().chain(flags).chain(tag).chain(rest))
        };
        // This downloads the dependencies. Whatever fails here fails again below, and is reported there.
        let standard = ["-deps", "-f={{if .Standard}}{{.ImportPath}}{{end}}", target.package];
        let standard = go("list", standard.map(OsString::from).into())?.stdout;
        if !standard.trim().is_empty() {
            let _turn = STANDARD_LIBRARY.lock();
            go("build", standard.split_whitespace().map(OsString::from).collect())?;
        }
        let linking = format!("-ldflags=-s -w{variables}").into();
        go("build", vec![linking, "-o".into(), program.into(), target.package.into()])
    }

    /// Keeps the user's proxy and cache settings, and overrides those that change what is built.
    fn run(
        &self,
        toolchain: &str,
        arguments: impl IntoIterator<Item = impl Into<OsString>>,
    ) -> Result<Outcome, Error> {
        let command = duct::cmd(&self.program, arguments)
            .env("GOTOOLCHAIN", toolchain)
            .env("CGO_ENABLED", "0")
            .env("GO111MODULE", "on")
            .env("GOWORK", "off")
            // An empty value would let `go env -w` settings through.
            .env("GOFLAGS", "-buildvcs=false")
            .env("GOOS", &self.installed.os)
            .env("GOARCH", &self.installed.arch)
            .env("GOTMPDIR", self.job.temp())
            .env_remove("GOEXPERIMENT");
        self.job.run(&command)
    }
}

/// The GOTOOLCHAIN for a module whose `go` line is `required`.
fn toolchain_for(installed: &str, required: &str) -> String {
    match go_version(required) {
        Some(required) if go_version(installed).is_none_or(|installed| installed < required) => {
            format!("go{}", required.max(FALLBACK_GO))
        }
        _ => "local".to_owned(),
    }
}

/// The error, if a build failed through no fault of its source or of a download.
pub(crate) fn machine_trouble(job: &Job, stderr: &str) -> Option<Error> {
    const MACHINE: [&str; 4] =
        ["no space left on device", "signal: killed", "out of memory", "permission denied"];
    let line = stderr.lines().find(|line| MACHINE.iter().any(|sign| line.contains(sign)))?;
    Some(job.failed(summary(line)))
}

/// Tells faulty source from a failed download and from trouble with the machine, as bisection must.
fn build_error(job: &Job, stderr: &str) -> Error {
    const DOWNLOAD: [&str; 5] =
        ["reading http", "Get \"http", "GOPROXY=off", "go: download go", "verifying "];
    const SOURCE: [&str; 2] = [".go:", "go.mod:"];
    let line_with =
        |signs: &[&str]| stderr.lines().find(|line| signs.iter().any(|sign| line.contains(sign)));

    if let Some(error) = machine_trouble(job, stderr) {
        error
    } else if let Some(line) = line_with(&DOWNLOAD) {
        job.unavailable(summary(line))
    } else if let Some(line) = line_with(&SOURCE) {
        Error::DoesNotCompile {
            what: job.what.clone(),
            reason: summary(line),
            log: job.log.clone(),
        }
    } else {
        job.failed(summary(stderr))
    }
}

/// Whether a line of Go's output is more than progress.
pub(crate) fn is_news(line: &str) -> bool {
    !line.is_empty() && !line.starts_with("go: downloading") && !line.starts_with('#')
}

/// The first line of Go's output that is news, cut to a readable length.
fn summary(output: &str) -> String {
    output
        .lines()
        .map(str::trim)
        .find(|line| is_news(line))
        .unwrap_or("go gave no reason")
        .chars()
        .take(300)
        .collect()
}

#[cfg(test)]
mod tests;
