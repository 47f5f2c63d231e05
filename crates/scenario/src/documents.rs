//! Kubernetes objects from YAML or JSON, however the file was saved.

use std::collections::BTreeMap;

use serde_json::Value;
use serde_json::value::RawValue;

use crate::error::{Error, Result};
use crate::tree::{Source, parse_streaming};

/// Every object in a file, with lists flattened. `name` is for errors.
pub fn read_documents(name: &str, bytes: &[u8]) -> Result<Vec<Value>, Error> {
    let mut objects = Vec::new();
    for_each_document(name, bytes, |object| objects.push(object))?;
    Ok(objects)
}

/// Like [`read_documents`], but holds one object at a time, so a file of any size will do.
pub fn for_each_document(
    name: &str,
    bytes: &[u8],
    mut visit: impl FnMut(Value),
) -> Result<(), Error> {
    let source = Source::decode(name, bytes)?;
    let invalid = |error| Error::new(format!("{name}: invalid JSON: {error}"), None);
    if !source
        .text
        .trim_start()
        .strip_prefix('{')
        .is_some_and(|rest| rest.trim_start().starts_with('"'))
    {
        return parse_streaming(&source, &mut |node| flatten(node.to_json(), &mut visit));
    }
    // The YAML parser reads JSON too, but buffers a whole document to do so.
    for document in serde_json::Deserializer::from_str(&source.text).into_iter::<&RawValue>() {
        let document = document.map_err(invalid)?.get();
        let keys: BTreeMap<String, &RawValue> = serde_json::from_str(document).map_err(invalid)?;
        let items = keys.get("items").and_then(|items| serde_json::from_str(items.get()).ok());
        let items: Option<Vec<&RawValue>> = items;
        for object in
            items.map_or(vec![document], |items| items.into_iter().map(RawValue::get).collect())
        {
            flatten(serde_json::from_str(object).map_err(invalid)?, &mut visit);
        }
    }
    Ok(())
}

fn flatten(mut value: Value, visit: &mut impl FnMut(Value)) {
    let is_list = value["kind"].as_str().is_none_or(|kind| kind.ends_with("List"));
    match value.get_mut("items").filter(|_| is_list) {
        Some(items) => flatten(items.take(), visit),
        None => match value {
            Value::Null => {}
            Value::Array(items) => items.into_iter().for_each(|item| flatten(item, visit)),
            object => visit(object),
        },
    }
}

/// YAML that [`read_documents`] and [`load`](crate::load) read back as the same value.
pub fn to_yaml(value: &Value) -> String {
    serde_saphyr::to_string(value).unwrap_or_else(|_| format!("{value:#}\n"))
}
