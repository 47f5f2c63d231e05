//! Gives each scalar of a Kubernetes object the type that its field has, however an editor or a variable left it.

use serde_json::Value;

use crate::tree::{Content, Node, Scalar, Type};

/// Every scalar directly under these keys is text, even one that looks like a number.
#[rustfmt::skip]
const TEXT_UNDER: &[&str] = &[
    "labels", "annotations", "matchLabels", "nodeSelector", "selector", "command", "args", "values", "data", "stringData",
    "parameters", "volumeAttributes",
];
const TEXT_KEYS: &[&str] = &["name", "namespace", "image", "price", "priceAdjustment"];
/// The same for one key of each item in a list.
const TEXT_IN_ITEMS: &[(&str, &str)] = &[
    ("env", "value"),
    ("tolerations", "value"),
    ("taints", "value"),
    ("startupTaints", "value"),
    ("budgets", "nodes"),
    ("conditions", "status"),
];
#[rustfmt::skip]
const NUMBER_KEYS: &[&str] = &[
    "replicas", "parallelism", "completions", "backoffLimit", "activeDeadlineSeconds", "ttlSecondsAfterFinished",
    "minAvailable", "maxUnavailable", "weight", "minValues", "maxSkew", "minDomains", "priority", "tolerationSeconds",
    "terminationGracePeriodSeconds", "containerPort", "hostPort", "maxPods", "podsPerCore",
];
/// With their parents. A `value` at the top is a PriorityClass's.
const NUMBERS_UNDER: &[(&str, &str)] = &[("", "value"), ("ordinals", "start")];
const FLAG_KEYS: &[&str] =
    &["suspend", "hostNetwork", "unschedulable", "globalDefault", "controller", "rootVolume"];

pub(crate) fn retype(object: &mut Node) {
    fn walk(node: &mut Node, key: &str, parent: &str) {
        match &mut node.content {
            Content::Null => {}
            Content::Scalar(scalar) => fit(scalar, key, parent),
            Content::List(items) => items.iter_mut().for_each(|item| walk(item, key, "")),
            Content::Map(entries) => {
                entries.iter_mut().for_each(|entry| walk(&mut entry.value, &entry.key, key));
            }
        }
    }
    walk(object, "", "");
}

/// Gives each scalar of a Kubernetes object the type of its field.
pub fn retype_json(object: &mut Value) {
    fn walk(value: &mut Value, key: &str, parent: &str) {
        let mut scalar = match value {
            Value::Null => return,
            Value::Array(items) => return items.iter_mut().for_each(|item| walk(item, key, "")),
            Value::Object(map) => return map.iter_mut().for_each(|(own, it)| walk(it, own, key)),
            Value::String(text) => Scalar { text: std::mem::take(text), of: Type::Text },
            Value::Bool(_) | Value::Number(_) => Scalar::plain(&value.to_string()),
        };
        fit(&mut scalar, key, parent);
        *value = scalar.into_json();
    }
    walk(object, "", "");
}

fn fit(scalar: &mut Scalar, key: &str, parent: &str) {
    if TEXT_UNDER.contains(&parent)
        || TEXT_UNDER.contains(&key)
        || TEXT_KEYS.contains(&key)
        || TEXT_IN_ITEMS.contains(&(parent, key))
    {
        scalar.of = Type::Text;
        return;
    }
    let is_fraction = scalar.of == Type::Number && scalar.to_json().is_f64();
    let wants_number = scalar.of == Type::Text
        && (NUMBER_KEYS.contains(&key) || NUMBERS_UNDER.contains(&(parent, key)));
    if is_fraction || wants_number {
        match scalar.text.strip_suffix(".0").unwrap_or(&scalar.text).parse::<i64>() {
            Ok(whole) => *scalar = Scalar::plain(&whole.to_string()),
            // No field of Kubernetes holds a fraction: `cpu: 0.5` is a quantity.
            Err(_) => scalar.of = Type::Text,
        }
    } else if FLAG_KEYS.contains(&key) && Scalar::plain(&scalar.text).of == Type::Flag {
        scalar.of = Type::Flag;
    }
}
