//! Kubernetes objects from YAML or JSON, however the file was saved.

use std::collections::BTreeMap;

use serde_json::Value;
use serde_json::value::RawValue;

use crate::error::{Error, Result};
use crate::field_types::{retype, retype_json};
use crate::tree::{Node, Source, parse_streaming};

/// Every document in a file as it is written, with lists flattened. `name` is for errors.
pub fn read_documents(name: &str, bytes: &[u8]) -> Result<Vec<Value>, Error> {
    let mut documents = Vec::new();
    for_each_document(name, bytes, Typing::AsWritten, |document| documents.push(document))?;
    Ok(documents)
}

/// Holds one Kubernetes object at a time, so a file of any size will do. Each scalar gets the type of its field.
pub fn for_each_object(name: &str, bytes: &[u8], visit: impl FnMut(Value)) -> Result<(), Error> {
    for_each_document(name, bytes, Typing::ByField, visit)
}

#[derive(Clone, Copy, PartialEq)]
enum Typing {
    AsWritten,
    ByField,
}

fn for_each_document(
    name: &str,
    bytes: &[u8],
    typing: Typing,
    mut visit: impl FnMut(Value),
) -> Result<()> {
    let invalid = |error: serde_json::Error| {
        let problem =
            if error.is_eof() { "invalid JSON, as the file is cut off" } else { "invalid JSON" };
        Error::new(format!("{name}: {problem}: {error}"), None)
    };
    // A dump can take most of the memory, so it is not copied.
    let (text, _, malformed) = encoding_rs::UTF_8.decode(bytes);
    let opening = text.trim_start().strip_prefix('{').map(str::trim_start);
    if malformed || !opening.is_some_and(|rest| rest.starts_with('"')) {
        return yaml_documents(name, bytes, typing, &mut visit);
    }
    // The YAML parser reads JSON too, but buffers a whole document to do so.
    for document in serde_json::Deserializer::from_str(&text).into_iter::<&RawValue>() {
        let document = document.map_err(invalid)?.get();
        let keys: BTreeMap<String, &RawValue> = serde_json::from_str(document).map_err(invalid)?;
        let items = keys.get("items").and_then(|items| serde_json::from_str(items.get()).ok());
        let items: Option<Vec<&RawValue>> = items;
        let field = |key| serde_json::from_str(keys.get(key)?.get()).ok();
        let list = items.is_some().then(|| ItemType::of(field("apiVersion"), field("kind")));
        let list = list.flatten();
        let mut visit = |object| visit(ItemType::give(list.as_ref(), object));
        for object in
            items.map_or(vec![document], |items| items.into_iter().map(RawValue::get).collect())
        {
            let value = serde_json::from_str(object).map_err(invalid)?;
            match typing {
                Typing::AsWritten => flatten(value, &mut visit),
                // Only the YAML parser keeps the zero of a label's `1.30`.
                Typing::ByField if has_fraction(&value) => {
                    yaml_documents(name, object.as_bytes(), typing, &mut visit)?
                }
                Typing::ByField => flatten(value, &mut |mut object| {
                    retype_json(&mut object);
                    visit(object);
                }),
            }
        }
    }
    Ok(())
}

fn has_fraction(value: &Value) -> bool {
    match value {
        Value::Array(items) => items.iter().any(has_fraction),
        Value::Object(map) => map.values().any(has_fraction),
        Value::Number(number) => number.is_f64(),
        Value::Null | Value::Bool(_) | Value::String(_) => false,
    }
}

fn yaml_documents(
    name: &str,
    bytes: &[u8],
    typing: Typing,
    visit: &mut impl FnMut(Value),
) -> Result<()> {
    let mut is_cut_off = false;
    // A typed list may say what its items are only after them.
    let mut untyped = Vec::new();
    parse_streaming(&Source::decode(name, bytes)?, &mut |mut node| {
        // kubectl writes a list's kind after its items.
        let is_list =
            node.get("kind").and_then(Node::as_str).is_some_and(|it| it.ends_with("List"));
        is_cut_off |= node.get("items").is_some() && node.get("apiVersion").is_some() && !is_list;
        if typing == Typing::ByField {
            // Before it becomes JSON, where a label's `1.30` would lose its zero.
            retype(&mut node);
        }
        let value = node.to_json();
        if value["kind"].is_null() && value["metadata"].is_object() && value["items"].is_null() {
            return untyped.push(value);
        }
        if value.get("items").is_some() {
            let list = ItemType::of_list(&value);
            untyped.drain(..).for_each(|item| visit(ItemType::give(list.as_ref(), item)));
        }
        flatten(value, visit);
    })?;
    if is_cut_off {
        let message = format!("{name}: the file is cut off: no `kind: List` follows its items");
        return Err(Error::new(message, None));
    }
    untyped.into_iter().for_each(visit);
    Ok(())
}

/// What the items of a typed list, such as a `PodList`, are. They do not say so themselves.
struct ItemType {
    api_version: Option<String>,
    kind: String,
}

impl ItemType {
    fn of(api_version: Option<String>, list_kind: Option<String>) -> Option<Self> {
        let kind = list_kind?.strip_suffix("List")?.to_owned();
        (!kind.is_empty()).then_some(Self { api_version, kind })
    }

    fn of_list(list: &Value) -> Option<Self> {
        let field = |key| list[key].as_str().map(str::to_owned);
        Self::of(field("apiVersion"), field("kind"))
    }

    fn give(this: Option<&Self>, mut item: Value) -> Value {
        if let Some((this, map)) = this.zip(item.as_object_mut()) {
            map.entry("apiVersion").or_insert_with(|| this.api_version.clone().into());
            map.entry("kind").or_insert_with(|| this.kind.clone().into());
        }
        item
    }
}

fn flatten(mut value: Value, visit: &mut dyn FnMut(Value)) {
    let is_list = value["kind"].as_str().is_none_or(|kind| kind.ends_with("List"));
    let list = ItemType::of_list(&value);
    match value.get_mut("items").filter(|_| is_list) {
        Some(items) => flatten(items.take(), &mut |it| visit(ItemType::give(list.as_ref(), it))),
        None => match value {
            Value::Null => {}
            Value::Array(items) => items.into_iter().for_each(|item| flatten(item, visit)),
            object @ (Value::Bool(_) | Value::Number(_) | Value::String(_) | Value::Object(_)) => {
                visit(object)
            }
        },
    }
}

/// YAML that [`read_documents`] and [`load`](crate::load) read back as the same value.
pub fn to_yaml(value: &Value) -> String {
    serde_saphyr::to_string(value).unwrap_or_else(|_| format!("{value:#}\n"))
}
