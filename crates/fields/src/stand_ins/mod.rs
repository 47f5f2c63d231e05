//! Objects that the lab runs in another form: an Argo Rollout as a Deployment, and any autoscaler as one of `autoscaling/v2`.

mod keda;

use churnlab_k8s::autoscaler::AUTOSCALER;
use churnlab_k8s::kinds::{Kind, group_of};
use serde_json::{Value, json};

pub use crate::keys::STANDS_FOR;

pub const ROLLOUT: &str = "Rollout";
/// A Rollout tells its ReplicaSets apart by this label.
pub const ROLLOUT_HASH: &str = "rollouts-pod-template-hash";
pub const SCALED_OBJECT: &str = "ScaledObject";

/// Why an object has no stand-in.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum NoStandIn {
    #[error("it takes its pods from a `workloadRef`; give its replicas to that Deployment")]
    NoTemplate,
    #[error("the lab does not know the threshold of its `{0}` trigger")]
    Threshold(String),
    #[error("it has no trigger")]
    NoTrigger,
    #[error("it is paused")]
    Paused,
}

/// Whether objects of this kind may have a stand-in.
pub fn may_stand_in(api_version: &str, kind: &str) -> bool {
    matches!(
        (group_of(api_version), kind),
        ("argoproj.io", ROLLOUT) | ("keda.sh", SCALED_OBJECT) | ("autoscaling", AUTOSCALER)
    )
}

/// The kind and the name of what stands for an object, which may be the object itself.
pub fn stand_in_name<'a>(kind: &'a str, name: &str) -> (&'a str, String) {
    match kind {
        ROLLOUT => ("Deployment", name.to_owned()),
        SCALED_OBJECT => (AUTOSCALER, format!("keda-hpa-{name}")),
        _ => (kind, name.to_owned()),
    }
}

/// None if the object needs no stand-in.
pub fn stand_in(object: &Value) -> Option<Result<Value, NoStandIn>> {
    let [version, kind] =
        ["apiVersion", "kind"].map(|key| object[key].as_str().unwrap_or_default());
    match kind {
        _ if !may_stand_in(version, kind) => None,
        ROLLOUT => Some(deployment(object)),
        SCALED_OBJECT => Some(keda::autoscaler(object)),
        _ => Some(current_autoscaler(object)).filter(|current| current != object).map(Ok),
    }
}

/// The envelope of an object's stand-in, with this `spec`.
fn envelope(object: &Value, spec: Value) -> Value {
    let [written, name] =
        [&object["kind"], &object["metadata"]["name"]].map(|it| it.as_str().unwrap_or_default());
    let (kind, name) = stand_in_name(written, name);
    let mut metadata = object["metadata"].as_object().cloned().unwrap_or_default();
    metadata.insert("name".to_owned(), name.into());
    metadata.insert("annotations".to_owned(), json!({STANDS_FOR: written}));
    let version = Kind::named(kind).api_version;
    json!({"apiVersion": version, "kind": kind, "metadata": metadata, "spec": spec})
}

/// A map of the fields that are written.
fn written<const N: usize>(fields: [(&str, &Value); N]) -> Value {
    let present = fields.into_iter().filter(|(_, value)| !value.is_null());
    present.map(|(key, value)| (key, value.clone())).collect()
}

fn deployment(rollout: &Value) -> Result<Value, NoStandIn> {
    let spec = &rollout["spec"];
    if !spec["template"]["spec"]["containers"].is_array() {
        return Err(NoStandIn::NoTemplate);
    }
    let canary = &spec["strategy"]["canary"];
    let rolling = match spec["strategy"].get("blueGreen") {
        Some(_) => json!({"maxSurge": "100%", "maxUnavailable": 0}),
        None => written(["maxSurge", "maxUnavailable"].map(|key| (key, &canary[key]))),
    };
    let kept = ["replicas", "selector", "template", "minReadySeconds"];
    let mut own = written(kept.map(|key| (key, &spec[key])));
    own["strategy"] = json!({"rollingUpdate": rolling});
    Ok(envelope(rollout, own))
}

fn scale_target(kind: &str, name: &Value) -> Value {
    let kind = stand_in_name(kind, "").0;
    let version = Kind::find(kind).map_or("apps/v1", |known| known.api_version);
    json!({"apiVersion": version, "kind": kind, "name": name})
}

fn current_autoscaler(written: &Value) -> Value {
    let mut object = written.clone();
    let Some(spec) = object.get_mut("spec").and_then(Value::as_object_mut) else { return object };
    if let Some(target) = spec.get_mut("scaleTargetRef").filter(|it| it["kind"] == ROLLOUT) {
        *target = scale_target(ROLLOUT, &target["name"]);
    }
    let cpu = |key: &str, level: Value| json!([{"type": "Resource", "resource": {"name": "cpu", key: level}}]);
    if let Some(percent) = spec.shift_remove("targetCPUUtilizationPercentage") {
        let target = json!({"type": "Utilization", "averageUtilization": percent});
        spec.insert("metrics".to_owned(), cpu("target", target));
    }
    if let Some(percent) = written["status"].get("currentCPUUtilizationPercentage") {
        object["status"]["currentMetrics"] = cpu("current", json!({"averageUtilization": percent}));
    }
    object["apiVersion"] = Kind::named(AUTOSCALER).api_version.into();
    keda::rename_generated(&mut object);
    object
}
