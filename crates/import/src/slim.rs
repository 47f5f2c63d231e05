//! What is kept of each kind. Everything is an allow-list, so that a field nobody thought of cannot leak.

use serde_json::{Map, Value, json};

use crate::json::{ZONE, entries, items, pick, put, remove, spelled, text};

/// A kind that an import reads.
#[derive(Debug, Clone, Copy)]
pub struct Kind {
    pub api_version: &'static str,
    pub name: &'static str,
    pub plural: &'static str,
    namespaced: bool,
    /// The keys of its `spec` that are kept as they are.
    spec: &'static [&'static str],
}

const fn kind(
    api_version: &'static str,
    name: &'static str,
    plural: &'static str,
    namespaced: bool,
    spec: &'static [&'static str],
) -> Kind {
    Kind { api_version, name, plural, namespaced, spec }
}

const JOB: &[&str] = &["parallelism", "completions", "completionMode", "suspend"];

#[rustfmt::skip]
pub const KINDS: &[Kind] = &[
    kind("karpenter.sh/v1", "NodePool", "nodepools", false, &["disruption", "limits", "weight", "replicas"]),
    kind("karpenter.sh/v1", "NodeClaim", "nodeclaims", false, &[]),
    kind("karpenter.k8s.aws/v1", "EC2NodeClass", "ec2nodeclasses", false, &[]),
    kind("v1", "Node", "nodes", false, &["taints", "unschedulable"]),
    kind("v1", "Namespace", "namespaces", false, &[]),
    kind("v1", "Pod", "pods", true, &[]),
    kind("v1", "ReplicationController", "replicationcontrollers", true, &["replicas", "selector"]),
    kind("v1", "LimitRange", "limitranges", true, &["limits"]),
    kind("v1", "PersistentVolume", "persistentvolumes", false, &[]),
    kind("v1", "PersistentVolumeClaim", "persistentvolumeclaims", true, &["volumeName"]),
    kind("apps/v1", "DaemonSet", "daemonsets", true, &["selector"]),
    kind("apps/v1", "Deployment", "deployments", true, &["replicas", "selector"]),
    kind("apps/v1", "ReplicaSet", "replicasets", true, &["replicas", "selector"]),
    kind("apps/v1", "StatefulSet", "statefulsets", true, &["replicas", "selector", "podManagementPolicy", "ordinals"]),
    kind("batch/v1", "Job", "jobs", true, JOB),
    kind("batch/v1", "CronJob", "cronjobs", true, &["schedule", "timeZone", "suspend", "concurrencyPolicy"]),
    kind("policy/v1", "PodDisruptionBudget", "poddisruptionbudgets", true,
        &["selector", "minAvailable", "maxUnavailable", "unhealthyPodEvictionPolicy"]),
    kind("scheduling.k8s.io/v1", "PriorityClass", "priorityclasses", false, &[]),
    kind("node.k8s.io/v1", "RuntimeClass", "runtimeclasses", false, &[]),
];

#[rustfmt::skip]
const POD_SPEC: &[&str] = &[
    "nodeSelector", "affinity", "tolerations", "topologySpreadConstraints", "priorityClassName", "runtimeClassName",
    "schedulerName", "schedulingGates", "hostNetwork", "restartPolicy", "terminationGracePeriodSeconds", "os",
];
const ANNOTATIONS: &[&str] =
    &["karpenter.sh/do-not-disrupt", "controller.kubernetes.io/pod-deletion-cost"];
/// The Job controller sets these, and refuses a Job that brings its own.
const JOB_LABELS: &[&str] = &[
    "controller-uid",
    "job-name",
    "batch.kubernetes.io/controller-uid",
    "batch.kubernetes.io/job-name",
];
pub(crate) const IMAGE: &str = "registry.k8s.io/pause:3.10";

