//! How often the gate of `whatif` errs on busy clusters: by stopping a change that does nothing, or by passing a dearer one.

use serde_json::{Value, json};

use super::made_up_cluster;
use super::workbench::{Workbench, items, runs};

const IDLE_CHANGES: usize = 14;
const DEARER_CHANGES: usize = 7;
const RISE: f64 = 0.15;
const LIMIT: &str = "5%";

struct Cluster {
    title: &'static str,
    /// The nodes and the seed of a made-up cluster. None stands for the load of `busy.yaml`.
    made_up: Option<(usize, u64)>,
    /// A dearer change adds nodes of this flavor and hourly price.
    extra: (&'static str, f64),
}

const CLUSTERS: [Cluster; 3] = [
    Cluster {
        title: "six services, rescaled every five minutes",
        made_up: None,
        extra: ("b3-8", 0.0512),
    },
    Cluster {
        title: "12 nodes that churn by themselves",
        made_up: Some((12, 1)),
        extra: ("c6a.large", 0.0765),
    },
    Cluster {
        title: "9 nodes that churn by themselves",
        made_up: Some((9, 3)),
        extra: ("c6a.large", 0.0765),
    },
];

pub(super) fn measure() -> anyhow::Result<String> {
    let mut table = "| Cluster | False alarms | Cannot tell | Runs a change | True rise | Stopped | Runs a change |\n|---|--:|--:|--:|--:|--:|--:|".to_owned();
    for cluster in &CLUSTERS {
        let row = cluster.row()?;
        eprintln!("{row}");
        table += &format!("\n{row}");
    }
    Ok(table)
}

impl Cluster {
    fn row(&self) -> anyhow::Result<String> {
        let bench = Workbench::new()?;
        let busy = xtask::repository().join("xtask/bench/busy.yaml").display().to_string();
        let scenario = match self.made_up {
            Some((nodes, seed)) => bench.import(nodes, seed, "lab").map(|_| vec!["cluster"])?,
            None => vec![&*busy, "--set", "ROUNDS=1"],
        };
        let ask = |changes: Vec<Value>| {
            let files: Vec<_> =
                (0..changes.len()).map(|index| format!("change-{index}.json")).collect();
            files.iter().zip(&changes).try_for_each(|(file, change)| bench.write(file, change))?;
            let files: Vec<_> = files.iter().map(String::as_str).collect();
            bench
                .run_clusters(
                    &[&["whatif", "--max-cost-increase", LIMIT][..], &scenario, &files].concat(),
                )?
                .json()
        };
        let idle = ask((0..IDLE_CHANGES).map(|index| self.idle_change(index)).collect())?;
        let costs: Vec<_> = runs(&idle)
            .filter_map(|run| run["impact"]["figures"]["costPerHour"]["total"].as_f64())
            .collect();
        let (usual, (_, price)) = (costs.iter().sum::<f64>() / costs.len() as f64, self.extra);
        let nodes = (usual * RISE / price).round();
        let dearer = ask(vec![self.extra_nodes(nodes as u32); DEARER_CHANGES])?;

        let count = |summary: &Value, is_counted: fn(&Value) -> bool| {
            items(&summary["whatif"]["answers"]).filter(|answer| is_counted(answer)).count()
        };
        let runs_each = |summary: &Value| {
            let changes: Vec<_> =
                items(&summary["variants"]).filter(|variant| variant["name"] != "today").collect();
            changes.iter().map(|variant| items(&variant["runs"]).count()).sum::<usize>() as f64
                / changes.len() as f64
        };
        Ok(format!(
            "| {} | {} of {IDLE_CHANGES} | {} | {:.1} | {:.1}% | {} of {DEARER_CHANGES} | {:.1} |",
            self.title,
            count(&idle, |answer| answer["outcome"] != "passed"),
            count(&idle, |answer| answer["outcome"] == "passed"
                && items(&answer["undecided"]).next().is_some()),
            runs_each(&idle),
            100.0 * nodes * price / usual,
            count(&dearer, |answer| items(&answer["harms"]).any(|harm| harm["kind"] == "cost")),
            runs_each(&dearer),
        ))
    }

    /// Each changes an object, or it would be answered without a run.
    fn idle_change(&self, index: usize) -> Value {
        match index % 2 {
            0 => {
                json!({"apiVersion": "scheduling.k8s.io/v1", "kind": "PriorityClass", "metadata": {"name": "spare"}, "value": index})
            }
            _ => self.extra_nodes(0),
        }
    }

    /// A pool apart, and pods that each hold one of its nodes. What that adds to the cost is known exactly.
    fn extra_nodes(&self, count: u32) -> Value {
        let mut pool = made_up_cluster::pool("Never");
        pool["metadata"]["name"] = "extra".into();
        let spec = &mut pool["spec"]["template"]["spec"];
        spec["taints"] = json!([{"key": "extra", "effect": "NoSchedule"}]);
        spec["requirements"] = json!([
            {"key": "node.kubernetes.io/instance-type", "operator": "In", "values": [self.extra.0]},
            {"key": "karpenter.sh/capacity-type", "operator": "In", "values": ["on-demand"]},
        ]);
        if self.made_up.is_none() {
            spec.as_object_mut().and_then(|spec| spec.shift_remove("nodeClassRef"));
        }
        let labels = json!({"app": "extra"});
        let pod = json!({
            "nodeSelector": {"karpenter.sh/nodepool": "extra"},
            "tolerations": [{"key": "extra", "operator": "Exists"}],
            "containers": [{"name": "main", "image": "pause", "resources": {"requests": {"cpu": "1100m"}}}],
        });
        let workload = json!({
            "apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": "extra"},
            "spec": {"replicas": count, "selector": {"matchLabels": labels}, "template": {"metadata": {"labels": labels}, "spec": pod}},
        });
        json!({"apiVersion": "v1", "kind": "List", "items": [pool, workload]})
    }
}
