//! Goes through an object beside the rows of the table.

use churnlab_k8s::kinds::Kind;
use serde_json::{Map, Value};

use crate::{Field, record};

/// Every kind has these, so the table does not list them.
const ENVELOPE: [&str; 3] = ["apiVersion", "kind", "status"];

/// A field of an object, with its row if it has one.
pub(crate) struct Found<'a> {
    /// The keys that lead to it, its own last. The items of a list share one path.
    pub(crate) path: &'a [&'a str],
    pub(crate) record: &'a str,
    pub(crate) field: Option<&'static Field>,
    pub(crate) value: &'a Value,
}

pub(crate) fn row(name: &str, key: &str) -> Option<&'static Field> {
    record(name).iter().find(|field| field.name == key)
}

/// Calls `enter` for each field of an object, and goes into those for which it returns true.
pub(crate) fn visit(object: &Value, enter: &mut impl FnMut(Found<'_>) -> bool) {
    fn descend<'a>(
        value: &'a Value,
        record: &str,
        path: &mut Vec<&'a str>,
        enter: &mut impl FnMut(Found<'_>) -> bool,
    ) {
        for item in value.as_array().into_iter().flatten() {
            descend(item, record, path, enter);
        }
        for (key, value) in value.as_object().into_iter().flatten() {
            // A StatefulSet's claim templates are whole objects too.
            let is_kind = || path.is_empty() || Kind::find(record).is_some();
            if value.is_null() || ENVELOPE.contains(&key.as_str()) && is_kind() {
                continue;
            }
            path.push(key);
            let field = row(record, key);
            if enter(Found { path, record, field, value })
                && let Some(inner) = field.and_then(|field| field.of.record())
            {
                descend(value, inner, path, enter);
            }
            path.pop();
        }
    }
    descend(object, object["kind"].as_str().unwrap_or_default(), &mut Vec::new(), enter);
}

/// A copy of a record, or of a list of them, with what `copy` returns for each field. Nulls are left out.
pub(crate) fn copy_fields(
    value: &Value,
    record: &str,
    copy: &mut impl FnMut(Option<&'static Field>, &Value) -> Option<Value>,
) -> Value {
    match value {
        Value::Array(items) => items.iter().map(|item| copy_fields(item, record, copy)).collect(),
        Value::Object(fields) => {
            let written = fields.iter().filter(|(_, value)| !value.is_null());
            let copied = written
                .filter_map(|(key, value)| Some((key.clone(), copy(row(record, key), value)?)));
            copied.collect::<Map<_, _>>().into()
        }
        Value::Null | Value::Bool(_) | Value::Number(_) | Value::String(_) => value.clone(),
    }
}
