//! What a cluster's objects have that their manifests never say, and that applying a manifest therefore leaves alone.

use std::collections::BTreeMap;

use churnlab_k8s::kinds::{Kind, pod_path};
use churnlab_plan::whatif::{ADMITTED, TEMPLATE_MARK, lost_claim};
use serde_json::{Value, json};

/// A manifest without `replicas` leaves them to an autoscaler, whose count the scenario has.
pub(super) fn replicas(new: &mut Value, today: &Value) {
    let kind = Kind::find(new["kind"].as_str().unwrap_or_default());
    if kind.is_some_and(|kind| kind.workload.is_some() && kind.has_replicas)
        && let Some(spec) = new["spec"].as_object_mut()
        && let Some(count) = today["spec"].get("replicas")
        && spec.get("replicas").is_none_or(Value::is_null)
    {
        spec.insert("replicas".to_owned(), count.clone());
    }
}

/// `marks` are those of what the import left out of the workload.
pub(super) fn what_an_import_made(
    new: &mut Value,
    today: &Value,
    marks: &BTreeMap<String, String>,
) -> Option<()> {
    let path = pod_path(today["kind"].as_str()?)?;
    let (old_pod, new_pod) = (today.pointer(path)?, new.pointer_mut(path)?);
    let mark = |pod: &Value| pod["metadata"]["annotations"].get(TEMPLATE_MARK).cloned();
    if mark(old_pod).is_some() && mark(old_pod) == mark(new_pod) {
        // The import may have taken other requests from a pod, as admission had changed them.
        *new_pod = old_pod.clone();
        return Some(());
    }
    if let Some(volumes) = new_pod["spec"].get_mut("volumes").and_then(Value::as_array_mut) {
        volumes.retain(|volume| {
            let claim = volume["persistentVolumeClaim"]["claimName"].as_str();
            claim.is_none_or(|claim| !marks.contains_key(&lost_claim(claim)))
        });
    }
    admitted_parts(
        &mut new_pod["spec"],
        &old_pod["spec"],
        today["metadata"]["annotations"][ADMITTED].as_str()?,
    )
}

/// The lab runs no webhook that would add them again.
fn admitted_parts(new_pod: &mut Value, old_pod: &Value, pointers: &str) -> Option<()> {
    let new_pod = new_pod.as_object_mut()?;
    let parts =
        pointers.split(' ').filter_map(|pointer| Some((pointer, old_pod.pointer(pointer)?)));
    for (pointer, part) in parts {
        let Some((field, place)) = pointer.strip_prefix('/')?.split_once('/') else {
            new_pod.entry(&pointer[1..]).or_insert_with(|| part.clone());
            continue;
        };
        let empty = if old_pod[field].is_array() { json!([]) } else { json!({}) };
        let whole = new_pod.entry(field).or_insert(empty);
        let has_part = |items: &[Value]| items.contains(part) || namesake(items, part).is_some();
        if let Some(labels) = whole.as_object_mut() {
            labels.entry(place.replace("~1", "/")).or_insert_with(|| part.clone());
        } else if let Some(items) = whole.as_array_mut().filter(|items| !has_part(items)) {
            items.insert(place.parse::<usize>().ok()?.min(items.len()), part.clone());
        }
    }
    Some(())
}

/// Gives each part on which base and head agree the value that it has today.
pub(super) fn unchanged_parts(new: &mut Value, today: &Value, [base, head]: [&Value; 2]) {
    match (new, today) {
        // The other fields of a strategy belong to its earlier `type`.
        _ if base["type"] != head["type"] => {}
        (Value::Object(new), Value::Object(today)) => {
            new.retain(|key, _| base[key] != head[key] || today.contains_key(key));
            for (key, old) in today {
                if base[key] == head[key] {
                    new.insert(key.clone(), old.clone());
                } else if let Some(part) = new.get_mut(key) {
                    unchanged_parts(part, old, [&base[key], &head[key]]);
                }
            }
        }
        (Value::Array(new), Value::Array(today)) => {
            for item in new {
                let [base, head] = [base, head].map(|list| namesake(list.as_array()?, item));
                if let (Some(old), Some(base), Some(head)) = (namesake(today, item), base, head) {
                    unchanged_parts(item, old, [base, head]);
                }
            }
        }
        _ => {}
    }
}

fn namesake<'a>(items: &'a [Value], item: &Value) -> Option<&'a Value> {
    items.iter().find(|other| item["name"].is_string() && other["name"] == item["name"])
}
