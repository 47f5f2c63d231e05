//! What `tune` wins on varied clusters, beside the rules of thumb and the bound.

use std::path::PathBuf;

use anyhow::Context;
use serde_json::{Value, json};

use super::made_up_cluster::{calm_pool, dump_with, pool};
use super::workbench::{Workbench, items};

/// It names a folder with the two public traces, which the project may not ship. `docs/performance.md` says where they are.
const TRACES: &str = "CHURNLAB_TRACES";
const RULES_OF_THUMB: [&str; 3] = ["wider", "after10m", "empty"];
const HEAD: &str = "| Cluster | Best rule of thumb | Cheapest pick | Bound | Pick above the bound | Evictions a day | Wall time |\n|---|--:|--:|--:|--:|--:|--:|";
/// The steepest hour of the World Cup's requests begins here, and so many of them a minute keep a core busy.
const KICK_OFF: &str = "1998-06-25 15:33:00";
const REQUESTS_A_CORE: f64 = 10_000.0;
/// Alibaba's trace has the most new pods in this hour.
const BUSIEST_HOUR: u64 = 3568;

/// Makes the cluster, and gives the arguments that name it and its load.
type Setup = fn(&Workbench) -> anyhow::Result<Vec<String>>;

pub(super) const CLUSTERS: [(&str, Setup); 6] = [
    ("12 nodes of one type", |bench| {
        made_up(bench, 12, 5, pinned(pool("1m"), &["m6i.xlarge"]), "aws")
    }),
    ("12 nodes that churn by themselves", |bench| made_up(bench, 12, 6, pool("0s"), "lab")),
    ("12 nodes that are never repacked", |bench| made_up(bench, 12, 7, calm_pool("5m"), "lab")),
    ("4 nodes at rest", |bench| example(bench, "whatif", &[])),
    ("six services on OVH, rescaled every five minutes", |_| {
        Ok(vec![own("xtask/bench/busy.yaml"), "--set=ROUNDS=2".into()])
    }),
    ("an autoscaled morning", |bench| {
        example(bench, "load", &["--replay", &own("examples/load/morning.csv"), "--scale-load=3"])
    }),
];
pub(super) const UNDER_TRACES: [(&str, Setup); 2] =
    [("an autoscaler under World Cup 98", world_cup), ("Alibaba's pods as jobs", alibaba)];

pub(super) fn measure(clusters: &[(&str, Setup)]) -> anyhow::Result<String> {
    let rows = clusters.iter().map(|(title, setup)| row(title, "10m", setup));
    Ok(format!("{HEAD}{}", rows.collect::<anyhow::Result<String>>()?))
}

pub(super) fn measure_large(nodes: usize) -> anyhow::Result<String> {
    let setup =
        |bench: &Workbench| made_up(bench, nodes, 2, pinned(pool("1m"), &["m6i.xlarge"]), "aws");
    Ok(format!("{HEAD}{}", row(&format!("{nodes} nodes of one type"), "1h", &setup)?))
}

fn row(
    title: &str,
    budget: &str,
    setup: &dyn Fn(&Workbench) -> anyhow::Result<Vec<String>>,
) -> anyhow::Result<String> {
    let bench = Workbench::new()?;
    let own = setup(&bench)?;
    let args = ["tune", "--budget", budget].into_iter().chain(own.iter().map(String::as_str));
    let timed = bench.run_clusters(&Vec::from_iter(args))?;
    let answer = timed.json()?;
    let figure = |of: &Value, key: &str| of[key].as_f64().unwrap_or(f64::NAN);
    let cost = |of: &Value| figure(of, "costPerHour");
    let was_confirmed = !answer["today"]["evictionsPerDay"].is_null();
    let today = &answer[if was_confirmed { "today" } else { "searchedToday" }];
    let bound = cost(&answer["bound"]);
    let by_thumb = items(&answer["candidates"])
        .filter(|it| RULES_OF_THUMB.iter().any(|name| it["name"] == *name));
    let by_thumb = by_thumb.map(|it| cost(it) / cost(&answer["searchedToday"])).fold(1.0, f64::min);
    let cheapest = items(&answer["picks"]).chain([today]).map(cost).fold(f64::INFINITY, f64::min);
    let calmest = items(&answer["picks"]).chain([today]).map(|it| figure(it, "evictionsPerDay"));
    let row = format!(
        "\n| {title} | {:.1}% | {:.1}% | {:.1}% | {:.1}% | {:.0} to {:.0} | {:.0} s{} |",
        100.0 * (1.0 - by_thumb),
        100.0 * (1.0 - cheapest / cost(today)),
        100.0 * (1.0 - bound / cost(today)),
        100.0 * (cheapest / bound - 1.0),
        figure(today, "evictionsPerDay"),
        calmest.fold(f64::INFINITY, f64::min),
        timed.seconds,
        if answer["complete"] == true { "" } else { ", cut short" },
    );
    eprintln!("{}", row.trim());
    Ok(row)
}

