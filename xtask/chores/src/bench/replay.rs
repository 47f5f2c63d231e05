//! How a replay grows with the number of workloads: reading a day's recording, and running the start of it.

use std::fmt::Write;
use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::{Context, ensure};
use serde_json::json;

use super::usage::Usage;

const WORKLOADS: [usize; 2] = [20, 200];
const READ_MINUTES: usize = 1440;
const RUN_MINUTES: usize = 10;

pub(super) fn measure() -> anyhow::Result<String> {
    let (binary, folder) = (xtask::churnlab()?, tempfile::tempdir()?);
    let mut table = "| Command | Workloads | Changes | Wall time | The lab's own CPU | The lab's own memory |\n|---|--:|--:|--:|--:|--:|".to_owned();
    for (command, minutes) in [("lint", READ_MINUTES), ("run", RUN_MINUTES)] {
        for workloads in WORKLOADS {
            write_scenario(folder.path(), workloads, minutes)?;
            let started = Instant::now();
            let lab = duct::cmd!(&binary, "scenario", command, "replay.yaml").dir(folder.path());
            let running = lab.stdout_null().unchecked().start().context("cannot start churnlab")?;
            let usage = Usage::sampled(&running, Duration::from_millis(10))?;
            let seconds = started.elapsed().as_secs_f64();
            ensure!(
                running.wait()?.status.success(),
                "the replay did not pass, so its time means nothing"
            );
            write!(
                table,
                "\n| `{command}` | {workloads} | {} | {seconds:.2} s | {:.2} s | {:.0} MB |",
                workloads * minutes,
                usage.own_cpu_seconds,
                usage.own_peak_bytes as f64 / 1e6
            )?;
        }
    }
    Ok(table)
}

/// Every workload changes between one replica and two in every minute, and has two at the end.
fn write_scenario(folder: &Path, workloads: usize, minutes: usize) -> anyhow::Result<()> {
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
    let spec = json!({"disruption": {"consolidateAfter": "10m"}, "template": {"spec": {"requirements": []}}});
    let pool = json!({"apiVersion": "karpenter.sh/v1", "kind": "NodePool", "metadata": {"name": "pool"}, "spec": spec});
    let scenario = json!({
        "apiVersion": "churnlab/v1", "kind": "Scenario", "name": "replay",
        "karpenter": {"version": churnlab_scenario::USUAL_KARPENTER},
        "cloud": {"flavors": [{"name": "large", "price": 1, "capacity": {"cpu": 12, "memory": "32Gi"}}]},
        "setup": Vec::from_iter(names.iter().map(deployment).chain([pool])),
        "steps": [{"replay": "load.csv"}, {"until": {"pods.running": 2 * workloads}}],
    });
    std::fs::write(folder.join("load.csv"), recording)?;
    Ok(std::fs::write(folder.join("replay.yaml"), scenario.to_string())?)
}
