//! Reading and trimming objects that may have any shape.

use churnlab_scenario::{Labels, Quantity, Resources};
use serde_json::{Map, Value};

pub(crate) const POOL: &str = "karpenter.sh/nodepool";
pub(crate) const FLAVOR: &str = "node.kubernetes.io/instance-type";
pub(crate) const ZONE: &str = "topology.kubernetes.io/zone";
pub(crate) const REGION: &str = "topology.kubernetes.io/region";
pub(crate) const CAPACITY_TYPE: &str = "karpenter.sh/capacity-type";
pub(crate) const HOSTNAME: &str = "kubernetes.io/hostname";
pub(crate) const TEMPLATE_HASH: &str = "pod-template-hash";

/// What identifies an object. The namespace is empty where the kind has none.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Id {
    pub(crate) kind: String,
    pub(crate) namespace: String,
    pub(crate) name: String,
}

impl Id {
    pub(crate) fn new(kind: &str, namespace: &str, name: &str) -> Self {
        Self { kind: kind.to_owned(), namespace: namespace.to_owned(), name: name.to_owned() }
    }

    pub(crate) fn of(object: &Value) -> Self {
        Self::new(text(&object["kind"]), text(&object["metadata"]["namespace"]), name(object))
    }
}

impl std::fmt::Display for Id {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self.namespace.as_str() {
            "" => write!(f, "{}/{}", self.kind, self.name),
            namespace => write!(f, "{}/{namespace}/{}", self.kind, self.name),
        }
    }
}

pub(crate) fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

pub(crate) fn entries(map: &Value) -> impl Iterator<Item = (&String, &Value)> {
    map.as_object().into_iter().flatten()
}

pub(crate) fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

pub(crate) fn name(object: &Value) -> &str {
    text(&object["metadata"]["name"])
}

pub(crate) fn label<'a>(object: &'a Value, key: &str) -> Option<&'a str> {
    object["metadata"]["labels"][key].as_str()
}

pub(crate) fn labels(object: &Value) -> Labels {
    entries(&object["metadata"]["labels"]).map(|(key, it)| (key.clone(), spelled(it))).collect()
}

/// A scalar as text, whichever type YAML gave it.
pub(crate) fn spelled(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), str::to_owned)
}

/// Those that are above zero.
pub(crate) fn resources(list: &Value) -> Resources {
    let amounts =
        entries(list).filter_map(|(name, it)| Some((name.clone(), spelled(it).parse().ok()?)));
    amounts.filter(|(_, amount)| *amount > Quantity::ZERO).collect()
}

/// A map of just these keys.
pub(crate) fn pick(from: &Value, keys: &[&str]) -> Value {
    let kept =
        entries(from).filter(|(key, value)| keys.contains(&key.as_str()) && !value.is_null());
    kept.map(|(key, value)| (key.clone(), value.clone())).collect::<Map<_, _>>().into()
}

/// Sets a key of a map, or removes it if the value holds nothing.
pub(crate) fn put(map: &mut Value, key: &str, value: Value) {
    let is_blank = value.is_null()
        || value.as_array().is_some_and(Vec::is_empty)
        || value.as_object().is_some_and(Map::is_empty);
    match map.as_object_mut() {
        Some(map) if is_blank => drop(map.shift_remove(key)),
        Some(map) => drop(map.insert(key.to_owned(), value)),
        None => {}
    }
}

/// Removes keys from the map at a JSON pointer, if there is one.
pub(crate) fn remove(object: &mut Value, pointer: &str, keys: &[&str]) {
    if let Some(map) = object.pointer_mut(pointer).and_then(Value::as_object_mut) {
        map.retain(|key, _| !keys.contains(&key.as_str()));
    }
}

/// Where an object of this kind keeps its pod's metadata and spec, as a JSON pointer.
pub(crate) fn template_path(kind: &str) -> Option<&'static str> {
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

pub(crate) fn pod_spec(object: &Value) -> &Value {
    let template = template_path(text(&object["kind"])).and_then(|path| object.pointer(path));
    template.map_or(&Value::Null, |template| &template["spec"])
}

pub(crate) fn pod_spec_mut(object: &mut Value) -> Option<&mut Value> {
    let path = template_path(text(&object["kind"]))?;
    object.pointer_mut(path)?.get_mut("spec")
}