fn own(path: &str) -> String {
    xtask::repository().join(path).display().to_string()
}

fn pinned(mut pool: Value, flavors: &[&str]) -> Value {
    pool["spec"]["template"]["spec"]["requirements"] = json!([
        {"key": "node.kubernetes.io/instance-type", "operator": "In", "values": flavors},
        {"key": "karpenter.sh/capacity-type", "operator": "In", "values": ["on-demand"]},
    ]);
    pool
}

fn made_up(
    bench: &Workbench,
    nodes: usize,
    seed: u64,
    pool: Value,
    provider: &str,
) -> anyhow::Result<Vec<String>> {
    bench.import_dump(
        &dump_with(nodes, seed, pool),
        &format!("made-up-{nodes}-{seed}"),
        provider,
    )?;
    Ok(vec!["cluster".to_owned()])
}

fn example(bench: &Workbench, name: &str, load: &[&str]) -> anyhow::Result<Vec<String>> {
    bench.run(&[
        "import",
        "-f",
        &own(&format!("examples/{name}/dump.yaml")),
        "--name",
        name,
        "--out",
        "cluster",
    ])?;
    Ok(["cluster"].iter().chain(load).map(ToString::to_string).collect())
}

fn trace(name: &str) -> anyhow::Result<String> {
    let folder = std::env::var_os(TRACES)
        .with_context(|| format!("set {TRACES} to a folder that holds {name}"))?;
    let path = PathBuf::from(folder).join(name);
    std::fs::read_to_string(&path).with_context(|| format!("cannot read {}", path.display()))
}

fn world_cup(bench: &Workbench) -> anyhow::Result<Vec<String>> {
    let (trace, mut recording) =
        (trace("invocation_count.csv")?, "time,Deployment/shop/web:cpu".to_owned());
    for line in trace.lines().skip_while(|line| !line.starts_with(KICK_OFF)).take(41) {
        let (time, requests) = line.split_once(',').context("a row has no count")?;
        recording += &format!("\n{time},{:.2}", requests.trim().parse::<f64>()? / REQUESTS_A_CORE);
    }
    bench.write("load.csv", &recording)?;
    example(bench, "load", &["--replay", "load.csv"])
}

/// The pods lose their GPUs, and none runs for longer than ten minutes.
fn alibaba(bench: &Workbench) -> anyhow::Result<Vec<String>> {
    let mut recording = "time,duration,cpu,memory".to_owned();
    for line in trace("openb_pod_list_default.csv")?.lines().skip(1) {
        let [_, cpu, memory, .., created, deleted, _] = Vec::from_iter(line.split(','))[..] else {
            continue;
        };
        let (created, deleted): (u64, u64) = (created.parse()?, deleted.parse()?);
        if created / 3600 == BUSIEST_HOUR {
            recording += &format!(
                "\n{},{},{cpu}m,{memory}Mi",
                created % 3600,
                (deleted - created).clamp(1, 600)
            );
        }
    }
    bench.write("jobs.csv", &recording)?;
    let mut pool =
        pinned(calm_pool("5m"), &["m6i.4xlarge", "m6i.8xlarge", "m6i.16xlarge", "m6i.24xlarge"]);
    pool["spec"]["template"]["spec"]
        .as_object_mut()
        .and_then(|spec| spec.shift_remove("nodeClassRef"));
    let scenario = json!({
        "apiVersion": "churnlab/v1", "kind": "Scenario", "name": "jobs",
        "karpenter": {"version": churnlab_scenario::USUAL_KARPENTER},
        "cloud": {"catalog": "ec2"}, "setup": [pool], "steps": [{"replay": "jobs.csv"}],
    });
    bench.write("jobs.json", &scenario)?;
    Ok(vec!["jobs.json".to_owned()])
}
