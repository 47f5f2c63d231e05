//! Predictions, searches and shrinks, with no cluster.

mod ghost;
mod hosts;
mod hunt;
mod levers;
mod predict;
mod shrink;
mod sweep;

use std::path::Path;

use churnlab_documents::{Disk, MemoryFiles};
use churnlab_plan::Plan;
use churnlab_scenario::{Overrides, load_from};
use serde_json::{Value, json};

fn ovh(variant: &str, memory: &str) -> Plan {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../scenarios/ovh-spin-up-loop.yaml");
    let overrides =
        Overrides { set: vec![("POD_MEMORY".into(), memory.into())], ..Overrides::default() };
    load_from(&Disk, &path, &overrides)
        .unwrap()
        .plans
        .into_iter()
        .find(|it| it.variant == variant)
        .unwrap()
}

/// On a cloud whose `small` has 2Gi for pods and advertises 4Gi, and whose `large` has 6Gi and advertises 8Gi.
fn plan_of(setup: Vec<Value>) -> Plan {
    let flavor = |name, price, memory, real| json!({"name": name, "price": price, "capacity": {"cpu": 4, "memory": memory}, "allocatable": {"memory": real}});
    let scenario = json!({
        "apiVersion": "churnlab/v1", "kind": "Scenario", "name": "test",
        "cloud": {"advertise": "raw-capacity", "flavors": [flavor("small", 1, "4Gi", "2Gi"), flavor("large", 2, "8Gi", "6Gi")]},
        "setup": setup,
        "steps": [{"wait": "1m"}, {"wait": "20m"}],
    });
    let files = MemoryFiles::from_iter([("test.yaml", scenario.to_string())]);
    load_from(&files, Path::new("test.yaml"), &Overrides::default()).unwrap().plans.remove(0)
}

fn pool(spec: Value) -> Value {
    json!({"apiVersion": "karpenter.sh/v1", "kind": "NodePool", "metadata": {"name": "pool"}, "spec": {"template": {"spec": spec}}})
}

fn workload(kind: &str, name: &str, replicas: u32, memory: &str, mut pod: Value) -> Value {
    let requests = if memory.is_empty() { json!({}) } else { json!({"memory": memory}) };
    pod["containers"] = json!([{"name": "main", "resources": {"requests": requests}}]);
    json!({"apiVersion": "apps/v1", "kind": kind, "metadata": {"name": name}, "spec": {"replicas": replicas, "template": {"spec": pod}}})
}
