//! `check` against real runs, on seeded random set-ups. Each has a pool of its own, so that one cluster holds a dozen.

use std::collections::BTreeMap;

use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};
use serde_json::{Value, json};

use crate::support::{Lab, list};

const SET_UPS: usize = 12;

struct SetUp {
    name: String,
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

fn pool(name: &str) -> Value {
    json!({"apiVersion": "karpenter.sh/v1", "kind": "NodePool", "metadata": {"name": name}, "spec": {
        "disruption": {"consolidateAfter": "Never"}, "template": {"spec": {"requirements": []}},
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
    SetUp { name: name.to_owned(), flavors, pool: pool(name), daemons, workload }
}

/// A pod that fits only in a DaemonSet's room, which chance hardly ever gives. It outranks the daemon, so no race decides.
fn crowded(name: &str) -> SetUp {
    let flavor = json!({
        "name": "size-1", "price": 10,
        "capacity": {"cpu": 2, "memory": "4000Mi"}, "allocatable": {"cpu": 2, "memory": "3000Mi"},
    });
    let mut pod = json!({"nodeSelector": {"karpenter.sh/nodepool": name}});
    let app = format!("{name}-daemon");
    let daemon = controller("DaemonSet", &app, &app, json!({"memory": "500Mi"}), pod.clone());
    pod["priorityClassName"] = json!("system-cluster-critical");
    let workload = controller("Deployment", name, name, json!({"memory": "2800Mi"}), pod);
    SetUp {
        name: name.to_owned(),
        flavors: vec![flavor],
        pool: pool(name),
        daemons: vec![daemon],
        workload,
    }
}

impl SetUp {
    /// Counts its claims, its workload's pending pods and, if it has any that get scheduled, its pending daemons.
    fn counts(&self) -> Vec<Value> {
        let name = &self.name;
        let pending = |app: &String| json!({"of": "Pod", "labels": {"app": app}, "where": {"status.phase": "Pending"}, "count": ">= 0"});
        let claims =
            json!({"of": "NodeClaim", "labels": {"karpenter.sh/nodepool": name}, "count": ">= 0"});
        let app = format!("{name}-daemon");
        let has_daemons = self
            .daemons
            .iter()
            .any(|daemon| daemon["spec"]["template"]["metadata"]["labels"]["app"] == app);
        [claims, pending(name)].into_iter().chain(has_daemons.then(|| pending(&app))).collect()
    }
}

fn scenario(set_ups: &[SetUp]) -> Value {
    let pools: BTreeMap<_, _> =
        set_ups.iter().map(|set_up| (&set_up.name, &set_up.flavors)).collect();
    json!({
        "apiVersion": "churnlab/v1", "kind": "Scenario", "name": "agreement",
        "karpenter": {"version": "v1.14.1"},
        "cloud": {"advertise": "raw-capacity", "boot": "10s", "flavors": set_ups[0].flavors, "pools": pools},
        "setup": Vec::from_iter(set_ups.iter().flat_map(|it| it.daemons.iter().chain([&it.pool]))),
        "steps": [{"apply": Vec::from_iter(set_ups.iter().map(|it| &it.workload))}, {"wait": "90s"}],
        "expect": {"objects": set_ups.iter().flat_map(SetUp::counts).collect::<Vec<_>>()},
    })
}

/// Prints each set-up's prediction and outcome, and returns those that disagree.
fn misses(seed: u64) -> Vec<String> {
    let (lab, mut random) = (Lab::new(), ChaCha8Rng::seed_from_u64(seed));
    let mut set_ups: Vec<_> =
        (0..SET_UPS).map(|number| set_up(&format!("set-{number}"), &mut random)).collect();
    set_ups.push(crowded("crowded"));
    lab.write("agreement.json", scenario(&set_ups).to_string());
    let prediction =
        lab.churnlab(&["check", "agreement.json", "--format", "json"]).summaries().remove(0);
    let run = lab.run(&["agreement.json"]).exits(0).run_of("default");
    let mut values = list(&run["checks"]).iter().map(|check| check["value"].as_f64().unwrap());
    let mut misses = Vec::new();
    for set_up @ SetUp { name, .. } in &set_ups {
        let counts: Vec<_> = set_up.counts().iter().map(|_| values.next().unwrap()).collect();
        let gaps =
            list(&prediction["variants"][0]["gaps"]).iter().filter(|gap| gap["pool"] == *name);
        let mut outcomes =
            gaps.flat_map(|gap| list(&gap["workloads"])).filter_map(|it| it["outcome"].as_str());
        let predicted = outcomes.find(|it| *it != "at-risk").unwrap_or("settles");
        let observed = match counts[..] {
            [claims, pending, ..] if claims > 3.0 && pending > 0.0 => "loops",
            [_, _, daemons] if daemons > 0.0 => "crowds-out",
            _ => "settles",
        };
        let line =
            format!("seed {seed} {name}: predicted {predicted}, observed {observed} {counts:?}");
        println!("{line}");
        if predicted != observed {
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
