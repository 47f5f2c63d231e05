//! The nodes that exist at time zero, and which pods sit on them.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, json};

use crate::dump::Dump;
use crate::fleet::{actual_figures, flavor_name};
use crate::json::{CAPACITY_TYPE, POOL, ZONE, items, label, labels, name, pick, put, text};
use crate::notes::Notes;
use crate::workloads::Workloads;

/// The most that a scenario's `nodes` and `layout` may each hold.
const MOST_NODES: usize = 5000;

/// The nodes that Karpenter does not own. Bare pods that are on them stay there.
pub(crate) fn fixed_nodes(
    dump: &Dump,
    selected: &BTreeSet<String>,
    workloads: &mut Workloads<'_>,
    notes: &mut Notes,
) -> Vec<Value> {
    let mut nodes = BTreeMap::new();
    for node in dump.all("Node").filter(|node| label(node, POOL).is_none()) {
        let figures = actual_figures(node).filter(|_| node["spec"]["unschedulable"] != true);
        let Some(figures) = figures.filter(|_| nodes.len() < MOST_NODES) else {
            notes.about(
                "These nodes are cordoned, report no size or are over the limit, and are left out",
                name(node),
            );
            continue;
        };
        let mut labels = labels(node);
        labels.retain(|key, _| {
            selected.contains(key)
                || [ZONE, "kubernetes.io/arch", "kubernetes.io/os"].contains(&&**key)
        });
        let taints = items(&node["spec"]["taints"]).iter();
        let taints = taints.filter(|taint| !text(&taint["key"]).starts_with("node.kubernetes.io/"));
        let mut written = json!({"name": name(node), "flavor": {
            "name": flavor_name(node).unwrap_or("unmanaged"),
            "price": 0,
            "capacity": figures.capacity,
            "allocatable": figures.allocatable,
        }});
        put(&mut written, "labels", json!(labels));
        put(
            &mut written,
            "taints",
            taints.map(|it| pick(it, &["key", "value", "effect"])).collect(),
        );
        nodes.insert(name(node), written);
    }
    for (id, workload) in &mut workloads.all {
        let Some(node) = workload.nodes.iter().find(|node| nodes.contains_key(*node)) else {
            continue;
        };
        match id.kind.as_str() {
            "Pod" => put(&mut workload.object["spec"], "nodeName", json!(node)),
            "DaemonSet" => {}
            _ => notes.about(
                "The scheduler places again the pods that these have outside Karpenter's nodes",
                id,
            ),
        }
    }
    nodes.into_values().collect()
}

/// Karpenter's nodes that hold a workload's pod. `launchable` has the flavors of each pool.
pub(crate) fn layout(
    dump: &Dump,
    workloads: &Workloads<'_>,
    launchable: &BTreeMap<&str, Vec<&str>>,
    notes: &mut Notes,
) -> Vec<Value> {
    let mut pods: BTreeMap<&str, BTreeMap<String, u32>> = BTreeMap::new();
    for (id, workload) in &workloads.all {
        // In mid-rollout there are more pods than the workload will make.
        let bound = workload.nodes.iter().filter(|node| !node.is_empty());
        for node in bound.take(workload.replicas() as usize) {
            *pods.entry(node).or_default().entry(id.to_string()).or_default() += 1;
        }
    }
    let mut layout = Vec::new();
    for node in dump.all("Node") {
        let Some(pool) = label(node, POOL) else { continue };
        let Some(pods) = pods.get(name(node)) else {
            notes.about("These nodes hold no workload, and are left out", name(node));
            continue;
        };
        let is_offered = |flavor: &&str| launchable.get(pool).is_some_and(|it| it.contains(flavor));
        let Some(flavor) =
            flavor_name(node).filter(is_offered).filter(|_| layout.len() < MOST_NODES)
        else {
            notes.about(
                "These nodes are static, drifted or over the limit, so their pods start pending",
                name(node),
            );
            continue;
        };
        let is_spot = label(node, CAPACITY_TYPE) == Some("spot");
        let mut written = json!({"pool": pool, "flavor": flavor});
        put(&mut written, "zone", json!(label(node, ZONE)));
        written["capacityType"] = json!(if is_spot { "spot" } else { "on-demand" });
        written["pods"] = json!(pods);
        layout.push(written);
    }
    layout
}
