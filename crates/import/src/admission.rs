//! What admission did to the cluster's pods. The lab runs no webhook, so it takes their result.

use churnlab_scenario::Vendor;
use serde_json::Value;

use crate::json::{entries, items, put, resources, text};
use crate::notes::Notes;
use crate::object::{Id, Object};
use crate::provider::Provider;
use crate::slim::CONTAINER_LISTS;
use crate::workloads::Workloads;

const EXTENDED_RESOURCE_TOLERATION: &str = "ExtendedResourceToleration";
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

fn sizes(spec: &Value) -> [Vec<churnlab_scenario::Resources>; 2] {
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

/// For workloads that have no pod to learn from. EKS and AKS run the plugin, and elsewhere pods show whether it runs.
pub(crate) fn plugins(
    workloads: &Workloads<'_>,
    provider: Provider,
    notes: &mut Notes,
) -> Vec<&'static str> {
    let extended = |spec: &Value| {
        let names = sizes(spec).into_iter().flatten().flat_map(|requests| requests.into_keys());
        Vec::from_iter(names.filter(|name| name.contains('/')))
    };
    let (mut is_needed, mut seen) = (false, Vec::new());
    for workload in workloads.all.values() {
        is_needed |= workload.object.pod_spec().is_some_and(|spec| !extended(spec).is_empty());
        // A pod that was written by hand, and never scheduled, has not met admission.
        let Some(pod) = workload.newest_pod.filter(|pod| pod.facts.created.is_some()) else {
            continue;
        };
        for name in extended(pod.spec()) {
            let is_its = |it: &Value| it["key"] == name && it["operator"] == "Exists";
            seen.push(items(&pod.spec()["tolerations"]).iter().any(is_its));
        }
    }
    let is_usual =
        matches!(provider.vendor, Some(Vendor::Aws | Vendor::Azure)) && !provider.is_kwok;
    if !is_needed || seen.contains(&false) || (seen.is_empty() && !is_usual) {
        return Vec::new();
    }
    notes.say(format!("The admission plugin {EXTENDED_RESOURCE_TOLERATION} is taken to be on"));
    vec![EXTENDED_RESOURCE_TOLERATION]
}
