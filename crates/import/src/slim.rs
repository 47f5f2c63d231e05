//! What is kept of each kind. Everything is an allow-list, so that a field nobody thought of cannot leak.

use churnlab_explore::ghost::IDLE_IMAGE;
use churnlab_scenario::Quantity;
use churnlab_scenario::karpenter::DO_NOT_DISRUPT;
use churnlab_scenario::kinds::count_keys;
use churnlab_scenario::labels::OF_JOBS;
use serde_json::{Value, json};

use crate::json::{entries, items, pick, put, remove, spelled, text};
use crate::kinds::Kind;

#[rustfmt::skip]
const POD_SPEC: &[&str] = &[
    "nodeSelector", "affinity", "tolerations", "topologySpreadConstraints", "priorityClassName", "runtimeClassName",
    "schedulerName", "schedulingGates", "hostNetwork", "restartPolicy", "terminationGracePeriodSeconds",
];
/// Priority, runtime and storage classes have no `spec`.
#[rustfmt::skip]
const CLASS_FIELDS: &[&str] = &[
    "value", "globalDefault", "preemptionPolicy", "handler", "overhead", "scheduling", "provisioner", "volumeBindingMode",
    "allowedTopologies",
];
pub(crate) const DEFAULT_CLASS: &str = "storageclass.kubernetes.io/is-default-class";
const OLD_DEFAULT_CLASS: &str = "storageclass.beta.kubernetes.io/is-default-class";
pub(crate) const CONTAINER_LISTS: [&str; 2] = ["initContainers", "containers"];
pub(crate) const TEMPLATE_HASH: &str = "pod-template-hash";
/// Controllers put these on their pods, and would not know a pod that had them already.
pub(crate) const REVISION_LABELS: &[&str] =
    &[TEMPLATE_HASH, "controller-revision-hash", "pod-template-generation"];
pub(crate) const ANNOTATIONS: &[&str] =
    &[DO_NOT_DISRUPT, "controller.kubernetes.io/pod-deletion-cost"];
/// With these a namespace would refuse pods that have lost their `securityContext`.
const POD_SECURITY_LABELS: &[&str] =
    &["pod-security.kubernetes.io/enforce", "pod-security.kubernetes.io/enforce-version"];
/// The provisioner of a class whose volumes are made by hand.
pub(crate) const NO_PROVISIONER: &str = "kubernetes.io/no-provisioner";

