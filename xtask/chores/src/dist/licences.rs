//! The licences of all that is linked into churnlab and into its tools.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Stdio;

use anyhow::{Context, ensure};
use churnlab_toolchain::DEFAULT_KUBERNETES;
use regex::bytes::Regex;
use serde::Deserialize;

/// Names that begin so, in any case.
const LEGAL_FILES: [&str; 7] =
    ["licen", "unlicen", "copying", "copyright", "notice", "patents", "authors"];

struct Component {
    /// Also its folder in the archive.
    name: String,
    source: PathBuf,
    /// What a crate's manifest says. Some crates carry no text.
    declared: Option<String>,
}

/// Copies each component's legal files into a folder of its own, and lists the components in `README.txt`.
pub(super) fn collect(go_programs: &[PathBuf], folder: &Path) -> anyhow::Result<()> {
    let mut index = String::from(
        "The components that are linked into the programs of this archive. Each one's texts are in the folder of its name.\n\n",
    );
    for Component { name, source, declared } in crates()?.into_iter().chain(modules(go_programs)?) {
        let mut files = Vec::from_iter(fs::read_dir(&source)?.flatten().map(|it| it.path()));
        files.retain(|path| path.is_file() && path.file_name().is_some_and(is_legal));
        ensure!(!files.is_empty() || declared.is_some(), "{name} has no licence");
        for file in files {
            fs::create_dir_all(folder.join(&name))?;
            fs::copy(&file, folder.join(&name).join(file.file_name().unwrap_or_default()))?;
        }
        index += &declared.map_or(format!("{name}\n"), |terms| format!("{name}: {terms}\n"));
    }
    Ok(fs::write(folder.join("README.txt"), index)?)
}

fn is_legal(name: &OsStr) -> bool {
    let name = name.to_string_lossy().to_lowercase();
    LEGAL_FILES.iter().any(|start| name.starts_with(start)) && !name.ends_with(".go")
}

fn crates() -> anyhow::Result<Vec<Component>> {
    #[derive(Deserialize)]
    struct Metadata {
        packages: Vec<Package>,
    }
    #[derive(Deserialize)]
    struct Package {
        name: String,
        version: String,
        license: Option<String>,
        manifest_path: PathBuf,
    }

    let cargo = |args: &str| {
        let output = xtask::cargo().args(args.split(' ')).stderr(Stdio::inherit()).output()?;
        ensure!(output.status.success(), "`cargo {args}` failed");
        Ok(String::from_utf8(output.stdout)?)
    };
    // The lines of the workspace's own crates end in a path, and match nothing below.
    let linked = cargo("tree --locked -p churnlab -e normal,no-proc-macro --prefix none")?;
    let metadata = cargo("metadata --locked --format-version 1 --filter-platform host-tuple")?;
    let Metadata { mut packages } = serde_json::from_str(&metadata)?;
    packages.retain(|it| linked.lines().any(|line| line == format!("{} v{}", it.name, it.version)));

    let sysroot = duct::cmd!("rustc", "--print=sysroot").read()?;
    let standard_library = Component {
        name: "rust/std".into(),
        source: Path::new(&sysroot).join("share/doc/rust"),
        declared: Some("MIT OR Apache-2.0".into()),
    };
    let crates = packages.into_iter().map(|package| Component {
        name: format!("rust/{}-{}", package.name, package.version),
        source: package.manifest_path.with_file_name(""),
        declared: package.license,
    });
    Ok([standard_library].into_iter().chain(crates).collect())
}

fn modules(programs: &[PathBuf]) -> anyhow::Result<Vec<Component>> {
    #[derive(Deserialize)]
    #[serde(rename_all = "PascalCase")]
    struct Download {
        path: String,
        version: String,
        dir: PathBuf,
    }

    if programs.is_empty() {
        return Ok(Vec::new());
    }
    // Outside any module, with whichever Go the modules ask for.
    let empty = tempfile::tempdir()?;
    let go = |words: &str, more: Vec<&OsStr>| {
        let command = duct::cmd("go", words.split(' ').map(OsStr::new).chain(more));
        let command = command.dir(empty.path()).env("GOTOOLCHAIN", "auto").env("GOWORK", "off");
        command.read().with_context(|| format!("`go {words}` failed"))
    };
    // conda-forge's Kubernetes was built in a checkout, and names no version of itself.
    let mut linked = BTreeSet::from([format!("k8s.io/kubernetes@v{DEFAULT_KUBERNETES}")]);
    for program in programs {
        linked.extend(linked_modules(&fs::read(program)?)?);
    }
    eprintln!("Collecting the licences of {} Go modules", linked.len());
    let downloads = go("mod download -json", linked.iter().map(OsStr::new).collect())?;

    let mut sources = BTreeMap::from([("std".to_owned(), go("env GOROOT", Vec::new())?.into())]);
    for download in serde_json::Deserializer::from_str(&downloads).into_iter() {
        let Download { path, version, dir } = download?;
        sources.insert(format!("{path}@{version}"), dir);
    }
    let component =
        |(name, source)| Component { name: format!("go/{name}"), source, declared: None };
    Ok(sources.into_iter().map(component).collect())
}

/// From the list that Go puts in a program. `go version -m` cannot find it in one that conda has relocated.
/// A module that was replaced by a folder is part of the main one.
fn linked_modules(program: &[u8]) -> anyhow::Result<BTreeSet<String>> {
    let mut modules = Vec::new();
    let line = Regex::new(r"(?-u)\n(mod|dep|=>)\t([!-~]+)\t([!-~]+)")?;
    for (_, [role, path, version]) in line.captures_iter(program).map(|found| found.extract()) {
        if role == b"=>" {
            modules.pop();
        }
        modules.push((str::from_utf8(path)?, str::from_utf8(version)?));
    }
    ensure!(!modules.is_empty(), "a tool does not list its modules");
    modules.retain(|(_, version)| version.starts_with('v'));
    Ok(modules.into_iter().map(|(path, version)| format!("{path}@{version}")).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_replaced_module_is_listed_as_what_was_linked() {
        let build_info = "\
path\tchurnlab/build
mod\tchurnlab/build\t(devel)\t
dep\texample.com/plain\tv1.0.0\th1:a
dep\texample.com/forked\tv1.0.0
=>\texample.com/fork\tv1.0.1\th1:b
dep\texample.com/staged\tv0.0.0
=>\t./staging/staged\t(devel)\t
build\t-trimpath=true
";
        let expected = ["example.com/fork@v1.0.1", "example.com/plain@v1.0.0"];
        assert_eq!(Vec::from_iter(linked_modules(build_info.as_bytes()).unwrap()), expected);
    }
}
