//! The `aws` catalog's flavors: the common types of `ec2`, with only their plainest figures and labels.

use churnlab_documents::tree::{Node, Scalar};
use churnlab_k8s::labels::AWS_MEMORY;
use serde_json::{Map, Value, json};

const SIZES: [&str; 6] = ["medium", "large", "xlarge", "2xlarge", "4xlarge", "8xlarge"];

/// Each family, with its smallest and its largest size in the catalog.
const FAMILIES: [(&str, &str, &str); 11] = [
    ("c5", "large", "4xlarge"),
    ("c6i", "large", "8xlarge"),
    ("c7g", "large", "8xlarge"),
    ("m5", "large", "8xlarge"),
    ("m6i", "large", "8xlarge"),
    ("m7g", "large", "8xlarge"),
    ("r5", "large", "8xlarge"),
    ("r6i", "large", "8xlarge"),
    ("r7g", "large", "8xlarge"),
    ("t3", "medium", "2xlarge"),
    ("t4g", "medium", "2xlarge"),
];

/// Each follows `karpenter.k8s.aws/instance-` in the key of a label.
const LABELS: [&str; 8] =
    ["category", "family", "generation", "size", "cpu", "memory", "hypervisor", "cpu-manufacturer"];

/// The heading of the `ec2` table and the rows of the common types. Reading only these keeps the catalog quick.
pub(crate) fn rows(table: &str) -> String {
    let row_of = |name: String| table.lines().find(|row| row.starts_with(&name));
    let rows = names().filter_map(|name| row_of(name + ","));
    table.lines().take(1).chain(rows).collect::<Vec<_>>().join("\n")
}

fn names() -> impl Iterator<Item = String> {
    FAMILIES.into_iter().flat_map(|(family, smallest, largest)| {
        let position = |wanted| SIZES.iter().position(|size| *size == wanted).unwrap_or_default();
        let sizes = &SIZES[position(smallest)..=position(largest)];
        sizes.iter().map(move |size| format!("{family}.{size}"))
    })
}

/// Keeps what the catalog has of a row. Numbers get their type back, since a scenario's hash covers it.
pub(crate) fn abridge(row: &Node) -> Node {
    let cells = row.to_json();
    let typed = |cell: &Value| Scalar::plain(cell.as_str().unwrap_or_default()).to_json();
    let [cpu, memory, pods] = ["cpu", "memory", "pods"].map(|name| typed(&cells["capacity"][name]));
    let keys = LABELS.map(|name| format!("karpenter.k8s.aws/instance-{name}"));
    let labels: Map<_, _> =
        keys.iter().map(|key| (key.clone(), typed(&cells["labels"][key]))).collect();
    let gibibytes = labels[AWS_MEMORY].as_u64().map(|mebibytes| mebibytes / 1024);
    let mut flavor = json!({
        "name": cells["name"],
        "price": typed(&cells["price"]),
        "nominal": {"vcpu": cpu, "memoryGB": gibibytes},
        "capacity": {"cpu": cpu, "memory": memory, "pods": pods},
        "labels": labels,
    });
    if cells["arch"] != "amd64" {
        flavor["arch"] = cells["arch"].clone();
    }
    Node::from_json(&row.at, &flavor)
}
