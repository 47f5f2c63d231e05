//! Makes a manifest, as people write or dump it, fit for a server-side apply in the lab.

use crate::error::Result;
use crate::tree::{Content, Node, Scalar, Type};

/// Kubernetes wants text for every scalar directly under these keys, even one that looks like a number.
const TEXT_UNDER: [&str; 10] = [
    "labels",
    "annotations",
    "matchLabels",
    "nodeSelector",
    "selector",
    "command",
    "args",
    "values",
    "data",
    "stringData",
];
const TEXT_KEYS: [&str; 5] = ["name", "namespace", "image", "price", "priceAdjustment"];
/// The same for one key of each item in a list.
const TEXT_IN_ITEMS: [(&str, &str); 5] = [
    ("env", "value"),
    ("tolerations", "value"),
    ("taints", "value"),
    ("startupTaints", "value"),
    ("budgets", "nodes"),
];
/// Kubernetes wants a number for these keys of a `spec`, even one that a variable or an editor has quoted.
const COUNT_KEYS: [&str; 3] = ["replicas", "parallelism", "completions"];

const SERVER_FIELDS: [&str; 9] = [
    "uid",
    "resourceVersion",
    "generation",
    "creationTimestamp",
    "deletionTimestamp",
    "deletionGracePeriodSeconds",
    "managedFields",
    "selfLink",
    "ownerReferences",
];

pub(super) fn drop_server_fields(object: &mut Node) {
    object.remove("status");
    // A Service's address is from another cluster's range.
    if object.find(&["spec", "clusterIP"]).and_then(Node::as_str).is_some_and(|it| it != "None")
        && let Some(spec) = object.get_mut("spec")
    {
        spec.remove("clusterIP");
        spec.remove("clusterIPs");
    }
    if let Some(metadata) = object.get_mut("metadata") {
        for field in SERVER_FIELDS {
            metadata.remove(field);
        }
    }
}

/// The map that holds `nodeClassRef` in this kind of object.
pub(super) fn claim_spec_path(kind: &str) -> Option<&'static [&'static str]> {
    match kind {
        "NodePool" => Some(&["spec", "template", "spec"]),
        "NodeClaim" => Some(&["spec"]),
        _ => None,
    }
}

pub(super) fn use_lab_node_class(object: &mut Node, kind: &str) {
    let Some(spec) = claim_spec_path(kind).and_then(|path| object.find_mut(path)) else { return };
    let mut class = Node::map_at(&spec.at);
    for (key, value) in
        [("group", "karpenter.kwok.sh"), ("kind", "KWOKNodeClass"), ("name", "default")]
    {
        class.set(&[key], Node::text_at(&spec.at, value));
    }
    spec.set(&["nodeClassRef"], class);
}

/// Gives scalars the type that Kubernetes wants, and checks quantities while their place is still known.
pub(super) fn retype(node: &mut Node, key: &str, parent: &str) -> Result<()> {
    if matches!(parent, "requests" | "limits" | "overhead") && node.as_str().is_some() {
        node.quantity(key)?;
    }
    match &mut node.content {
        Content::Null => Ok(()),
        Content::Scalar(scalar) => {
            let wants_text = TEXT_UNDER.contains(&parent)
                || TEXT_UNDER.contains(&key)
                || TEXT_KEYS.contains(&key)
                || TEXT_IN_ITEMS.contains(&(parent, key));
            let wants_count = parent == "spec" && COUNT_KEYS.contains(&key);
            let is_fraction = scalar.to_json().is_f64();
            match scalar.text.strip_suffix(".0").unwrap_or(&scalar.text).parse::<u32>() {
                _ if wants_text => scalar.of = Type::Text,
                Ok(whole) if wants_count || is_fraction => {
                    *scalar = Scalar::plain(&whole.to_string())
                }
                // No field of Kubernetes holds a fraction: `cpu: 0.5` is a quantity.
                _ if is_fraction => scalar.of = Type::Text,
                _ => {}
            }
            Ok(())
        }
        // A LimitRange's `limits` and a ResourceClaim's `requests` are lists, not quantities.
        Content::List(items) => {
            let key = if matches!(key, "limits" | "requests") { "" } else { key };
            items.iter_mut().try_for_each(|item| retype(item, key, ""))
        }
        Content::Map(entries) => {
            entries.iter_mut().try_for_each(|entry| retype(&mut entry.value, &entry.key, key))
        }
    }
}
