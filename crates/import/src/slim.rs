//! What is kept of each object: the fields that the table says the lab honours, so that a field nobody thought of cannot leak.

use churnlab_explore::ghost::IDLE_IMAGE;
use churnlab_fields::stand_ins::{ROLLOUT_HASH, STANDS_FOR};
use churnlab_fields::{UserData, honoured, hook_seconds, sleeping};
use churnlab_k8s::Quantity;
use churnlab_k8s::autoscaler::TO_ZERO;
use churnlab_k8s::kinds::pod_path;
use churnlab_k8s::labels::OF_JOBS;
use churnlab_plan::whatif::TEMPLATE_MARK;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use crate::json::{entries, items, pick, put, remove, spelled, text};
use crate::kinds::Kind;

pub(crate) const DEFAULT_CLASS: &str = "storageclass.kubernetes.io/is-default-class";
const OLD_DEFAULT_CLASS: &str = "storageclass.beta.kubernetes.io/is-default-class";
pub(crate) const CONTAINER_LISTS: [&str; 2] = ["initContainers", "containers"];
pub(crate) const TEMPLATE_HASH: &str = "pod-template-hash";
/// Controllers put these on their pods, and would not know a pod that had them already.
pub(crate) const REVISION_LABELS: &[&str] =
    &[TEMPLATE_HASH, ROLLOUT_HASH, "controller-revision-hash", "pod-template-generation"];
/// With these a namespace would refuse pods that have lost their `securityContext`.
const POD_SECURITY_LABELS: &[&str] =
    &["pod-security.kubernetes.io/enforce", "pod-security.kubernetes.io/enforce-version"];
/// The provisioner of a class whose volumes are made by hand.
pub(crate) const NO_PROVISIONER: &str = "kubernetes.io/no-provisioner";

pub(crate) fn slim(kind: &Kind, written: &Value) -> Value {
    let mut kept = json!({"apiVersion": kind.api_version, "kind": kind.name, "metadata": null});
    extend(&mut kept, &honoured(written, kind.name));
    kept["metadata"] = metadata(kind, written, kept["metadata"].take());
    if let Some(path) = pod_path(kind.name)
        && let Some((pod, whole)) = kept.pointer_mut(path).zip(written.pointer(path))
    {
        finish_pod(&mut pod["spec"]);
        if kind.name != "Pod" {
            pod["metadata"] = pick(&pod["metadata"], &["labels", "annotations"]);
        }
        match kind.name {
            "Job" | "CronJob" => remove(pod, "/metadata/labels", &OF_JOBS),
            // It may name a scheduler that does not exist on purpose.
            "DaemonSet" => extend(&mut pod["spec"], &pick(&whole["spec"], &["schedulerName"])),
            _ => {}
        }
    }
    match kind.name {
        "NodePool" => finish_pool(&mut kept["spec"]["template"]),
        "NodeClaim" => kept["spec"] = pick(&kept["spec"], &["expireAfter"]),
        "EC2NodeClass" => reduce_user_data(&mut kept),
        "StatefulSet" => {
            let claim = |claim: &Value| json!({"metadata": pick(&claim["metadata"], &["name"]), "spec": claim_spec(&claim["spec"])});
            let claims = items(&kept["spec"]["volumeClaimTemplates"]).iter().map(claim).collect();
            put(&mut kept["spec"], "volumeClaimTemplates", claims);
        }
        _ => {}
    }
    if written["metadata"]["uid"].is_string() {
        round_up_bytes(&mut kept);
    }
    kept
}

/// Marks the template of a kind that replaces its pods or nodes when that changes, even in a field that was not kept.
pub(crate) fn mark_template(kept: &mut Value, written: &Value) {
    let whole = &written["spec"]["template"];
    let mark = match text(&written["kind"]) {
        kind if churnlab_k8s::kinds::workload(kind).is_some_and(|workload| workload.rolls_out) => {
            let [whole, kept] = [whole, &kept["spec"]["template"]]
                .map(|pod| churnlab_fields::plain(pod, "PodTemplateSpec"));
            // What was kept is no secret, so a long hash can make sure of that part.
            format!("{}-{}", churnlab_fields::mark(&whole), long_hash(kept))
        }
        "NodePool" => {
            let is_kept = |key: &String| {
                kept["spec"]["template"]["metadata"]["annotations"].get(key).is_some()
            };
            let dropped =
                entries(&whole["metadata"]["annotations"]).filter(|(key, _)| !is_kept(key));
            let dropped: Value = dropped.map(|(key, value)| (key.clone(), value.clone())).collect();
            if entries(&dropped).next().is_none() {
                return;
            }
            churnlab_fields::mark(&dropped)
        }
        _ => return,
    };
    kept["spec"]["template"]["metadata"]["annotations"][TEMPLATE_MARK] = mark.into();
}

fn long_hash(mut value: Value) -> String {
    value.sort_all_objects();
    Sha256::digest(value.to_string())[..6].iter().map(|byte| format!("{byte:02x}")).collect()
}

/// A scenario refuses `memory: 128m` as a slip. A cluster that has taken it rounds it up to a byte.
fn round_up_bytes(value: &mut Value) {
    value.as_array_mut().into_iter().flatten().for_each(round_up_bytes);
    for (key, field) in value.as_object_mut().into_iter().flatten() {
        if matches!(key.as_str(), "requests" | "limits") {
            for name in ["memory", "ephemeral-storage"] {
                if text(&field[name]).ends_with('m')
                    && let Ok(size) = text(&field[name]).parse::<Quantity>()
                {
                    field[name] = size.as_f64().ceil().to_string().into();
                }
            }
        } else {
            round_up_bytes(field);
        }
    }
}

