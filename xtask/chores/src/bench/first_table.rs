//! How long a newcomer waits for the first table, from source and from an archive.

use std::fs;
use std::io::{BufRead, BufReader};
use std::path::PathBuf;
use std::time::Instant;

use anyhow::{Context, ensure};

use crate::dist;

/// The README's first command, in a clone of what is committed. It downloads and builds everything anew.
pub(super) fn from_source() -> anyhow::Result<String> {
    let scratch = tempfile::tempdir()?;
    let folder = |name| scratch.path().join(name);
    duct::cmd!("git", "clone", "--quiet", xtask::repository(), folder("clone")).run()?;
    // Cargo's settings may name a mirror, and live in the folder of its caches.
    let cargo_home =
        PathBuf::from(std::env::var_os("CARGO_HOME").context("CARGO_HOME is not set")?);
    fs::create_dir(folder("CARGO_HOME"))?;
    for name in ["config", "config.toml"].into_iter().filter(|it| cargo_home.join(it).exists()) {
        fs::copy(cargo_home.join(name), folder("CARGO_HOME").join(name))?;
    }
    let command = duct::cmd!("cargo", "xtask", "scenario", "run").dir(folder("clone"));
    let command = command.env_remove("CHURNLAB_BIN").env_remove("CARGO_TARGET_DIR");
    let caches = ["CARGO_HOME", "CHURNLAB_CACHE", "CONDA_PKGS_DIRS", "GOCACHE", "GOMODCACHE"];
    let command = caches.into_iter().fold(command, |command, name| command.env(name, folder(name)));
    let seconds = seconds_to_first_table(&command.env("TMPDIR", scratch.path()));
    // Go's modules are read-only.
    duct::cmd!("chmod", "-R", "u+w", scratch.path()).run()?;
    Ok(format!("From a fresh clone and empty caches to the first table: {:.0} s.", seconds?))
}

/// With no cache, and nothing on PATH.
pub(super) fn from_archive() -> anyhow::Result<String> {
    let scratch = tempfile::tempdir()?;
    let archive = dist::write_archive(scratch.path())?;
    duct::cmd!("tar", "-xzf", &archive, "-C", scratch.path()).run()?;
    let lab = duct::cmd!(scratch.path().join(dist::name()).join("churnlab"), "scenario", "run");
    let lab = lab.dir(scratch.path()).full_env(["HOME", "TMPDIR"].map(|it| (it, scratch.path())));
    let times = (0..3).map(|_| seconds_to_first_table(&lab)).collect::<anyhow::Result<_>>()?;
    Ok(format!(
        "From an unpacked archive to the first table: {:.1} s. The archive takes {:.0} MB.",
        super::median_by(times, |time| *time),
        archive.metadata()?.len() as f64 / 1e6
    ))
}

fn seconds_to_first_table(lab: &duct::Expression) -> anyhow::Result<f64> {
    let started = Instant::now();
    let output = lab.reader()?;
    let mut lines = BufReader::new(&output).lines().map_while(Result::ok);
    let verdicts = lines.find(|line| line.starts_with("verdict")).context("there was no table")?;
    let seconds = started.elapsed().as_secs_f64();
    output.kill()?;
    ensure!(
        verdicts.split_whitespace().skip(1).all(|it| it == "passed"),
        "the table says: {verdicts}"
    );
    Ok(seconds)
}
