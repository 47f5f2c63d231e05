//! Sorts what is kept into files.

use std::collections::BTreeSet;

use churnlab_documents::to_yaml;
use serde_json::{Value, json};

use crate::dump::Dump;
use crate::object::Object;
use crate::workloads::Workloads;

/// Keeps each file well within the size that a scenario may read.
const OBJECTS_PER_FILE: usize = 2000;

/// Paths and their text, in the order in which they must be applied.
pub(crate) fn files(
    dump: &Dump,
    workloads: &Workloads<'_>,
    volumes: &[Value],
    autoscalers: Vec<&Value>,
) -> Vec<(String, String)> {
    let (rules, pools) = (rules(dump, workloads), pools(dump));
    let objects = workloads.all.values().map(|workload| &workload.object.manifest);
    let (daemons, others) = objects.partition(|object| object["kind"] == "DaemonSet");
    let groups: [(&str, Vec<&Value>); 6] = [
        ("rules", rules.iter().collect()),
        ("pools", pools.iter().collect()),
        ("volumes", volumes.iter().collect()),
        ("daemonsets", daemons),
        ("workloads", others),
        ("autoscalers", autoscalers),
    ];
    let mut files = Vec::new();
    for (stem, objects) in groups {
        for (number, chunk) in (1..).zip(objects.chunks(OBJECTS_PER_FILE)) {
            let suffix = if number == 1 { String::new() } else { format!("-{number}") };
            files
                .push((format!("manifests/{stem}{suffix}.yaml"), documents(chunk.iter().copied())));
        }
    }
    files
}

pub(crate) fn documents<'a>(objects: impl IntoIterator<Item = &'a Value>) -> String {
    Vec::from_iter(objects.into_iter().map(to_yaml)).join("---\n")
}

fn rules(dump: &Dump, workloads: &Workloads<'_>) -> Vec<Value> {
    let inhabited: BTreeSet<_> = workloads.all.keys().map(|id| id.namespace.as_str()).collect();
    // A namespace matters only for labels of its own, which pod affinities may select.
    let matters = |namespace: &&Object| {
        inhabited.contains(namespace.name())
            && namespace.labels().keys().any(|key| key != "kubernetes.io/metadata.name")
    };
    let others = ["PriorityClass", "RuntimeClass", "LimitRange", "PodDisruptionBudget"];
    let given =
        dump.all("Namespace").filter(matters).chain(others.iter().flat_map(|it| dump.all(it)));
    let priority_class = |(name, value)| json!({"apiVersion": "scheduling.k8s.io/v1", "kind": "PriorityClass", "metadata": {"name": name}, "value": value});
    let missing = workloads.missing_priorities.iter().map(priority_class);
    let runtime_class = |name| json!({"apiVersion": "node.k8s.io/v1", "kind": "RuntimeClass", "metadata": {"name": name}, "handler": "unknown"});
    let missing = missing.chain(workloads.missing_runtimes.iter().map(runtime_class));
    given.map(|object| object.manifest.clone()).chain(missing).collect()
}

fn pools(dump: &Dump) -> Vec<Value> {
    let kinds = ["EC2NodeClass", "NodeOverlay", "NodePool"];
    kinds.iter().flat_map(|kind| dump.all(kind)).map(|it| it.manifest.clone()).collect()
}
