//! `check` against real runs, on seeded random set-ups. Each has a pool of its own, so that one cluster holds a dozen.

use std::collections::BTreeMap;

use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};
use serde_json::{Value, json};

use crate::support::{Lab, list};

const SET_UPS: usize = 12;

struct SetUp {
    flavors: Vec<Value>,
    pool: Value,
    daemons: Vec<Value>,
    workload: Value,
}

fn controller(kind: &str, name: &str, app: &str, requests: Value, mut pod: Value) -> Value {
    pod["containers"] =
        json!([{"name": "main", "image": "pause", "resources": {"requests": requests}}]);
    json!({"apiVersion": "apps/v1", "kind": kind, "metadata": {"name": name}, "spec": {
        "selector": {"matchLabels": {"name": name}},
        "template": {"metadata": {"labels": {"name": name, "app": app}}, "spec": pod},
    }})
}

fn set_up(name: &str, random: &mut ChaCha8Rng) -> SetUp {
    let mut flavors = Vec::new();
    for size in 1..=random.random_range(1..=3) {
        let memory = size * random.random_range(3000..5000);
        let real = memory - random.random_range(200..2000);
        flavors.push(json!({
            "name": format!("size-{size}"),
            "price": size * 10 + random.random_range(0..14),
            "capacity": {"cpu": size * 2, "memory": format!("{memory}Mi")},
            "allocatable": {"cpu": format!("{}m", size * 2000 - random.random_range(0..400)), "memory": format!("{real}Mi")},
        }));
    }
    let selector = json!({"karpenter.sh/nodepool": name});
    let mut daemons = Vec::new();
    for number in 0..random.random_range(0..=2) {
        let mut pod = json!({"nodeSelector": selector});
        match random.random_range(0..5) {
            0 => pod["priorityClassName"] = json!("system-node-critical"),
            1 => pod["tolerations"] = json!([{"operator": "Exists"}]),
            2 => pod["schedulerName"] = json!("never-scheduled"),
            3 => pod["nodeSelector"]["node.kubernetes.io/instance-type"] = json!("size-1"),
            _ => {}
        }
        let app =
            if pod["schedulerName"].is_null() { format!("{name}-daemon") } else { "idle".into() };
        let requests = json!({"memory": format!("{}Mi", random.random_range(50..500))});
        daemons.push(controller("DaemonSet", &format!("{name}-{number}"), &app, requests, pod));
    }
    let requests = json!({
        "cpu": format!("{}m", random.random_range(100..2100)),
        "memory": format!("{}Mi", random.random_range(1500..4200)),
    });
    let mut workload =
        controller("Deployment", name, name, requests, json!({"nodeSelector": selector}));
    workload["spec"]["replicas"] = json!(random.random_range(0..=3).max(1));
    let pool = json!({"apiVersion": "karpenter.sh/v1", "kind": "NodePool", "metadata": {"name": name}, "spec": {
        "disruption": {"consolidateAfter": "Never"}, "template": {"spec": {"requirements": []}},
    }});
    SetUp { flavors, pool, daemons, workload }
}

fn scenario(seed: u64, names: &[String]) -> Value {
    let mut random = ChaCha8Rng::seed_from_u64(seed);
    let set_ups: Vec<_> = names.iter().map(|name| set_up(name, &mut random)).collect();
    let counts = |name: &String| {
        let pending = |app: String| json!({"of": "Pod", "labels": {"app": app}, "where": {"status.phase": "Pending"}, "count": ">= 0"});
        let claims =
            json!({"of": "NodeClaim", "labels": {"karpenter.sh/nodepool": name}, "count": ">= 0"});
        [claims, pending(name.clone()), pending(format!("{name}-daemon"))]
    };
    let pools: BTreeMap<_, _> = names.iter().zip(set_ups.iter().map(|it| &it.flavors)).collect();
    json!({
        "apiVersion": "churnlab/v1", "kind": "Scenario", "name": "agreement",
        "karpenter": {"version": "v1.14.1"},
        "cloud": {"advertise": "raw-capacity", "boot": "10s", "flavors": set_ups[0].flavors, "pools": pools},
        "setup": Vec::from_iter(set_ups.iter().flat_map(|it| it.daemons.iter().chain([&it.pool]))),
        "steps": [{"apply": Vec::from_iter(set_ups.iter().map(|it| &it.workload))}, {"wait": "90s"}],
        "expect": {"objects": Vec::from_iter(names.iter().flat_map(counts))},
    })
}

/// Prints each set-up's prediction and outcome, and returns those that disagree.
fn misses(seed: u64) -> Vec<String> {
    let (lab, names) = (Lab::new(), Vec::from_iter((0..SET_UPS).map(|n| format!("set-{n}"))));
    lab.write("agreement.json", scenario(seed, &names).to_string());
    let prediction =
        lab.churnlab(&["check", "agreement.json", "--format", "json"]).summaries().remove(0);
    let run = lab.run(&["agreement.json"]).exits(0).run_of("default");
    let counts =
        Vec::from_iter(list(&run["checks"]).iter().map(|check| check["value"].as_f64().unwrap()));
    assert_eq!(counts.len(), 3 * SET_UPS);
    let mut misses = Vec::new();
    for (name, counts) in names.iter().zip(counts.chunks(3)) {
        let gaps =
            list(&prediction["variants"][0]["gaps"]).iter().filter(|gap| gap["pool"] == *name);
        let mut outcomes =
            gaps.flat_map(|gap| list(&gap["workloads"])).filter_map(|it| it["outcome"].as_str());
        let predicted = outcomes.find(|it| *it != "at-risk").unwrap_or("settles");
        let observed = match *counts {
            [claims, pending, _] if claims > 3.0 && pending > 0.0 => "loops",
            [_, _, daemons] if daemons > 0.0 => "crowds-out",
            _ => "settles",
        };
        let line =
            format!("seed {seed} {name}: predicted {predicted}, observed {observed} {counts:?}");
        println!("{line}");
        if predicted != observed && (predicted, observed) != ("crowds-out", "loops") {
            misses.push(line);
        }
    }
    misses
}

#[test]
fn check_agrees_with_a_real_run() {
    assert_eq!(misses(1), [""; 0]);
}

#[test]
#[ignore = "takes four clusters"]
fn check_agrees_with_many_real_runs() {
    assert_eq!(Vec::from_iter((1..=4).flat_map(misses)), [""; 0]);
}
