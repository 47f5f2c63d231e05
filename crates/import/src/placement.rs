//! The nodes that exist at time zero, and which pods sit on them.

use std::collections::{BTreeMap, BTreeSet};

use churnlab_scenario::labels::{ARCH, CAPACITY_TYPE, FLAVOR, INITIALIZED, OS, POOL, ZONE};
use churnlab_scenario::{Figures, Flavor, MOST_STARTING_NODES};
use serde_json::{Value, json};

use crate::dump::Dump;
use crate::fleet::Launchable;
use crate::json::{items, pick, put, text};
use crate::notes::Notes;
use crate::object::{Id, Object};
use crate::workloads::{Workload, Workloads};

/// The nodes that Karpenter does not own. Bare pods that are on them stay there.
pub(crate) fn fixed_nodes(
    dump: &Dump,
    workloads: &mut Workloads<'_>,
    notes: &mut Notes,
) -> Vec<Value> {
    let mut keys = workloads.node_keys();
    keys.extend([ZONE, ARCH, OS].map(str::to_owned));
    let mut nodes = BTreeMap::new();
    for node in dump.all("Node").filter(|node| node.label(POOL).is_none()) {
        match &node.facts.figures {
            Some(figures)
                if node.spec()["unschedulable"] != true && nodes.len() < MOST_STARTING_NODES =>
            {
                nodes.insert(node.name(), fixed_node(node, figures, &keys));
            }
            _ => notes.about(
                "These nodes are cordoned, report no size or are over the limit, and are left out",
                node.name(),
            ),
        }
    }
    for (id, workload) in &mut workloads.all {
        let Some(node) = workload.nodes.iter().find(|node| nodes.contains_key(*node)) else {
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

/// A Node of Karpenter's, with what the lab will launch in its place.
struct Starter<'a> {
    node: &'a Object,
    pool: &'a Object,
    flavor: &'a Flavor,
}

/// Karpenter's nodes that hold a workload's pod.
pub(crate) fn layout(
    dump: &Dump,
    workloads: &Workloads<'_>,
    launchable: &Launchable<'_>,
    notes: &mut Notes,
) -> Vec<Value> {
    let mut residents: BTreeMap<&str, Vec<_>> = BTreeMap::new();
    for (id, workload) in &workloads.all {
        // In mid-rollout there are more pods than the workload will make.
        for node in workload.nodes.iter().take(workload.replicas() as usize) {
            residents.entry(node).or_default().push((id, workload));
        }
    }
    let mut layout = Vec::new();
    for node in dump.all("Node").filter(|node| node.label(POOL).is_some()) {
        match (residents.get(node.name()), Starter::of(node, dump, launchable)) {
            (None, _) => notes.about("These nodes hold no workload, and are left out", node.name()),
            (Some(residents), Some(starter)) if layout.len() < MOST_STARTING_NODES => {
                layout.push(starter.written(residents, notes));
            }
            _ => notes.about(
                "These nodes are static, drifted or over the limit, so their pods start pending",
                node.name(),
            ),
        }
    }
    layout
}

impl<'a> Starter<'a> {
    fn of(node: &'a Object, dump: &'a Dump, launchable: &Launchable<'a>) -> Option<Self> {
        let pool = dump.get("NodePool", node.label(POOL)?)?;
        let flavor =
            launchable.get(pool.name())?.iter().find(|it| node.flavor() == Some(&it.name))?;
        Some(Self { node, pool, flavor })
    }

    fn written(&self, residents: &[(&Id, &Workload<'_>)], notes: &mut Notes) -> Value {
        let mut pods: BTreeMap<String, u32> = BTreeMap::new();
        for (id, workload) in residents {
            // The layout binds pods past the scheduler, and cannot tell one replica from another.
            if workload.has_zoned_replicas {
                notes.about("The scheduler places the pods of these, by their volumes' zones", id);
            } else if let Some(key) = self.lost_label(workload) {
                notes.about(
                    "A node cannot be given its value of these labels, so pods that select by them start pending",
                    key,
                );
            } else {
                *pods.entry(id.to_string()).or_default() += 1;
            }
        }
        let mut written = json!({"pool": self.pool.name(), "flavor": self.flavor.name});
        put(&mut written, "zone", json!(self.node.label(ZONE)));
        written["capacityType"] = self.capacity_type().into();
        put(&mut written, "pods", json!(pods));
        written
    }

    fn capacity_type(&self) -> &str {
        if self.node.label(CAPACITY_TYPE) == Some("spot") { "spot" } else { "on-demand" }
    }

    /// One that the workload selects by, and that the new node may not share with the real one.
    fn lost_label<'w>(&self, workload: &'w Workload<'_>) -> Option<&'w String> {
        let mut selected = workload.node_keys.selected.iter();
        selected.find(|key| self.node.label(key).is_some_and(|real| self.label(key) != Some(real)))
    }

    /// What the new node is sure to have.
    fn label(&self, key: &str) -> Option<&str> {
        let only_value = |rule: &'a Value| match items(&rule["values"]) {
            [value] if rule["key"] == key && rule["operator"] == "In" => value.as_str(),
            _ => None,
        };
        match key {
            POOL | FLAVOR | ZONE | INITIALIZED => self.node.label(key),
            CAPACITY_TYPE => Some(self.capacity_type()),
            _ => (self.flavor.labels.get(key).map(String::as_str))
                .or(self.pool.template_labels()[key].as_str())
                .or_else(|| self.pool.requirements().iter().find_map(only_value)),
        }
    }
}
