//! The lab's answer to "can this pod run in this pool, and on what" against Karpenter's, on seeded random set-ups.
//! Each has a pool of its own, so that one cluster holds many.

use std::collections::BTreeMap;

use churnlab_explore::predict::Model;
use churnlab_scenario::Overrides;
use rand::rngs::ChaCha8Rng;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use serde_json::{Value, json};

use crate::support::{Lab, list, show};

const SET_UPS: usize = 40;

/// Each label with values to ask for, of which the last is on no flavor.
const LABELS: [(&str, &[&str]); 6] = [
    ("kubernetes.io/arch", &["amd64", "arm64"]),
    ("topology.kubernetes.io/zone", &["zone-a", "zone-b", "zone-c"]),
    ("karpenter.sh/capacity-type", &["on-demand", "spot"]),
    ("node.kubernetes.io/instance-type", &["size-1", "size-2", "size-3", "size-4", "size-5"]),
    ("example.com/generation", &["1", "2", "3"]),
    ("team", &["a", "b"]),
];

fn flavors() -> Vec<Value> {
    let flavor = |size: u32| {
        let offering = |zone, capacity_type, price: u32| json!({"zone": zone, "capacityType": capacity_type, "price": price});
        let mut offerings = vec![offering("zone-a", "on-demand", size * 10)];
        offerings.extend((size != 2).then(|| offering("zone-b", "on-demand", size * 10 + 1)));
        offerings.extend((size > 2).then(|| offering("zone-b", "spot", size * 4)));
        let mut capacity =
            json!({"cpu": size * 2, "memory": format!("{}Gi", [4, 16, 8, 32][size as usize - 1])});
        if size == 4 {
            capacity["example.com/gpu"] = json!(1);
        }
        json!({
            "name": format!("size-{size}"), "arch": if size == 3 { "arm64" } else { "amd64" },
            "labels": {"example.com/generation": size.div_ceil(2).to_string()}, "capacity": capacity, "offerings": offerings,
        })
    };
    (1..=4).map(flavor).collect()
}

fn rules(most: usize, random: &mut ChaCha8Rng) -> Vec<Value> {
    let count = random.random_range(0..=most);
    let labels = Vec::from_iter(LABELS.sample(random, count));
    let rule = |(key, values): &(&str, &[&str])| {
        let count = random.random_range(1..=2);
        let some = Vec::from_iter(values.sample(random, count));
        match random.random_range(0..10) {
            0 => json!({"key": key, "operator": "Exists"}),
            1 if key.ends_with("generation") => {
                json!({"key": key, "operator": "Gt", "values": ["1"]})
            }
            2..=4 => json!({"key": key, "operator": "NotIn", "values": some[..1]}),
            _ => json!({"key": key, "operator": "In", "values": some}),
        }
    };
    labels.into_iter().map(rule).collect()
}

