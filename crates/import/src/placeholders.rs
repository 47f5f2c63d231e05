//! `${NAME}` in manifests that were written for `envsubst`.

use std::collections::{BTreeMap, BTreeSet};

use churnlab_documents::retype_json;
use serde_json::Value;

#[derive(Debug, Default)]
pub(crate) struct Placeholders {
    values: BTreeMap<String, String>,
    used: BTreeSet<String>,
}

impl Placeholders {
    pub(crate) fn set(&mut self, name: &str, value: &str) {
        self.values.insert(name.to_owned(), value.to_owned());
    }

    /// None if no value is set.
    pub(crate) fn filled(&mut self, written: &Value) -> Option<Value> {
        (!self.values.is_empty()).then(|| {
            let mut object = self.fill(written);
            retype_json(&mut object);
            object
        })
    }

    pub(crate) fn first_unused(&self) -> Option<&String> {
        self.values.keys().find(|name| !self.used.contains(*name))
    }

    fn fill(&mut self, value: &Value) -> Value {
        match value {
            Value::String(text) => self.fill_text(text).into(),
            Value::Array(items) => items.iter().map(|item| self.fill(item)).collect(),
            Value::Object(map) => {
                map.iter().map(|(key, value)| (self.fill_text(key), self.fill(value))).collect()
            }
            scalar @ (Value::Null | Value::Bool(_) | Value::Number(_)) => scalar.clone(),
        }
    }

    fn fill_text(&mut self, text: &str) -> String {
        let (mut filled, mut rest) = (String::new(), text);
        while let Some((before, name, after)) = split(rest) {
            filled += before;
            match self.values.get(name) {
                Some(value) => {
                    filled += value;
                    self.used.insert(name.to_owned());
                }
                None => filled += &format!("${{{name}}}"),
            }
            rest = after;
        }
        filled + rest
    }
}

/// The first placeholder in a manifest. A node class's name may keep one, as a stand-in takes its place.
pub(crate) fn first_unfilled(manifest: &Value) -> Option<&str> {
    fn name_in(text: &str) -> Option<&str> {
        split(text).map(|(_, name, _)| name)
    }
    match manifest {
        Value::String(text) => name_in(text),
        Value::Array(items) => items.iter().find_map(first_unfilled),
        Value::Object(map) => map.iter().find_map(|(key, value)| match key.as_str() {
            "nodeClassRef" => None,
            "alias" | "amiFamily" => None,
            key => name_in(key).or_else(|| first_unfilled(value)),
        }),
        Value::Null | Value::Bool(_) | Value::Number(_) => None,
    }
}

/// What comes before the first placeholder, its name, and what comes after.
fn split(text: &str) -> Option<(&str, &str, &str)> {
    text.match_indices("${").find_map(|(start, mark)| {
        let (name, after) = text[start + mark.len()..].split_once('}')?;
        let is_name =
            !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
        is_name.then_some((&text[..start], name, after))
    })
}
