//! The nodes that Karpenter does not own.

use std::collections::{BTreeMap, BTreeSet};

use churnlab_catalog::Figures;
use churnlab_documents::limits;
use churnlab_k8s::labels::{ARCH, OS, POOL, ZONE};
use serde_json::{Value, json};

use crate::dump::Dump;
use crate::json::{items, pick, put, text};
use crate::notes::Notes;
use crate::object::Object;
use crate::workloads::Workloads;

/// Bare pods that are on them stay there.
pub(crate) fn written(dump: &Dump, workloads: &mut Workloads<'_>, notes: &mut Notes) -> Vec<Value> {
    let mut keys = workloads.node_keys();
    keys.extend([ZONE, ARCH, OS].map(str::to_owned));
    let mut nodes = BTreeMap::new();
    for node in
        dump.all("Node").filter(|node| node.label(POOL).is_none() && !node.facts.is_serverless)
    {
        match &node.facts.figures {
            Some(figures)
                if node.spec()["unschedulable"] != true && nodes.len() < limits::STARTING_NODES =>
            {
                let mut written = fixed_node(node, figures, &keys);
                put(&mut written["flavor"], "attachLimit", json!(dump.attach_limit(node)));
                nodes.insert(node.name(), written);
            }
            _ => notes.about(
                "These nodes are cordoned, report no size or are over the limit, and are left out",
                node.name(),
            ),
        }
    }
    for (id, workload) in &mut workloads.all {
        let Some((_, node)) = workload.placed.iter().find(|(_, node)| nodes.contains_key(node))
        else {
            continue;
        };
        match id.kind.as_str() {
            "Pod" => put(&mut workload.object.manifest["spec"], "nodeName", json!(node)),
            "DaemonSet" => {}
            _ => notes.about(
                "These have pods on nodes that are not Karpenter's, which the scheduler places anew",
                id,
            ),
        }
    }
    nodes.into_values().collect()
}

fn fixed_node(node: &Object, figures: &Figures, label_keys: &BTreeSet<String>) -> Value {
    let mut labels = node.labels();
    labels.retain(|key, _| label_keys.contains(key));
    let taints = (items(&node.spec()["taints"]).iter())
        .filter(|taint| !text(&taint["key"]).starts_with("node.kubernetes.io/"))
        .map(|taint| pick(taint, &["key", "value", "effect"]));
    let mut written = json!({"name": node.name(), "flavor": {
        "name": node.flavor().unwrap_or("unmanaged"),
        "price": 0,
        "capacity": figures.capacity,
        "allocatable": figures.allocatable,
    }});
    put(&mut written, "labels", json!(labels));
    put(&mut written, "taints", taints.collect());
    written
}
