//! What admission did to the cluster's pods. The lab runs no webhook, so it takes their result.

use serde_json::Value;

use crate::json::{entries, items, put, resources, text};
use crate::notes::Notes;
use crate::object::{Id, Object};
use crate::slim::CONTAINER_LISTS;

/// Policies fill these in where a template leaves them out.
const DEFAULTED: [&str; 4] =
    ["affinity", "topologySpreadConstraints", "priorityClassName", "runtimeClassName"];

pub(crate) fn follow_real_pod(id: &Id, spec: &mut Value, pod: &Object, notes: &mut Notes) {
    let real = pod.spec();
    if sizes(real) != sizes(spec) {
        notes.about(
            "These take the containers of their newest pod, whose requests differ from the template's",
            id,
        );
        CONTAINER_LISTS.iter().for_each(|list| put(spec, list, real[list].clone()));
    }
    let before = spec.clone();
    let mut tolerations = items(&spec["tolerations"]).to_vec();
    for toleration in items(&real["tolerations"]) {
        if !is_added_anyway(toleration, id) && !tolerations.iter().any(|it| is_same(it, toleration))
        {
            tolerations.push(toleration.clone());
        }
    }
    put(spec, "tolerations", tolerations.into());
    for (key, value) in entries(&real["nodeSelector"]) {
        if spec["nodeSelector"].get(key).is_none() {
            spec["nodeSelector"][key] = value.clone();
        }
    }
    // A DaemonSet's controller gives each pod an affinity for its own node.
    for key in DEFAULTED.into_iter().filter(|key| id.kind != "DaemonSet" || *key != "affinity") {
        if spec.get(key).is_none() {
            put(spec, key, real[key].clone());
        }
    }
    if *spec != before {
        notes.about(
            "These take the tolerations and placement that admission gave their newest pod",
            id,
        );
    }
}

/// JSON pointers to the containers, tolerations, selectors and whole fields that a template lacks.
pub(crate) fn additions(template: &Value, admitted: &Value) -> Vec<String> {
    let mut added = Vec::new();
    for (field, value) in entries(admitted) {
        let is_own = |item: &Value| {
            items(&template[field])
                .iter()
                .any(|own| own == item || item["name"].is_string() && own["name"] == item["name"])
        };
        if field == "tolerations" || CONTAINER_LISTS.contains(&field.as_str()) {
            let new = items(value).iter().enumerate().filter(|(_, item)| !is_own(item));
            added.extend(new.map(|(place, _)| format!("/{field}/{place}")));
        } else if field == "nodeSelector" {
            let new = entries(value).filter(|(key, _)| template[field].get(key).is_none());
            added.extend(new.map(|(key, _)| format!("/{field}/{}", key.replace('/', "~1"))));
        } else if template.get(field).is_none() {
            added.push(format!("/{field}"));
        }
    }
    added
}

pub(crate) fn sizes(spec: &Value) -> [Vec<churnlab_k8s::Resources>; 2] {
    let size = |container: &Value| {
        let mut requests = resources(&container["resources"]["limits"]);
        requests.extend(resources(&container["resources"]["requests"]));
        requests
    };
    CONTAINER_LISTS.map(|list| Vec::from_iter(items(&spec[list]).iter().map(size)))
}

/// By the lab's own API server, or its DaemonSet controller.
fn is_added_anyway(toleration: &Value, id: &Id) -> bool {
    text(&toleration["key"]).starts_with("node.kubernetes.io/")
        && (id.kind == "DaemonSet" || toleration["tolerationSeconds"] == 300)
}

fn is_same(one: &Value, other: &Value) -> bool {
    let exists = |it: &Value| it["operator"] == "Exists";
    exists(one) == exists(other)
        && ["key", "value", "effect"].iter().all(|key| text(&one[key]) == text(&other[key]))
}
