//! Workloads made from their pods, where the input lacks the controller or the lab cannot run it.

use std::collections::BTreeMap;

use churnlab_fields::stand_ins::ROLLOUT_HASH;
use churnlab_k8s::labels::{Labels, OF_JOBS};
use serde_json::json;

use crate::json::{pick, remove};
use crate::object::{Facts, Id, Object};
use crate::slim::{REVISION_LABELS, TEMPLATE_HASH};

/// Keeps the selectors of stand-ins apart, as an operator's pods may all have the same labels.
const STAND_IN: &str = "churnlab/stand-in";

/// The workload that a ReplicaSet's or DaemonSet's pod belongs to, going by names alone.
pub(crate) fn home_by_name(controller: &Id, pod: &Object) -> Id {
    if controller.kind == "DaemonSet" {
        return controller.clone();
    }
    let suffix =
        format!("-{}", pod.label(TEMPLATE_HASH).or(pod.label(ROLLOUT_HASH)).unwrap_or_default());
    let name = controller.name.strip_suffix(&suffix).unwrap_or(&controller.name);
    Id::new("Deployment", &controller.namespace, name)
}

pub(crate) fn from_pod(id: &Id, pod: &Object) -> Object {
    let mut labels = own_labels(pod);
    if labels.is_empty() {
        labels.insert("app".to_owned(), id.name.clone());
    }
    workload(id, pod, &labels)
}

/// A Deployment for each set of alike pods of one owner, named after the first. It brings them back as the owner would.
pub(crate) fn stand_ins<'a>(
    pods: impl IntoIterator<Item = &'a Object>,
    is_taken: impl Fn(&Id) -> bool,
) -> Vec<(Object, Vec<&'a Object>)> {
    let mut alike: BTreeMap<_, Vec<&Object>> = BTreeMap::new();
    for pod in pods {
        let mut looks = pod.manifest.clone();
        remove(&mut looks, "/metadata", &["name"]);
        alike.entry((pod.owner(), looks.to_string())).or_default().push(pod);
    }
    let stand_in = |(number, pods): (u64, Vec<&'a Object>)| {
        let mut id = Id { kind: "Deployment".to_owned(), ..pods[0].id() };
        while is_taken(&id) {
            id.name += "-pods";
        }
        let mut labels = own_labels(pods[0]);
        labels.insert(STAND_IN.to_owned(), number.to_string());
        let mut object = workload(&id, pods[0], &labels);
        object.manifest["spec"]["replicas"] = pods.len().into();
        (object, pods)
    };
    (1..).zip(alike.into_values()).map(stand_in).collect()
}

fn own_labels(pod: &Object) -> Labels {
    let mut labels = pod.labels();
    labels.retain(|key, _| !REVISION_LABELS.iter().chain(&OF_JOBS).any(|it| it == key));
    labels
}

fn workload(id: &Id, pod: &Object, labels: &Labels) -> Object {
    let mut metadata = pick(&pod.manifest["metadata"], &["annotations"]);
    metadata["labels"] = json!(labels);
    let mut spec = pod.spec().clone();
    // These kinds allow only the default.
    remove(&mut spec, "", &["restartPolicy"]);
    if id.kind == "DaemonSet" {
        // Its controller replaced this with the name of the pod's own node.
        remove(&mut spec, "/affinity", &["nodeAffinity"]);
    }
    let manifest = json!({
        "apiVersion": "apps/v1",
        "kind": id.kind,
        "metadata": {"name": id.name, "namespace": id.namespace},
        "spec": {"selector": {"matchLabels": labels}, "template": {"metadata": metadata, "spec": spec}},
    });
    Object { manifest, facts: Facts { untested: pod.facts.untested.clone(), ..Facts::default() } }
}