pub(crate) fn slim(kind: &Kind, written: &Value) -> Value {
    let mut kept = json!({"apiVersion": kind.api_version, "kind": kind.name, "metadata": metadata(kind, written)});
    if ["PriorityClass", "RuntimeClass", "StorageClass"].contains(&kind.name) {
        extend(&mut kept, &pick(written, CLASS_FIELDS));
    }
    put(&mut kept, "spec", spec(kind, &written["spec"]));
    if written["metadata"]["uid"].is_string() {
        round_up_bytes(&mut kept);
    }
    kept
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

fn metadata(kind: &Kind, object: &Value) -> Value {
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
    match kind.name {
        "Namespace" | "Node" | "NodeClaim" => extend(&mut kept, &pick(written, &["labels"])),
        "Pod" => extend(&mut kept, &template_metadata(written)),
        "StorageClass" => {
            let says = |key| written["annotations"][key] == "true";
            if says(DEFAULT_CLASS) || says(OLD_DEFAULT_CLASS) {
                kept["annotations"] = json!({DEFAULT_CLASS: "true"});
            }
        }
        _ => {}
    }
    remove(&mut kept, "/labels", POD_SECURITY_LABELS);
    kept
}

fn spec(kind: &Kind, written: &Value) -> Value {
    let mut kept = pick(written, &[count_keys(kind.name), kind.spec].concat());
    match kind.name {
        "Pod" => return pod_spec(written),
        "EC2NodeClass" => return node_class(written),
        "NodePool" => kept["template"] = claim_template(&written["template"]),
        "PersistentVolume" => put(&mut kept, "csi", pick(&written["csi"], &["driver"])),
        "Job" => return job_spec(written),
        "CronJob" => {
            kept["jobTemplate"] = json!({"spec": job_spec(&written["jobTemplate"]["spec"])})
        }
        _ if written["template"].is_object() => {
            kept["template"] = pod_template(&written["template"])
        }
        _ => {}
    }
    let claim = |it: &Value| json!({"metadata": pick(&it["metadata"], &["name"]), "spec": claim_spec(&it["spec"])});
    put(
        &mut kept,
        "volumeClaimTemplates",
        items(&written["volumeClaimTemplates"]).iter().map(claim).collect(),
    );
    kept
}

/// A volume's size moves no pod.
pub(crate) fn claim_spec(written: &Value) -> Value {
    let mut kept =
        json!({"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}});
    extend(&mut kept, &pick(written, &["accessModes", "storageClassName"]));
    kept
}

fn job_spec(written: &Value) -> Value {
    let mut kept = pick(written, &[count_keys("Job"), &["completionMode", "suspend"]].concat());
    kept["template"] = pod_template(&written["template"]);
    remove(&mut kept, "/template/metadata/labels", &OF_JOBS);
    kept
}

fn template_metadata(metadata: &Value) -> Value {
    let mut kept = pick(metadata, &["labels"]);
    put(&mut kept, "annotations", pick(&metadata["annotations"], ANNOTATIONS));
    kept
}

fn claim_template(template: &Value) -> Value {
    let keys = ["taints", "startupTaints", "expireAfter", "terminationGracePeriod"];
    let mut spec = pick(&template["spec"], &keys);
    // The lab reads no other provider's class.
    let class = &template["spec"]["nodeClassRef"];
    if class["kind"] == "EC2NodeClass" {
        spec["nodeClassRef"] = pick(class, &["group", "kind", "name"]);
    }
    let requirements = items(&template["spec"]["requirements"]).iter();
    spec["requirements"] =
        requirements.map(|it| pick(it, &["key", "operator", "values", "minValues"])).collect();
    let mut kept = json!({});
    put(&mut kept, "metadata", template_metadata(&template["metadata"]));
    kept["spec"] = spec;
    kept
}

fn node_class(spec: &Value) -> Value {
    let keys = ["maxPods", "podsPerCore", "kubeReserved", "systemReserved", "evictionHard"];
    let disk = |it: &Value| {
        let mut disk = pick(it, &["rootVolume"]);
        put(&mut disk, "ebs", pick(&it["ebs"], &["volumeSize"]));
        put(&mut disk, "deviceName", it["deviceName"].clone());
        disk
    };
    let mut kept = pick(spec, &["amiFamily", "instanceStorePolicy"]);
    let aliases = items(&spec["amiSelectorTerms"]).iter().filter(|term| term["alias"].is_string());
    put(&mut kept, "amiSelectorTerms", aliases.map(|term| pick(term, &["alias"])).collect());
    let interface = |it: &Value| pick(it, &["networkCardIndex", "deviceIndex", "interfaceType"]);
    put(
        &mut kept,
        "networkInterfaces",
        items(&spec["networkInterfaces"]).iter().map(interface).collect(),
    );
    put(&mut kept, "kubelet", pick(&spec["kubelet"], &keys));
    put(
        &mut kept,
        "blockDeviceMappings",
        items(&spec["blockDeviceMappings"]).iter().map(disk).collect(),
    );
    kept
}

fn pod_template(template: &Value) -> Value {
    json!({"metadata": template_metadata(&template["metadata"]), "spec": pod_spec(&template["spec"])})
}

fn pod_spec(written: &Value) -> Value {
    let sizes = |of: &Value| pick(&of["resources"], &["requests", "limits"]);
    let container = |it: &Value| {
        let mut kept = json!({"name": it["name"], "image": IDLE_IMAGE});
        put(&mut kept, "restartPolicy", it["restartPolicy"].clone());
        put(&mut kept, "resources", sizes(it));
        for key in ["startupProbe", "readinessProbe"] {
            put(&mut kept, key, probe(&it[key]));
        }
        let on_host = |port: &&Value| written["hostNetwork"] == true || !port["hostPort"].is_null();
        let ports = items(&it["ports"]).iter().filter(on_host);
        let keys = ["containerPort", "hostPort", "protocol"];
        put(&mut kept, "ports", ports.map(|port| pick(port, &keys)).collect());
        kept
    };
    let mut spec = pick(written, POD_SPEC);
    put(&mut spec, "resources", sizes(written));
    for key in CONTAINER_LISTS {
        put(&mut spec, key, items(&written[key]).iter().map(container).collect());
    }
    put(&mut spec, "volumes", items(&written["volumes"]).iter().filter_map(volume).collect());
    unmerge_label_keys(&mut spec);
    spec
}

/// Its delay holds back a drain under a disruption budget. What it asks does not matter.
fn probe(written: &Value) -> Value {
    let mut kept = pick(written, &["initialDelaySeconds", "periodSeconds", "successThreshold"]);
    if kept["initialDelaySeconds"].as_u64().is_none_or(|delay| delay == 0) {
        return Value::Null;
    }
    kept["tcpSocket"] = json!({"port": 1});
    kept
}

fn volume(written: &Value) -> Option<Value> {
    let name = &written["name"];
    if let Some(claim) = written.get("persistentVolumeClaim") {
        return Some(json!({"name": name, "persistentVolumeClaim": pick(claim, &["claimName"])}));
    }
    let spec = claim_spec(&written.get("ephemeral")?["volumeClaimTemplate"]["spec"]);
    Some(json!({"name": name, "ephemeral": {"volumeClaimTemplate": {"spec": spec}}}))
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