fn extend(map: &mut Value, more: &Value) {
    entries(more).for_each(|(key, value)| map[key] = value.clone());
}

fn metadata(kind: &Kind, object: &Value, honoured: Value) -> Value {
    let written = &object["metadata"];
    let name = if written["name"].is_null() {
        format!("{}1", text(&written["generateName"]))
    } else {
        spelled(&written["name"])
    };
    let mut kept = json!({"name": name});
    if kind.namespaced {
        let namespace = spelled(&written["namespace"]);
        kept["namespace"] = if namespace.is_empty() { "default".into() } else { namespace.into() };
    }
    // Nothing selects the other kinds by their labels.
    match kind.name {
        "Namespace" | "Node" | "NodeClaim" => extend(&mut kept, &pick(&honoured, &["labels"])),
        "Pod" => extend(&mut kept, &pick(&honoured, &["labels", "annotations"])),
        "StorageClass" => {
            let says = |key| written["annotations"][key] == "true";
            if says(DEFAULT_CLASS) || says(OLD_DEFAULT_CLASS) {
                kept["annotations"] = json!({DEFAULT_CLASS: "true"});
            }
        }
        _ => put(&mut kept, "annotations", pick(&honoured["annotations"], &[STANDS_FOR, TO_ZERO])),
    }
    remove(&mut kept, "/labels", POD_SECURITY_LABELS);
    kept
}

/// A volume's size moves no pod.
pub(crate) fn claim_spec(written: &Value) -> Value {
    let mut kept =
        json!({"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}});
    extend(&mut kept, &pick(written, &["accessModes", "storageClassName"]));
    kept
}

fn finish_pool(template: &mut Value) {
    let metadata = pick(&template["metadata"], &["labels", "annotations"]);
    put(template, "metadata", metadata);
    let spec = &mut template["spec"];
    // The lab reads no other provider's class.
    if spec["nodeClassRef"]["kind"] != "EC2NodeClass" {
        remove(spec, "", &["nodeClassRef"]);
    }
    if spec["requirements"].is_null() {
        spec["requirements"] = json!([]);
    }
}

fn reduce_user_data(class: &mut Value) {
    if let Some(written) = class.pointer_mut("/spec/userData") {
        *written = UserData::reduce(text(written)).text.into();
    }
}

/// Makes what is left of a pod's `spec` whole again, with stand-ins for what was dropped.
fn finish_pod(spec: &mut Value) {
    let is_on_host_network = spec["hostNetwork"] == true;
    for list in CONTAINER_LISTS {
        let containers = spec.get_mut(list).and_then(Value::as_array_mut).into_iter().flatten();
        for container in containers.filter(|container| container.is_object()) {
            container["image"] = IDLE_IMAGE.into();
            let is_on_host = |port: &&Value| is_on_host_network || !port["hostPort"].is_null();
            let delay = hook_seconds(&container["lifecycle"]["preStop"]);
            let parts = [
                ("resources", container["resources"].clone()),
                ("ports", items(&container["ports"]).iter().filter(is_on_host).cloned().collect()),
                ("startupProbe", probe(&container["startupProbe"])),
                ("readinessProbe", probe(&container["readinessProbe"])),
                ("lifecycle", json!((delay > 0).then(|| json!({"preStop": sleeping(delay)})))),
            ];
            parts.into_iter().for_each(|(key, part)| put(container, key, part));
        }
    }
    let volumes = items(&spec["volumes"]).iter().filter_map(volume).collect();
    put(spec, "volumes", volumes);
    unmerge_label_keys(spec);
}

/// Its delay holds back a drain under a disruption budget. What it asks does not matter.
fn probe(honoured: &Value) -> Value {
    let is_above = |key: &str, least| honoured[key].as_u64().is_some_and(|count| count > least);
    if !is_above("initialDelaySeconds", 0) && !is_above("successThreshold", 1) {
        return Value::Null;
    }
    let mut kept = honoured.clone();
    kept["tcpSocket"] = json!({"port": 1});
    kept
}

fn volume(honoured: &Value) -> Option<Value> {
    if honoured.get("persistentVolumeClaim").is_some() {
        return Some(honoured.clone());
    }
    let spec = claim_spec(&honoured.get("ephemeral")?["volumeClaimTemplate"]["spec"]);
    Some(json!({"name": honoured["name"], "ephemeral": {"volumeClaimTemplate": {"spec": spec}}}))
}

/// The API server merges `matchLabelKeys` into a pod's selectors, and refuses a new pod that has them merged already.
fn unmerge_label_keys(value: &mut Value) {
    let lists = ["matchLabelKeys", "mismatchLabelKeys"];
    let keys = Vec::from_iter(lists.iter().flat_map(|list| items(&value[list])).cloned());
    match value {
        Value::Array(items) => items.iter_mut().for_each(unmerge_label_keys),
        Value::Object(map) if keys.is_empty() => map.values_mut().for_each(unmerge_label_keys),
        Value::Object(map) => {
            let Some(selector) = map.get_mut("labelSelector") else { return };
            let own =
                items(&selector["matchExpressions"]).iter().filter(|it| !keys.contains(&it["key"]));
            put(selector, "matchExpressions", own.cloned().collect());
        }
        Value::Null | Value::Bool(_) | Value::Number(_) | Value::String(_) => {}
    }
}