impl Kind {
    /// Any version of the group will do.
    pub(crate) fn of(object: &Value) -> Option<&'static Self> {
        let group = |version: &'static str| version.split_once('/').map(|(group, _)| group);
        let own = text(&object["apiVersion"]).split_once('/').map(|(group, _)| group);
        KINDS.iter().find(|kind| object["kind"] == kind.name && group(kind.api_version) == own)
    }

    /// The field that an object cut short is likeliest to lack.
    pub(crate) fn missing_field(&self, object: &Value) -> Option<&'static str> {
        let has_pods = crate::json::template_path(self.name).is_some();
        match () {
            () if !object["metadata"]["name"].is_string()
                && !object["metadata"]["name"].is_number() =>
            {
                object["metadata"]["generateName"].is_null().then_some("name")
            }
            () if self.name == "NodePool" && !object["spec"]["template"].is_object() => {
                Some("template")
            }
            () if has_pods && items(&crate::json::pod_spec(object)["containers"]).is_empty() => {
                Some("containers")
            }
            () => None,
        }
    }

    /// What the import itself needs, and no manifest keeps, goes under `facts`.
    pub(crate) fn slim(&self, object: &Value) -> Value {
        let (metadata, spec, status) = (&object["metadata"], &object["spec"], &object["status"]);
        let name = match &metadata["name"] {
            Value::Null => format!("{}1", text(&metadata["generateName"])),
            name => spelled(name),
        };
        let mut kept =
            json!({"apiVersion": self.api_version, "kind": self.name, "metadata": {"name": name}});
        if self.namespaced {
            let namespace = Some(&metadata["namespace"]).filter(|it| !it.is_null() && **it != "");
            kept["metadata"]["namespace"] = namespace.map_or("default".into(), spelled).into();
        }
        let mut own = pick(spec, self.spec);
        let mut facts = json!({"created": metadata["creationTimestamp"]});
        let owner = items(&metadata["ownerReferences"]).iter().find(|it| it["controller"] == true);
        put(&mut facts, "owner", owner.map_or(Value::Null, |it| pick(it, &["kind", "name"])));
        match self.name {
            "NodePool" => put(&mut own, "template", claim_template(&spec["template"])),
            "EC2NodeClass" => own = node_class(spec),
            "Namespace" | "Node" | "NodeClaim" => {
                put(&mut kept["metadata"], "labels", metadata["labels"].clone());
                put(&mut facts, "status", pick(status, &["capacity", "allocatable", "nodeName"]));
                let conditions =
                    items(&status["conditions"]).iter().filter(|it| it["status"] == "True");
                let since =
                    |it: &Value| (text(&it["type"]).to_owned(), it["lastTransitionTime"].clone());
                facts["since"] = conditions.map(since).collect::<Map<_, _>>().into();
            }
            "Pod" => {
                let template = pod_template(object);
                for (key, value) in entries(&template["metadata"]) {
                    kept["metadata"][key] = value.clone();
                }
                own = template["spec"].clone();
                put(&mut facts, "nodeName", spec["nodeName"].clone());
                put(&mut facts, "priority", spec["priority"].clone());
            }
            "CronJob" => {
                let job = &spec["jobTemplate"]["spec"];
                own["jobTemplate"] = json!({"spec": pick(job, JOB)});
                own["jobTemplate"]["spec"]["template"] = pod_template(&job["template"]);
            }
            "PersistentVolume" => put(&mut facts, "zones", volume_zones(object)),
            "PriorityClass" | "RuntimeClass" => {
                let keys = [
                    "value",
                    "globalDefault",
                    "preemptionPolicy",
                    "handler",
                    "overhead",
                    "scheduling",
                ];
                for (key, value) in entries(&pick(object, &keys)) {
                    kept[key] = value.clone();
                }
            }
            _ if spec["template"].is_object() => own["template"] = pod_template(&spec["template"]),
            _ => {}
        }
        if self.name == "Job" {
            remove(&mut own, "/template/metadata/labels", JOB_LABELS);
        }
        let claims = items(&spec["volumeClaimTemplates"]).iter();
        put(&mut facts, "claims", claims.map(|it| pick(&it["metadata"], &["name"])).collect());
        put(&mut kept, "spec", own);
        kept["facts"] = facts;
        kept
    }
}

/// Finished or on its way out, so that it will need no node.
pub(crate) fn is_over(object: &Value) -> bool {
    let status = &object["status"];
    let ends =
        |it: &Value| it["status"] == "True" && (it["type"] == "Complete" || it["type"] == "Failed");
    match text(&object["kind"]) {
        // These still show what a flavor is like.
        "Node" | "NodeClaim" => false,
        _ if !object["metadata"]["deletionTimestamp"].is_null() => true,
        "Pod" => status["phase"] == "Succeeded" || status["phase"] == "Failed",
        "Job" => items(&status["conditions"]).iter().any(ends),
        _ => false,
    }
}

fn template_metadata(metadata: &Value) -> Value {
    let mut kept = pick(metadata, &["labels"]);
    put(&mut kept, "annotations", pick(&metadata["annotations"], ANNOTATIONS));
    kept
}

fn claim_template(template: &Value) -> Value {
    let keys = ["nodeClassRef", "taints", "startupTaints", "expireAfter", "terminationGracePeriod"];
    let mut spec = pick(&template["spec"], &keys);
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
    let written = &template["spec"];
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
    for key in ["initContainers", "containers"] {
        put(&mut spec, key, items(&written[key]).iter().map(container).collect());
    }
    let claims = items(&written["volumes"]).iter().filter_map(|it| {
        let claim = pick(it.get("persistentVolumeClaim")?, &["claimName"]);
        Some(json!({"name": it["name"], "persistentVolumeClaim": claim}))
    });
    put(&mut spec, "volumes", claims.collect());
    json!({"metadata": template_metadata(&template["metadata"]), "spec": spec})
}

/// Each storage driver has a zone label of its own.
fn volume_zones(volume: &Value) -> Value {
    let terms = items(&volume["spec"]["nodeAffinity"]["required"]["nodeSelectorTerms"]);
    let rules = terms.iter().flat_map(|term| items(&term["matchExpressions"]));
    let zonal = rules.filter(|it| text(&it["key"]).ends_with("/zone") && it["operator"] == "In");
    let zones =
        zonal.flat_map(|rule| items(&rule["values"])).chain([&volume["metadata"]["labels"][ZONE]]);
    let zones: std::collections::BTreeSet<_> =
        zones.map(text).filter(|it| !it.is_empty()).collect();
    zones.into_iter().collect()
}