fn set_up(name: &str, random: &mut ChaCha8Rng) -> Vec<Value> {
    let own = json!({"karpenter.sh/nodepool": name});
    let mut pool = json!({"disruption": {"consolidateAfter": "Never"}, "template": {"spec": {"requirements": rules(2, random)}}});
    let mut container = json!({"name": "main", "image": "pause", "resources": {"requests": {
        "cpu": format!("{}m", random.random_range(1..=65) * 100), "memory": format!("{}Gi", random.random_range(1..=18)),
    }}});
    let (mut pod, mut objects) = (json!({"nodeSelector": own}), Vec::new());
    let terms = Vec::from_iter(
        (0..random.random_range(0..=2)).map(|_| rules(2, random)).filter(|it| !it.is_empty()),
    );
    if !terms.is_empty() {
        let terms = Vec::from_iter(terms.iter().map(|it| json!({"matchExpressions": it})));
        pod["affinity"]["nodeAffinity"]["requiredDuringSchedulingIgnoredDuringExecution"]["nodeSelectorTerms"] =
            terms.into();
    }
    let wants_port = random.random_bool(0.2);
    let port = json!([{"containerPort": 80, "hostPort": 80}]);
    if random.random_bool(0.2) {
        pool["template"]["spec"]["taints"] =
            json!([{"key": "special", "value": "yes", "effect": "NoSchedule"}]);
        pod["tolerations"] =
            json!([{"key": "special", "value": (["yes", "yes", "no"].choose(random))}]);
    }
    if random.random_bool(0.25) {
        pool["limits"] = json!({"cpu": random.random_range(1..=7)});
    }
    if random.random_bool(0.1) {
        pool["template"]["spec"]["requirements"]
            .as_array_mut()
            .unwrap()
            .push(json!({"key": LABELS[3].0, "operator": "Exists", "minValues": 2}));
    }
    if random.random_bool(0.1) {
        container["resources"]["limits"] = json!({"example.com/gpu": 1});
    }
    if wants_port {
        container["ports"] = port.clone();
    }
    if random.random_bool(0.3) {
        let mut agent = json!({"name": "main", "image": "pause", "resources": {"requests": {"cpu": format!("{}m", random.random_range(1..=15) * 100)}}});
        if random.random_bool(0.4) {
            agent["ports"] = port;
        }
        // Karpenter takes a DaemonSet for the pod of the same name, and then misses their clash over a port.
        let (labels, name) = (json!({"app": name}), format!("{name}-agent"));
        objects.push(json!({"apiVersion": "apps/v1", "kind": "DaemonSet", "metadata": {"name": name}, "spec": {
            "selector": {"matchLabels": labels},
            "template": {"metadata": {"labels": labels}, "spec": {"nodeSelector": own, "tolerations": [{"operator": "Exists"}], "containers": [agent]}},
        }}));
    }
    pod["containers"] = json!([container]);
    objects.push(json!({"apiVersion": "karpenter.sh/v1", "kind": "NodePool", "metadata": {"name": name}, "spec": pool}));
    objects
        .push(json!({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": name}, "spec": pod}));
    objects
}

/// The set-ups on which the two differ.
fn misses(seed: u64) -> Vec<String> {
    let (lab, random) = (Lab::new(), &mut ChaCha8Rng::seed_from_u64(seed));
    let names = Vec::from_iter((0..SET_UPS).map(|number| format!("set-{number}")));
    let set_ups = Vec::from_iter(names.iter().map(|name| set_up(name, random)));
    let scenario = json!({
        "apiVersion": "churnlab/v1", "kind": "Scenario", "name": "agreement", "karpenter": {"version": "v1.14.1"},
        "cloud": {"boot": "5s", "flavors": flavors()}, "setup": set_ups.concat(), "steps": [{"wait": "50s"}],
    });
    let plans = churnlab_scenario::load_from(
        &churnlab_documents::Disk,
        &lab.write("agreement.json", scenario.to_string()),
        &Overrides::default(),
    )
    .unwrap()
    .plans;
    let model = Model::of(&plans[0]).unwrap();
    let predicted =
        BTreeMap::from_iter(model.fates().into_iter().map(|(_, fate)| (fate.pool, fate.flavor)));

    let run = lab.run(&["agreement.json"]).exits(0).run_of("default");
    let journal =
        std::fs::read_to_string(lab.run_folders()[0].join("default/1/events.jsonl")).unwrap();
    let entries = journal.lines().rev().map(|line| serde_json::from_str::<Value>(line).unwrap());
    let text = |value: &Value| value.as_str().unwrap().to_owned();
    let launched = BTreeMap::from_iter(
        entries
            .filter(|it| it["event"] == "launched")
            .map(|it| (text(&it["pool"]), text(&it["flavor"]))),
    );
    show(&format!(
        "seed {seed}: Karpenter launched a node in {} of {SET_UPS} set-ups",
        launched.len()
    ));
    assert!(
        (SET_UPS / 5..SET_UPS * 4 / 5).contains(&launched.len()),
        "the set-ups are too alike to show much"
    );

    let miss = |(name, objects): (&String, &Vec<Value>)| {
        let finding = list(&run["findings"])
            .iter()
            .find(|it| it["evidence"]["objects"][0] == format!("Pod/default/{name}"));
        let is_ruled_out =
            finding.is_some_and(|it| !text(&it["message"]).contains("finds nothing"));
        let (predicted, launched) = (predicted.get(name), launched.get(name));
        (predicted != launched || is_ruled_out == launched.is_some())
            .then(|| format!("seed {seed} {name}: predicted {predicted:?}, launched {launched:?}, ruled out: {is_ruled_out}\n{}", json!(objects)))
    };
    names.iter().zip(&set_ups).filter_map(miss).collect()
}

#[test]
fn placement_agrees_with_karpenter_on_120_set_ups() {
    let misses = Vec::from_iter((1..=3).flat_map(misses));
    assert!(misses.is_empty(), "{}", misses.join("\n"));
}
