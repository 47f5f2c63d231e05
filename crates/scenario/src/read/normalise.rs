//! Makes a manifest, as people write or dump it, fit for a server-side apply in the lab.

use std::collections::BTreeMap;

use churnlab_documents::tree::{Content, Node};
use churnlab_documents::{Result, retype};
use churnlab_k8s::kinds::pod_path;
use churnlab_k8s::labels::{OF_JOBS, respell_auto_mode, standardise_node_keys};
use churnlab_plan::ObjectRef;
use serde_json::Value;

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
    let text = |path| object.find(path).and_then(Node::as_str);
    if text(&["kind"]) == Some("Job")
        && text(&["spec", "manualSelector"]).is_none_or(|it| it.eq_ignore_ascii_case("false"))
    {
        drop_job_labels(object, &["spec", "selector", "matchLabels"]);
        drop_job_labels(object, &["spec", "template", "metadata", "labels"]);
    }
}

fn drop_job_labels(job: &mut Node, path: &[&str]) {
    let Some(labels) = job.find_mut(path) else { return };
    for key in OF_JOBS {
        labels.remove(key);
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

/// An object of this kind, or a patch of one, as the API server will get it.
pub(super) fn finished(object: Node, kind: &str) -> Result<Value> {
    let mut object = typed(object)?;
    respell_auto_mode(&mut object);
    let pod = pod_path(kind).and_then(|path| object.pointer_mut(path)?.get_mut("spec"));
    pod.into_iter().for_each(standardise_node_keys);
    Ok(object)
}

/// Gives scalars the type that Kubernetes wants, and checks quantities while their place is still known.
pub(super) fn typed(mut object: Node) -> Result<Value> {
    check_quantities(&object, "")?;
    retype(&mut object);
    Ok(object.to_json())
}

fn check_quantities(node: &Node, key: &str) -> Result<()> {
    match &node.content {
        Content::Null | Content::Scalar(_) => Ok(()),
        // A LimitRange's `limits` and a ResourceClaim's `requests` are lists, not quantities.
        Content::List(items) => items.iter().try_for_each(|item| check_quantities(item, "")),
        Content::Map(entries) => entries.iter().try_for_each(|entry| {
            if matches!(key, "requests" | "limits" | "overhead") && entry.value.as_str().is_some() {
                entry.value.quantity(&entry.key)?;
            }
            check_quantities(&entry.value, &entry.key)
        }),
    }
}

/// An object that cannot be typed stays as it is, since the lab may have no use for it.
pub(super) fn all_typed(objects: BTreeMap<ObjectRef, Node>) -> BTreeMap<ObjectRef, Value> {
    let lenient = |node: Node| typed(node.clone()).unwrap_or_else(|_| node.to_json());
    objects.into_iter().map(|(name, node)| (name, lenient(node))).collect()
}
