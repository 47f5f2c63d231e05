//! `churnlab import` on the dump of a large cluster, as `kubectl get -o json` and `-o yaml` print it.

use std::collections::HashMap;
use std::fs::File;
use std::io::{BufWriter, Write};
use std::path::Path;
use std::time::Instant;

use anyhow::{Context, ensure};
use serde_json::Value;

use super::usage::Usage;

const SAMPLES: &str = include_str!("../../../bench/cluster.yaml");
const NODES: usize = 5_000;
const PODS: usize = 50_000;
/// As the sample workload says.
const REPLICAS: usize = 20;
const WORKLOADS: usize = PODS / REPLICAS;

#[derive(Clone, Copy)]
enum Format {
    Json,
    Yaml,
}

impl Format {
    fn name(self) -> &'static str {
        match self {
            Self::Json => "JSON",
            Self::Yaml => "YAML",
        }
    }

    /// What comes before a list's items, between them, and after them.
    fn frame(self) -> [&'static str; 3] {
        match self {
            Self::Json => [
                "{\n    \"apiVersion\": \"v1\",\n    \"items\": [\n",
                ",\n",
                "\n    ],\n    \"kind\": \"List\"\n}\n",
            ],
            Self::Yaml => ["apiVersion: v1\nitems:\n", "", "kind: List\n"],
        }
    }

    fn item(self, object: &Value) -> anyhow::Result<String> {
        // kubectl indents JSON twice as far as serde does, and items are two levels down.
        let deepen = |line: &str| " ".repeat(8 + line.len() - line.trim_start().len()) + line;
        Ok(match self {
            Self::Json => Vec::from_iter(format!("{object:#}").lines().map(deepen)).join("\n"),
            Self::Yaml => serde_saphyr::to_string(&[object])?,
        })
    }
}

/// A table with a row per format.
pub(super) fn measure(binary: &Path) -> anyhow::Result<String> {
    let mut table =
        "| Dump | Size | Wall time | CPU time | Peak memory |\n|---|---|---|---|---|".to_owned();
    for format in [Format::Json, Format::Yaml] {
        let folder = tempfile::tempdir()?;
        let (dump, out) = (folder.path().join("dump"), folder.path().join("out"));
        write_dump(&dump, format).context("cannot write the dump")?;
        let command = duct::cmd!(binary, "import", "-f", &dump, "--catalog", "aws", "--out", out);
        let started = Instant::now();
        let running = command.stdout_capture().start().context("cannot start churnlab")?;
        let usage = Usage::of(&running)?;
        let seconds = started.elapsed().as_secs_f64();
        let said = String::from_utf8(running.into_output()?.stdout)?;
        let whole = format!("workloads: {WORKLOADS}, starting nodes: {NODES}");
        ensure!(said.contains(&whole), "the import lost some of the cluster: {said}");
        table += &format!(
            "\n| {} | {:.0} MB | {seconds:.1} s | {:.1} s | {:.2} GB |",
            format.name(),
            dump.metadata()?.len() as f64 / 1e6,
            usage.own_cpu_seconds,
            usage.own_peak_bytes as f64 / 1e9,
        );
    }
    Ok(table)
}

fn write_dump(path: &Path, format: Format) -> anyhow::Result<()> {
    let samples: HashMap<String, Value> = serde_saphyr::from_str(SAMPLES)?;
    let [opening, separator, closing] = format.frame();
    let mut file = BufWriter::new(File::create(path)?);
    write!(file, "{opening}{}", format.item(&samples["NodePool"])?)?;
    let counts = [("NodeClaim", NODES), ("Node", NODES), ("Workload", WORKLOADS), ("Pod", PODS)];
    for (sample, count) in counts {
        let item = format.item(&samples[sample])?;
        for number in 0..count {
            let app = number * WORKLOADS / count;
            let owner = match sample {
                _ if app.is_multiple_of(5) => "StatefulSet",
                "Pod" => "ReplicaSet",
                _ => "Deployment",
            };
            let filled = (item.replace("@N@", &number.to_string()))
                .replace("@APP@", &app.to_string())
                .replace("@NODE@", &(number % NODES).to_string())
                .replace("@OWNER@", owner);
            write!(file, "{separator}{filled}")?;
        }
    }
    write!(file, "{closing}")?;
    Ok(file.flush()?)
}
