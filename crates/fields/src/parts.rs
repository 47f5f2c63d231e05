//! Takes an object apart by the table: what is honoured, what is untested, and what the table does not list.

use std::collections::BTreeMap;

use churnlab_k8s::kinds::{EC2_NODE_CLASS, KWOK_NODE_CLASS};
use churnlab_k8s::{Quantity, format_duration, parse_duration};
use serde_json::{Map, Value};
use sha2::{Digest, Sha256};

use crate::walk::{Found, copy_fields, visit};
use crate::{Field, HONOURED_ANNOTATIONS, KindUse, Treatment, Type, keys, record, use_of};

/// Sixteen bits tell a change all but once in 65,536 times, and fit countless values, so they give no secret away.
const MARK_BYTES: usize = 2;

/// An untested field of an object, or all of an object of an untested kind.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Untested {
    pub mark: String,
    pub decides_fit: bool,
}

impl Untested {
    /// The path that stands for all of an object.
    pub const WHOLE: &str = "*";

    /// The mark of all of an object.
    pub fn whole(object: &Value) -> String {
        mark(&vec![content(object)].into())
    }
}

/// A field that has no row.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct UnlistedField {
    pub path: Vec<String>,
    /// The fields that its record does have.
    pub siblings: Vec<&'static str>,
}

/// A short word that changes when the value does.
pub fn mark(value: &Value) -> String {
    let mut sorted = value.clone();
    sorted.sort_all_objects();
    let digest = Sha256::digest(sorted.to_string());
    digest[..MARK_BYTES].iter().fold("m".to_owned(), |mark, byte| format!("{mark}{byte:02x}"))
}

/// Only the honoured fields of a record.
pub fn honoured(value: &Value, record: &str) -> Value {
    copy_fields(value, record, &mut |field, value| {
        let field = field.filter(|field| field.treatment == Treatment::Honoured)?;
        match field.of.record() {
            Some(inner) => Some(honoured(value, inner)),
            None if field.name == "annotations" => {
                Some(with_keys(value, |key| HONOURED_ANNOTATIONS.contains(&key)))
                    .filter(|kept| !is_blank(kept))
            }
            None => Some(value.clone()),
        }
    })
}

/// A record in the one spelling that its manifest and its live object share: without defaults, and without what the cluster assigns.
pub fn plain(value: &Value, record: &str) -> Value {
    let mut plain = copy_fields(value, record, &mut |field, value| match field {
        Some(field) => plain_field(field, value),
        None => Some(value.clone()),
    });
    if record == "Container" {
        plain.as_array_mut().into_iter().flatten().for_each(drop_usual_pull_policy);
    }
    plain
}

fn plain_field(field: &Field, value: &Value) -> Option<Value> {
    let plain = match field.of.record() {
        _ if field.is_assigned => return None,
        Some(inner) => plain(value, inner),
        None if field.name == "annotations" => with_keys(value, |key| !keys::is_assigned(key)),
        None => respelled(value, field.of.item()),
    };
    let is_default = match &field.default {
        Some(default) => plain == respelled(default, field.of.item()),
        // An empty selector selects everything, and an empty class name asks for no class.
        None if field.of == Type::Record("LabelSelector") || field.name == "storageClassName" => {
            false
        }
        None => is_blank(&plain),
    };
    (!is_default).then_some(plain)
}

fn respelled(value: &Value, of: &Type) -> Value {
    let text = || churnlab_k8s::spelled(value);
    let usual = match (of, value) {
        (Type::Quantity | Type::Duration, Value::Object(entries)) => {
            return entries
                .iter()
                .map(|(key, entry)| (key.clone(), respelled(entry, of)))
                .collect();
        }
        (Type::Quantity, _) => {
            text().parse::<Quantity>().ok().map(|size| size.as_f64().to_string())
        }
        (Type::Duration, _) => parse_duration(&text()).ok().map(format_duration),
        _ => None,
    };
    usual.map_or_else(|| value.clone(), Value::from)
}

