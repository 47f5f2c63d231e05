//! What is kept of each kind. Everything is an allow-list, so that a field nobody thought of cannot leak.

use serde_json::{Value, json};

use crate::json::{entries, items, pick, put, remove, spelled, text};
use crate::kinds::Kind;

#[rustfmt::skip]
const POD_SPEC: &[&str] = &[
    "nodeSelector", "affinity", "tolerations", "topologySpreadConstraints", "priorityClassName", "runtimeClassName",
    "schedulerName", "schedulingGates", "hostNetwork", "restartPolicy", "terminationGracePeriodSeconds",
];
/// PriorityClasses and RuntimeClasses have no `spec`.
const CLASS_FIELDS: &[&str] =
    &["value", "globalDefault", "preemptionPolicy", "handler", "overhead", "scheduling"];
pub(crate) const CONTAINER_LISTS: [&str; 2] = ["initContainers", "containers"];
pub(crate) const TEMPLATE_HASH: &str = "pod-template-hash";
/// Controllers put these on their pods, and would not know a pod that had them already.
pub(crate) const REVISION_LABELS: &[&str] =
    &[TEMPLATE_HASH, "controller-revision-hash", "pod-template-generation"];
pub(crate) const ANNOTATIONS: &[&str] =
    &["karpenter.sh/do-not-disrupt", "controller.kubernetes.io/pod-deletion-cost"];
/// The Job controller sets these, and refuses a Job that brings its own.
pub(crate) const JOB_LABELS: &[&str] = &[
    "controller-uid",
    "job-name",
    "batch.kubernetes.io/controller-uid",
    "batch.kubernetes.io/job-name",
];
/// With these a namespace would refuse pods that have lost their `securityContext`.
const POD_SECURITY_LABELS: &[&str] =
    &["pod-security.kubernetes.io/enforce", "pod-security.kubernetes.io/enforce-version"];
pub(crate) const IMAGE: &str = "registry.k8s.io/pause:3.10";

pub(crate) fn slim(kind: &Kind, written: &Value) -> Value {
    let mut kept = json!({"apiVersion": kind.api_version, "kind": kind.name, "metadata": metadata(kind, written)});
    if ["PriorityClass", "RuntimeClass"].contains(&kind.name) {
        extend(&mut kept, &pick(written, CLASS_FIELDS));
    }
    put(&mut kept, "spec", spec(kind, &written["spec"]));
    kept
}

fn extend(map: &mut Value, more: &Value) {
    entries(more).for_each(|(key, value)| map[key] = value.clone());
}

fn metadata(kind: &Kind, object: &Value) -> Value {
    let written = &object["metadata"];
    let name = match &written["name"] {
        Value::Null => format!("{}1", text(&written["generateName"])),
        name => spelled(name),
    };
    let mut kept = json!({"name": name});
    if kind.namespaced {
        let namespace = spelled(&written["namespace"]);
        kept["namespace"] = if namespace.is_empty() { "default".into() } else { namespace.into() };
    }
    match kind.name {
        "Namespace" | "Node" | "NodeClaim" => extend(&mut kept, &pick(written, &["labels"])),
        "Pod" => extend(&mut kept, &template_metadata(written)),
        _ => {}
    }
    remove(&mut kept, "/labels", POD_SECURITY_LABELS);
    kept
}

fn spec(kind: &Kind, written: &Value) -> Value {
    let mut kept = pick(written, kind.spec);
    match kind.name {
        "Pod" => return pod_spec(written),
        "EC2NodeClass" => return node_class(written),
        "NodePool" => kept["template"] = claim_template(&written["template"]),
        "Job" => return job_spec(written),
        "CronJob" => {
            kept["jobTemplate"] = json!({"spec": job_spec(&written["jobTemplate"]["spec"])})
        }
        _ if written["template"].is_object() => {
            kept["template"] = pod_template(&written["template"])
        }
        _ => {}
    }
    kept
}

fn job_spec(written: &Value) -> Value {
    let keys = ["parallelism", "completions", "completionMode", "suspend"];
    let mut kept = pick(written, &keys);
    kept["template"] = pod_template(&written["template"]);
    remove(&mut kept, "/template/metadata/labels", JOB_LABELS);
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
    let mut kept = json!({});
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
        let mut kept = json!({"name": it["name"], "image": IMAGE});
        put(&mut kept, "restartPolicy", it["restartPolicy"].clone());
        put(&mut kept, "resources", sizes(it));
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
    let claims = items(&written["volumes"]).iter().filter_map(|it| {
        let claim = pick(it.get("persistentVolumeClaim")?, &["claimName"]);
        Some(json!({"name": it["name"], "persistentVolumeClaim": claim}))
    });
    put(&mut spec, "volumes", claims.collect());
    spec
}
