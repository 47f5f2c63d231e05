//! Gives each scalar of a Kubernetes object the type that its field has, however an editor or a variable left it.

use std::convert::Infallible;

use serde_json::Value;

use crate::tree::{Content, Node, Scalar, Type, number};

/// Every scalar directly under these keys is text, even one that looks like a number.
#[rustfmt::skip]
const TEXT_UNDER: &[&str] = &[
    "labels", "annotations", "matchLabels", "nodeSelector", "selector", "command", "args", "values", "data", "stringData",
    "parameters", "volumeAttributes", "tags", "kubeReserved", "systemReserved",
];
const TEXT_KEYS: &[&str] =
    &["name", "namespace", "image", "price", "priceAdjustment", "owner", "ownerID"];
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

pub fn retype(object: &mut Node) {
    fn walk(node: &Node, key: &str, parent: &str) -> Result<Option<Node>, Infallible> {
        let Content::Scalar(Scalar { text, of }) = &node.content else {
            return node.with_changed_children(|own, child| match own {
                Some(own) => walk(child, own, key),
                None => walk(child, key, ""),
            });
        };
        let fitted = fitted(text, *of, key, parent).map(Content::Scalar);
        Ok(fitted.map(|content| Node { at: node.at.clone(), content }))
    }
    if let Ok(Some(retyped)) = walk(object, "", "") {
        *object = retyped;
    }
}

/// Gives each scalar of a Kubernetes object the type of its field.
pub fn retype_json(object: &mut Value) {
    fn walk(value: &mut Value, key: &str, parent: &str) {
        let fitted = match value {
            Value::Null => return,
            Value::Array(items) => return items.iter_mut().for_each(|item| walk(item, key, "")),
            Value::Object(map) => return map.iter_mut().for_each(|(own, it)| walk(it, own, key)),
            Value::String(text) => fitted(text, Type::Text, key, parent),
            Value::Bool(_) => fitted(&value.to_string(), Type::Flag, key, parent),
            Value::Number(number) => fitted(&number.to_string(), Type::Number, key, parent),
        };
        if let Some(fitted) = fitted {
            *value = fitted.to_json();
        }
    }
    walk(object, "", "");
}

/// None if it has the right type already.
fn fitted(text: &str, of: Type, key: &str, parent: &str) -> Option<Scalar> {
    let as_text = || (of != Type::Text).then(|| Scalar::text(text));
    if TEXT_UNDER.contains(&parent)
        || TEXT_UNDER.contains(&key)
        || TEXT_KEYS.contains(&key)
        || TEXT_IN_ITEMS.contains(&(parent, key))
    {
        return as_text();
    }
    let is_fraction = of == Type::Number && number(text).is_some_and(|number| number.is_f64());
    let wants_number =
        of == Type::Text && (NUMBER_KEYS.contains(&key) || NUMBERS_UNDER.contains(&(parent, key)));
    if is_fraction || wants_number {
        return match text.strip_suffix(".0").unwrap_or(text).parse::<i64>() {
            Ok(whole) => Some(Scalar::plain(&whole.to_string())),
            // No field of Kubernetes holds a fraction: `cpu: 0.5` is a quantity.
            Err(_) => as_text(),
        };
    }
    (FLAG_KEYS.contains(&key) && Type::of_plain(text) == Type::Flag).then(|| Scalar::plain(text))
}
