//! A temporary folder in which a benchmark runs churnlab's commands, and times them.

use std::fs;
use std::path::PathBuf;
use std::time::Instant;

use anyhow::{Context, ensure};
use serde_json::Value;
use tempfile::TempDir;

use super::made_up_cluster;
use super::usage::Usage;

pub(super) struct Workbench {
    binary: PathBuf,
    folder: TempDir,
}

pub(super) struct Timed {
    pub(super) seconds: f64,
    pub(super) usage: Usage,
    stdout: Vec<u8>,
}

impl Timed {
    pub(super) fn json(&self) -> anyhow::Result<Value> {
        serde_json::from_slice(&self.stdout).context("churnlab printed no JSON")
    }
}

impl Workbench {
    pub(super) fn new() -> anyhow::Result<Self> {
        Ok(Self { binary: xtask::churnlab()?, folder: tempfile::tempdir()? })
    }

    pub(super) fn write(&self, name: &str, content: &impl ToString) -> anyhow::Result<()> {
        Ok(fs::write(self.folder.path().join(name), content.to_string())?)
    }

    /// Status 1 is an answer too, such as a change that is stopped.
    pub(super) fn run(&self, args: &[&str]) -> anyhow::Result<Timed> {
        let command = duct::cmd(&self.binary, args).dir(self.folder.path());
        let started = Instant::now();
        let running =
            command.stdout_capture().unchecked().start().context("cannot start churnlab")?;
        let usage = Usage::of(&running)?;
        let (seconds, output) = (started.elapsed().as_secs_f64(), running.into_output()?);
        ensure!(
            matches!(output.status.code(), Some(0 | 1)),
            "`churnlab {}` failed",
            args.join(" ")
        );
        Ok(Timed { seconds, usage, stdout: output.stdout })
    }

    /// As [`Workbench::run`], for a command that starts clusters and prints a summary. Its results are kept in `results/.bench`.
    pub(super) fn run_clusters(&self, args: &[&str]) -> anyhow::Result<Timed> {
        let out = xtask::repository().join("results/.bench");
        self.run(&[args, &["--format=json", "--out", &out.to_string_lossy()]].concat())
    }

    /// Imports a made-up cluster into the folder `cluster`.
    pub(super) fn import(&self, nodes: usize, seed: u64, provider: &str) -> anyhow::Result<Timed> {
        self.import_dump(
            &made_up_cluster::dump(nodes, seed),
            &format!("{provider}-{nodes}"),
            provider,
        )
    }

    pub(super) fn import_dump(
        &self,
        dump: &Value,
        name: &str,
        provider: &str,
    ) -> anyhow::Result<Timed> {
        self.write("dump.json", dump)?;
        self.run(&[
            "import",
            "-f",
            "dump.json",
            "--provider",
            provider,
            "--name",
            name,
            "--out",
            "cluster",
            "--force",
        ])
    }

    /// Runs the imported cluster for so many minutes, in place of the import's own timeline.
    pub(super) fn run_import(&self, minutes: u32) -> anyhow::Result<Timed> {
        let path = self.folder.path().join("cluster/scenario.yaml");
        let mut scenario: Value = serde_saphyr::from_str(&fs::read_to_string(&path)?)?;
        scenario["steps"] =
            serde_json::json!([{"phase": "steady"}, {"wait": format!("{minutes}m")}]);
        self.write("cluster/shortened.yaml", &scenario)?;
        self.run_clusters(&["scenario", "run", "cluster/shortened.yaml", "--variant", "baseline"])
    }
}

pub(super) fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

/// Lists the runs of every variant of a summary.
pub(super) fn runs(summary: &Value) -> impl Iterator<Item = &Value> {
    items(&summary["variants"]).flat_map(|variant| items(&variant["runs"]))
}
