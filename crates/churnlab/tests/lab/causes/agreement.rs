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

/// Ties the pod to a volume or to other pods, in one of the ways that the table of fields allows.
fn entangle(objects: &mut Vec<Value>, random: &mut ChaCha8Rng) {
    let word = |record: &str, field: &str, random: &mut ChaCha8Rng| {
        let row = churnlab_fields::record(record).iter().find(|row| row.name == field).unwrap();
        let churnlab_fields::Type::OneOf(words) = &row.of else { panic!("{field} is no enum") };
        *words.choose(random).unwrap()
    };
    let mut pod = objects.pop().unwrap();
    let name = pod["metadata"]["name"].clone();
    pod["metadata"]["labels"] = json!({"set": name});
    let key = *[LABELS[1].0, LABELS[2].0, "team", "kubernetes.io/hostname"].choose(random).unwrap();
    let selector = json!({"matchLabels": {"set": if random.random_bool(0.7) { name.clone() } else { json!("nobody") }}});
    let term = json!({"topologyKey": key, "labelSelector": selector});
    match random.random_range(0..5) {
        0 => {
            let count = random.random_range(1..=2);
            let zones = json!([{"matchLabelExpressions": [{"key": LABELS[1].0, "values": Vec::from_iter(LABELS[1].1.sample(random, count))}]}]);
            objects.push(json!({
                "apiVersion": "storage.k8s.io/v1", "kind": "StorageClass", "metadata": {"name": name},
                "provisioner": "disk.example.com", "volumeBindingMode": "WaitForFirstConsumer", "allowedTopologies": zones,
            }));
            objects.push(json!({
                "apiVersion": "v1", "kind": "PersistentVolumeClaim", "metadata": {"name": name},
                "spec": {"storageClassName": name, "accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}},
            }));
            pod["spec"]["volumes"] =
                json!([{"name": "data", "persistentVolumeClaim": {"claimName": name}}]);
        }
        1 => {
            let mut spread = term;
            spread["maxSkew"] = json!(1);
            for field in ["whenUnsatisfiable", "nodeAffinityPolicy", "nodeTaintsPolicy"] {
                spread[field] = json!(word("TopologySpreadConstraint", field, random));
            }
            pod["spec"]["topologySpreadConstraints"] = json!([spread]);
        }
        2 => {
            pod["spec"]["affinity"]["podAffinity"]["requiredDuringSchedulingIgnoredDuringExecution"] =
                json!([term])
        }
        3 => {
            pod["spec"]["affinity"]["podAntiAffinity"]["requiredDuringSchedulingIgnoredDuringExecution"] =
                json!([term])
        }
        _ => {
            let pool = &mut objects.last_mut().unwrap()["spec"]["template"]["spec"];
            pool["taints"] = json!([{"key": "other", "effect": word("Taint", "effect", random)}]);
        }
    }
    objects.push(pod);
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

/// The set-ups on which the two differ. A prediction knows nothing of volumes and other pods, so only a finding can judge those.
fn misses(seed: u64, are_entangled: bool) -> Vec<String> {
    let (lab, random) = (Lab::new(), &mut ChaCha8Rng::seed_from_u64(seed));
    let names = Vec::from_iter((0..SET_UPS).map(|number| format!("set-{number}")));
    let mut set_ups = Vec::from_iter(names.iter().map(|name| set_up(name, random)));
    set_ups.iter_mut().filter(|_| are_entangled).for_each(|objects| entangle(objects, random));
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
        (SET_UPS / if are_entangled { 10 } else { 5 }..SET_UPS * 4 / 5).contains(&launched.len()),
        "the set-ups are too alike to show much"
    );

    let miss = |(name, objects): (&String, &Vec<Value>)| {
        let finding = list(&run["findings"])
            .iter()
            .find(|it| it["evidence"]["objects"][0] == format!("Pod/default/{name}"));
        let is_ruled_out =
            finding.is_some_and(|it| !text(&it["message"]).contains("own rules do not say"));
        let (predicted, launched) = (predicted.get(name), launched.get(name));
        (predicted != launched && !are_entangled || is_ruled_out == launched.is_some())
            .then(|| format!("seed {seed} {name}: predicted {predicted:?}, launched {launched:?}, ruled out: {is_ruled_out}\n{}", json!(objects)))
    };
    names.iter().zip(&set_ups).filter_map(miss).collect()
}

#[test]
fn placement_agrees_with_karpenter_on_120_set_ups() {
    let misses = Vec::from_iter((1..=3).flat_map(|seed| misses(seed, false)));
    assert!(misses.is_empty(), "{}", misses.join("\n"));
}

#[test]
#[ignore = "takes minutes"]
fn nightly_placement_agrees_on_520_set_ups_with_volumes_spreads_and_affinities() {
    let misses = Vec::from_iter((4..=16).flat_map(|seed| misses(seed, true)));
    assert!(misses.is_empty(), "{}", misses.join("\n"));
}