/// The default of `imagePullPolicy` depends on the image's tag.
fn drop_usual_pull_policy(container: &mut Value) {
    let image = container["image"].as_str().unwrap_or_default();
    let name = image.rsplit('/').next().unwrap_or_default();
    let tag = name.split('@').next().and_then(|tagged| tagged.split_once(':'));
    let is_latest = tag.map_or(!name.contains('@'), |(_, tag)| tag == "latest");
    if container["imagePullPolicy"] == if is_latest { "Always" } else { "IfNotPresent" } {
        container.as_object_mut().map(|fields| fields.shift_remove("imagePullPolicy"));
    }
}

fn content(object: &Value) -> Value {
    with_keys(object, |key| !["apiVersion", "metadata", "status"].contains(&key))
}

fn with_keys(map: &Value, is_kept: impl Fn(&str) -> bool) -> Value {
    let kept = map.as_object().into_iter().flatten().filter(|(key, _)| is_kept(key));
    kept.map(|(key, value)| (key.clone(), value.clone())).collect()
}

fn is_blank(value: &Value) -> bool {
    value == ""
        || value.as_array().is_some_and(Vec::is_empty)
        || value.as_object().is_some_and(Map::is_empty)
}

/// What is untested in an object, by its dotted path.
pub fn untested(object: &Value) -> BTreeMap<String, Untested> {
    let mut found = BTreeMap::<String, (Vec<Value>, bool)>::new();
    match use_of(object) {
        KindUse::Harmless => {}
        KindUse::Untested { decides_fit } => {
            found.insert(Untested::WHOLE.to_owned(), (vec![content(object)], decides_fit));
        }
        KindUse::Listed => visit(object, &mut |place| {
            let mut add = |key: Option<&str>, value: Value, decides_fit| {
                let path: Vec<_> = place.path.iter().copied().chain(key).collect();
                found.entry(path.join(".")).or_insert((Vec::new(), decides_fit)).0.push(value);
            };
            let Some(field) = place.field else {
                add(None, place.value.clone(), decides_fit_unlisted(&place));
                return false;
            };
            if place.record == "ObjectMeta" {
                let entries = place.value.as_object().into_iter().flatten();
                for (key, value) in entries.filter(|(key, _)| keys::is_untested(key)) {
                    add(Some(key), value.clone(), false);
                }
            }
            if is_untested_here(object, field, place.value)
                && let Some(value) = plain_field(field, place.value)
            {
                add(None, value, field.decides_fit);
            }
            // A harmless list, such as `env`, holds nothing untested, and a large dump has millions of items in those.
            field.treatment == Treatment::Honoured || !place.value.is_array()
        }),
    }
    let marked = |(path, (values, decides_fit)): (_, (Vec<_>, _))| {
        (path, Untested { mark: mark(&values.into()), decides_fit })
    };
    found.into_iter().map(marked).collect()
}

/// A field without a row may do whatever its neighbours do.
fn decides_fit_unlisted(place: &Found<'_>) -> bool {
    place.record != "ObjectMeta"
        && record(place.record).iter().any(|field| field.treatment == Treatment::Honoured)
}

fn is_untested_here(object: &Value, field: &Field, value: &Value) -> bool {
    match (object["kind"].as_str(), field.name) {
        // The scheduler gives a pod its node, and a DaemonSet may name a scheduler that does not exist on purpose.
        (Some("Pod"), "nodeName") | (Some("DaemonSet"), "schedulerName") => false,
        // The lab reads no other provider's class.
        (_, "nodeClassRef") => {
            value["kind"] != EC2_NODE_CLASS.name && value["group"] != KWOK_NODE_CLASS.group()
        }
        _ => field.treatment == Treatment::Untested,
    }
}

/// The fields of an object of a listed kind that have no row.
pub fn unlisted(object: &Value) -> Vec<UnlistedField> {
    let mut found = Vec::new();
    visit(object, &mut |place| {
        found.extend(place.field.is_none().then(|| UnlistedField {
            path: place.path.iter().map(ToString::to_string).collect(),
            siblings: record(place.record).iter().map(|field| field.name).collect(),
        }));
        true
    });
    found
}
