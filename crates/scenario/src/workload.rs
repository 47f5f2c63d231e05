//! Where each kind of workload keeps its pod, and how many it makes.

use serde_json::Value;

/// The JSON pointer to what holds the `metadata` and `spec` of this kind's pod.
pub fn pod_path(kind: &str) -> Option<&'static str> {
    match kind {
        "Pod" => Some(""),
        "CronJob" => Some("/spec/jobTemplate/spec/template"),
        "DaemonSet"
        | "Deployment"
        | "Job"
        | "ReplicaSet"
        | "ReplicationController"
        | "StatefulSet" => Some("/spec/template"),
        _ => None,
    }
}

/// How many pods an object has at once: for a CronJob those of one Job, and for a DaemonSet none.
pub fn pods_at_once(object: &Value) -> u64 {
    let of_job = |job: &Value| {
        let parallelism = job["parallelism"].as_u64().unwrap_or(1);
        parallelism.min(job["completions"].as_u64().unwrap_or(u64::MAX))
    };
    let spec = &object["spec"];
    match object["kind"].as_str().unwrap_or_default() {
        "Pod" => 1,
        "Deployment" | "ReplicaSet" | "ReplicationController" | "StatefulSet" => {
            spec["replicas"].as_u64().unwrap_or(1)
        }
        _ if spec["suspend"] == true => 0,
        "Job" => of_job(spec),
        "CronJob" => of_job(&spec["jobTemplate"]["spec"]),
        _ => 0,
    }
}
