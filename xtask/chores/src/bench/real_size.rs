//! The commands on made-up clusters of 12 to 1,000 nodes.

use anyhow::Context;
use serde_json::Value;

use super::made_up_cluster;
use super::workbench::{Workbench, runs};

/// The speed was tuned on the cluster of this seed, so the row of widths takes another.
const TUNED: u64 = 1;
const UNSEEN: u64 = 2;

fn number(value: &Value) -> f64 {
    value.as_f64().unwrap_or_default()
}

pub(super) fn busy_stretch() -> anyhow::Result<String> {
    let bench = Workbench::new()?;
    bench.import(200, TUNED, "aws")?;
    let timed = bench.run_import(20)?;
    let run = &timed.json()?["variants"][0]["runs"][0];
    let wall = number(&run["wallSeconds"]);
    Ok(format!(
        "200 nodes start in {:.1} s. Twenty minutes with {} launches then take {wall:.1} s, which is {:.1}x. {}",
        number(&run["bootSeconds"]),
        run["metrics"]["nodes.launched"],
        number(&run["labSeconds"]) / wall,
        timed.usage
    ))
}

pub(super) fn whatif(nodes: usize, provider: &str) -> anyhow::Result<String> {
    whatif_on(made_up_cluster::pool, nodes, provider)
}

pub(super) fn calm_whatif(nodes: usize, provider: &str) -> anyhow::Result<String> {
    whatif_on(made_up_cluster::calm_pool, nodes, provider)
}

fn whatif_on(pool: fn(&str) -> Value, nodes: usize, provider: &str) -> anyhow::Result<String> {
    let (bench, dump) = (Workbench::new()?, made_up_cluster::dump_with(nodes, TUNED, pool("0s")));
    bench.import_dump(&dump, &format!("{provider}-{nodes}"), provider)?;
    bench.write("slower.json", &pool("1m"))?;
    let timed = bench.run_clusters(&["whatif", "cluster", "slower.json"])?;
    let summary = timed.json()?;
    Ok(format!(
        "`whatif` with one change on {nodes} nodes of the provider `{provider}` takes {:.0} s and {} runs, and its outcome is {}. {}",
        timed.seconds,
        runs(&summary).count(),
        summary["whatif"]["answers"][0]["outcome"],
        timed.usage
    ))
}

pub(super) fn widths() -> anyhow::Result<String> {
    let mut table = "| Nodes | Provider | `import` | `check` | Start | One minute | `explain` | The report |\n|--:|---|--:|--:|--:|--:|--:|--:|".to_owned();
    for (nodes, provider) in
        [12, 200, 1000].into_iter().flat_map(|nodes| [(nodes, "lab"), (nodes, "aws")])
    {
        let bench = Workbench::new()?;
        let (import, check) =
            (bench.import(nodes, UNSEEN, provider)?, bench.run(&["check", "cluster"])?);
        let summary = bench.run_import(1)?.json()?;
        let (run, folder) = (
            &summary["variants"][0]["runs"][0],
            summary["directory"].as_str().context("no run folder")?,
        );
        let explain = bench.run(&["explain", folder, "Deployment/apps/app-0"])?;
        let report = bench.run(&["results", "report", folder])?;
        let seconds = [
            import.seconds,
            check.seconds,
            number(&run["bootSeconds"]),
            number(&run["wallSeconds"]),
            explain.seconds,
            report.seconds,
        ];
        let row = format!(
            "\n| {nodes} | {provider} | {} |",
            seconds.map(|seconds| format!("{seconds:.1} s")).join(" | ")
        );
        eprintln!("{}", row.trim());
        table += &row;
    }
    Ok(table)
}
