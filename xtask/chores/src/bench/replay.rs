//! How a replay grows with the number of workloads, and with the number of jobs.

use std::fmt::Write;
use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::{Context, ensure};
use serde_json::{Value, json};

use super::usage::Usage;

const WORKLOADS: [usize; 2] = [20, 200];
const JOBS: [usize; 2] = [1000, 10_000];
const READ_MINUTES: usize = 1440;
const RUN_MINUTES: usize = 10;

const HEAD: &str =
    "Wall time | The lab's own CPU | The lab's own memory |\n|---|--:|--:|--:|--:|--:|";

pub(super) fn measure() -> anyhow::Result<String> {
    let folder = tempfile::tempdir()?;
    let mut table = format!("| Command | Workloads | Changes | {HEAD}");
    for (command, minutes) in [("lint", READ_MINUTES), ("run", RUN_MINUTES)] {
        for workloads in WORKLOADS {
            write_counts(folder.path(), workloads, minutes)?;
            let cells = time(folder.path(), command)?;
            write!(table, "\n| `{command}` | {workloads} | {} | {cells} |", workloads * minutes)?;
        }
    }
    Ok(table)
}

/// A job of a minute arrives every two seconds, so both lists keep the cluster equally busy.
pub(super) fn measure_jobs() -> anyhow::Result<String> {
    let folder = tempfile::tempdir()?;
    let mut table = format!("| Command | Jobs | Lab minutes | {HEAD}");
    for (command, jobs) in ["lint", "run"].into_iter().flat_map(|it| JOBS.map(|jobs| (it, jobs))) {
        let rows: String =
            (0..jobs).map(|job| format!("{},1m,{}m,1Gi\n", 2 * job, 200 + job % 7 * 100)).collect();
        let recording = format!("time,duration,cpu,memory\n{rows}");
        write_scenario(folder.path(), &recording, Vec::new(), json!({"jobs.succeeded": jobs}))?;
        write!(
            table,
            "\n| `{command}` | {jobs} | {} | {} |",
            jobs / 30,
            time(folder.path(), command)?
        )?;
    }
    Ok(table)
}

fn time(folder: &Path, command: &str) -> anyhow::Result<String> {
    let lab = duct::cmd!(xtask::churnlab()?, "scenario", command, "replay.yaml").dir(folder);
    let started = Instant::now();
    let running = lab.stdout_null().unchecked().start().context("cannot start churnlab")?;
    let usage = Usage::sampled(&running, Duration::from_millis(10))?;
    let seconds = started.elapsed().as_secs_f64();
    ensure!(running.wait()?.status.success(), "the replay did not pass, so its time means nothing");
    Ok(format!(
        "{seconds:.2} s | {:.2} s | {:.0} MB",
        usage.own_cpu_seconds,
        usage.own_peak_bytes as f64 / 1e6
    ))
}

/// Every workload changes between one replica and two in every minute, and has two at the end.
fn write_counts(folder: &Path, workloads: usize, minutes: usize) -> anyhow::Result<()> {
    let names = Vec::from_iter((0..workloads).map(|number| format!("app-{number}")));
    let mut recording = format!("time,Deployment/default/{}", names.join(",Deployment/default/"));
    for minute in 0..minutes {
        let counts = format!(",{}", 1 + minute % 2).repeat(workloads);
        write!(recording, "\n2026-03-03 {:02}:{:02}{counts}", minute / 60, minute % 60)?;
    }
    let deployment = |name: &String| {
        let pod = json!({"containers": [{"name": "app", "image": "pause", "resources": {"requests": {"cpu": "500m"}}}]});
        let template = json!({"metadata": {"labels": {"app": name}}, "spec": pod});
        let spec = json!({"selector": {"matchLabels": {"app": name}}, "template": template});
        json!({"apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": name}, "spec": spec})
    };
    let setup = names.iter().map(deployment).collect();
    write_scenario(folder, &recording, setup, json!({"pods.running": 2 * workloads}))
}

fn write_scenario(
    folder: &Path,
    recording: &str,
    mut setup: Vec<Value>,
    end: Value,
) -> anyhow::Result<()> {
    let spec = json!({"disruption": {"consolidateAfter": "10m"}, "template": {"spec": {"requirements": []}}});
    setup.push(json!({"apiVersion": "karpenter.sh/v1", "kind": "NodePool", "metadata": {"name": "pool"}, "spec": spec}));
    let scenario = json!({
        "apiVersion": "churnlab/v1", "kind": "Scenario", "name": "replay",
        "karpenter": {"version": churnlab_scenario::USUAL_KARPENTER},
        "cloud": {"flavors": [{"name": "large", "price": 1, "capacity": {"cpu": 12, "memory": "32Gi"}}]},
        "setup": setup,
        "steps": [{"replay": "load.csv"}, {"until": end}],
    });
    std::fs::write(folder.join("load.csv"), recording)?;
    Ok(std::fs::write(folder.join("replay.yaml"), scenario.to_string())?)
}
