//! Drops the values that may be secret and that nothing in the lab reads.

use std::collections::{BTreeSet, HashMap};

use serde_json::Value;

use crate::walk::row;
use crate::{UserData, hook_seconds, keys, record, sleeping};

const DROPPED: &str = "dropped-";

/// Gives each value a numbered word of its own. Values that differ still differ, so a change still replaces pods.
#[derive(Default)]
pub struct Secrets {
    words: HashMap<String, String>,
    last_number: u64,
    /// The keys that the scenario's conditions or policies read, whose values must therefore stay.
    pub read_keys: BTreeSet<String>,
    /// All that has been replaced, as JSON.
    dropped: BTreeSet<String>,
}

impl Secrets {
    pub fn is_dropped(text: &str) -> bool {
        number(text).is_some()
    }

    /// What has been dropped so far, each value as JSON.
    pub fn dropped(&self) -> &BTreeSet<String> {
        &self.dropped
    }

    /// A stored scenario already has such words, and no new value may get one of those.
    pub fn reserve_words_of(&mut self, value: &Value) {
        match value {
            Value::String(text) => {
                self.last_number = self.last_number.max(number(text).unwrap_or(0))
            }
            Value::Array(items) => items.iter().for_each(|item| self.reserve_words_of(item)),
            Value::Object(fields) => fields.values().for_each(|field| self.reserve_words_of(field)),
            Value::Null | Value::Bool(_) | Value::Number(_) => {}
        }
    }

    /// Works on an object of this kind, or on a patch of one.
    pub fn drop_from(&mut self, object: &mut Value, kind: &str) {
        // Some types of Secret must hold JSON, so each value becomes `{}`.
        let blanks: &[_] = match kind {
            "Secret" => &[("data", "e30="), ("stringData", "{}")],
            "ConfigMap" => &[("binaryData", "e30=")],
            _ => &[],
        };
        for (key, blank) in blanks {
            let entries = object.get_mut(key).and_then(Value::as_object_mut).into_iter().flatten();
            for (_, value) in entries.filter(|(_, value)| !value.is_null()) {
                self.replace(value, (*blank).into());
            }
        }
        let mut part = |key, drop: &dyn Fn(&mut Self, &mut Value)| {
            object.get_mut(key).into_iter().for_each(|part| drop(self, part));
        };
        match kind {
            "ConfigMap" => part("data", &|this, data| this.drop_unless_read("data", data)),
            "PodTemplate" => part("template", &|this, pod| this.walk(pod, "PodTemplateSpec")),
            _ => {}
        }
        // Any kind has metadata, also one that the table does not list.
        self.walk(object, if record(kind).is_empty() { "Namespace" } else { kind });
    }

    fn walk(&mut self, value: &mut Value, record: &str) {
        value.as_array_mut().into_iter().flatten().for_each(|item| self.walk(item, record));
        let delay =
            Some(record).filter(|name| *name == "LifecycleHandler").map(|_| hook_seconds(value));
        for (key, value) in value.as_object_mut().into_iter().flatten() {
            let Some(field) = row(record, key) else { continue };
            match (key.as_str(), delay, field.of.record()) {
                ("exec", Some(seconds @ 1..), _) => {
                    self.replace(value, sleeping(seconds)["exec"].take())
                }
                (_, _, Some(inner)) => self.walk(value, inner),
                ("annotations", ..) => self.drop_annotations(value),
                ("userData", ..) => self.reduce_user_data(value),
                _ if field.is_secret => self.drop_unless_read(key, value),
                _ => {}
            }
        }
    }

    fn drop_annotations(&mut self, annotations: &mut Value) {
        for (key, value) in annotations.as_object_mut().into_iter().flatten() {
            if !keys::may_be_read(key) {
                self.drop_unless_read(key, value);
            }
        }
    }

    fn reduce_user_data(&mut self, value: &mut Value) {
        if let Some(reduced) = value.as_str().map(UserData::reduce) {
            self.replace(value, reduced.text.into());
        }
    }

    fn drop_unless_read(&mut self, key: &str, value: &mut Value) {
        if !self.read_keys.contains(key) {
            self.drop_all(value);
        }
    }

    pub fn drop_all(&mut self, value: &mut Value) {
        let text = match value {
            Value::Null | Value::Bool(_) | Value::Number(_) => return,
            Value::Array(items) => return items.iter_mut().for_each(|item| self.drop_all(item)),
            Value::Object(fields) => {
                return fields.values_mut().for_each(|field| self.drop_all(field));
            }
            Value::String(text) if text.is_empty() || Self::is_dropped(text) => return,
            Value::String(text) => text.clone(),
        };
        let word = self.words.entry(text).or_insert_with(|| {
            self.last_number += 1;
            format!("{DROPPED}{}", self.last_number)
        });
        let word = word.as_str().into();
        self.replace(value, word);
    }

    fn replace(&mut self, value: &mut Value, stand_in: Value) {
        if *value != stand_in {
            self.dropped.insert(std::mem::replace(value, stand_in).to_string());
        }
    }
}

fn number(word: &str) -> Option<u64> {
    word.strip_prefix(DROPPED)?.parse::<u32>().ok().map(u64::from)
}
