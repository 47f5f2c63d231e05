//! Reading and trimming objects that may have any shape.

use churnlab_k8s::{Quantity, Resources};
use serde_json::{Map, Value};

pub(crate) fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

pub(crate) fn entries(map: &Value) -> impl Iterator<Item = (&String, &Value)> {
    map.as_object().into_iter().flatten()
}

pub(crate) fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

/// A field that is missing is empty.
pub(crate) fn spelled(value: &Value) -> String {
    if value.is_null() { String::new() } else { churnlab_k8s::spelled(value) }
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
    kept.map(|(key, value)| (key.clone(), value.clone())).collect()
}

/// Sets a key of a map, or removes it if the value holds nothing.
pub(crate) fn put(map: &mut Value, key: &str, value: Value) {
    let Some(map) = map.as_object_mut() else { return };
    let is_blank = value.is_null()
        || value.as_array().is_some_and(Vec::is_empty)
        || value.as_object().is_some_and(Map::is_empty);
    if is_blank {
        map.shift_remove(key);
    } else {
        map.insert(key.to_owned(), value);
    }
}

/// Removes keys from the map at a JSON pointer, if there is one.
pub(crate) fn remove(object: &mut Value, pointer: &str, keys: &[&str]) {
    if let Some(map) = object.pointer_mut(pointer).and_then(Value::as_object_mut) {
        map.retain(|key, _| !keys.contains(&key.as_str()));
    }
}
