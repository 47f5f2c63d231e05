//! `cargo xtask dist`: one archive that runs with no compiler, package manager or network.

mod licences;

use std::env::consts::{ARCH, OS};
use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::Context;
use churnlab_scenario::{USUAL_AWS_PROVIDER, USUAL_KARPENTER};
use churnlab_toolchain::{
    Codebase, DEFAULT_KUBERNETES, KarpenterSource, TOOLS_FOLDER, Tool, Toolchain,
};
use sha2::{Digest, Sha256};
use walkdir::WalkDir;

const USAGE: &str = "\
Usage: cargo xtask dist --out DIR

Writes DIR/churnlab-VERSION-ARCH-OS.tar.gz for this machine's system, and prints its path. It holds an optimised churnlab,
the programs that churnlab runs, their licences and checksums. Other systems than Linux get no programs: they use containers.
";

pub(crate) fn run(args: &[OsString]) -> anyhow::Result<ExitCode> {
    match args {
        [flag, out] if flag == "--out" => println!("{}", write_archive(out.as_ref())?.display()),
        [flag] if flag == "--help" || flag == "-h" => print!("{USAGE}"),
        _ => {
            eprint!("{USAGE}");
            return Ok(ExitCode::from(2));
        }
    }
    Ok(ExitCode::SUCCESS)
}

/// The archive's name without its ending, and the one folder in it.
pub(crate) fn name() -> String {
    format!("churnlab-{}-{ARCH}-{OS}", env!("CARGO_PKG_VERSION"))
}

pub(crate) fn write_archive(out: &Path) -> anyhow::Result<PathBuf> {
    // Beside the archive, so that it appears whole or not at all.
    let stage = fs::create_dir_all(out).and_then(|()| tempfile::tempdir_in(out));
    let stage = stage.with_context(|| format!("cannot write in {}", out.display()))?;
    let root = stage.path().join(name());

    copy(&xtask::optimised_churnlab()?, &root.join("churnlab"))?;
    for document in ["LICENSE", "README.md", "CONTRIBUTING.md", "docs"] {
        copy(&xtask::repository().join(document), &root.join(document))?;
    }
    let programs = if OS == "linux" { add_tools(&root.join(TOOLS_FOLDER))? } else { Vec::new() };
    licences::collect(&programs, &root.join("licenses"))?;
    fs::write(root.join("SHA256SUMS"), checksums(&root)?)?;

    let file = format!("{}.tar.gz", name());
    eprintln!("Compressing {file}");
    // These modes do not depend on the umask of whoever builds it.
    duct::cmd!("chmod", "-R", "u=rwX,go=rX", &root).run().context("cannot set the modes")?;
    let tar = duct::cmd!("tar", "--numeric-owner", "-czf", &file, name());
    tar.dir(stage.path()).run().context("cannot pack the archive")?;
    fs::rename(stage.path().join(&file), out.join(&file))?;
    Ok(out.join(file))
}

/// Copies their entries from the cache, and returns every program among them.
fn add_tools(folder: &Path) -> anyhow::Result<Vec<PathBuf>> {
    let tools = [
        Tool::Karpenter(KarpenterSource::release(Codebase::Core, USUAL_KARPENTER)?),
        Tool::Karpenter(KarpenterSource::release(Codebase::Core, "latest")?),
        // An import of an AWS cluster runs the first, and `whatif --upgrade latest` the second.
        Tool::AwsProvider(KarpenterSource::release(Codebase::Aws, USUAL_AWS_PROVIDER)?),
        Tool::AwsProvider(KarpenterSource::release(Codebase::Aws, "latest")?),
        Tool::Kubernetes(DEFAULT_KUBERNETES),
        Tool::Etcd,
        Tool::Kwok,
        Tool::Kubectl,
        Tool::Kind,
    ];
    let toolchain = Toolchain::open(|progress| eprintln!("{progress}"))?;
    let mut programs = toolchain.prepare(&tools)?;
    for entry in programs.iter().filter_map(|program| program.path.parent()) {
        copy(entry, &folder.join(entry.file_name().unwrap_or_default()))?;
    }
    let kubernetes = toolchain.kubernetes(None)?;
    programs.extend([kubernetes.controller_manager, kubernetes.scheduler]);
    Ok(programs.into_iter().map(|program| program.path).collect())
}

/// A file or a folder. It keeps modification times, without which the lab would hash each tool at its first start.
fn copy(from: &Path, to: &Path) -> anyhow::Result<()> {
    fs::create_dir_all(to.parent().unwrap_or(to))?;
    let copied = duct::cmd!("cp", "-RLp", from, to).run();
    copied.map(drop).with_context(|| format!("cannot copy {}", from.display()))
}

/// As `sha256sum --check` reads them.
fn checksums(root: &Path) -> anyhow::Result<String> {
    let mut lines = String::new();
    for entry in WalkDir::new(root).sort_by_file_name() {
        let path = entry?.into_path();
        if path.is_file() {
            let sum = Sha256::digest(fs::read(&path)?);
            lines += &format!("{sum:x}  {}\n", path.strip_prefix(root)?.display());
        }
    }
    Ok(lines)
}
