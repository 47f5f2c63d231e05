//! Conditions in the words of a scenario.

use serde_json::{Map, Value, json};

use super::present;
use crate::{Condition, Operand, Probe, Selection, Subject};

/// One map, so conditions with the same key come out next to each other.
pub(super) fn conditions<'a>(all: impl IntoIterator<Item = &'a Condition>) -> Map<String, Value> {
    let mut map = Map::new();
    for condition in all {
        let comparison = json!(match &condition.operand {
            Operand::Number(number) => format!("{} {number}", condition.op),
            Operand::Variant(name) => format!("{} variants.{name}", condition.op),
        });
        let (key, value) = match &condition.subject {
            Subject::Metric(name) => (name.as_str(), comparison),
            Subject::Symptom => ("symptom", json!(condition.expected())),
            Subject::Probe(written) => probe(written, comparison),
        };
        append(&mut map, key, value);
    }
    map
}

fn probe(probe: &Probe, comparison: Value) -> (&'static str, Value) {
    let (key, mut written) = match probe {
        Probe::Objects { selection: selected, fields } => {
            let mut tests = Map::new();
            for test in fields {
                append(&mut tests, &test.path, json!(format!("{} {}", test.op, test.value)));
            }
            let mut written = selection(selected);
            written.extend(present([("where", tests.into())]));
            ("objects", written)
        }
        Probe::Events { reason, kind, message } => (
            "events",
            present([
                ("reason", json!(reason)),
                ("kind", json!(kind)),
                ("message", json!(message)),
            ]),
        ),
        Probe::Finding { kind, others, cause, message } => {
            let kinds = if others.is_empty() {
                json!(kind)
            } else {
                json!([&[*kind], &others[..]].concat())
            };
            (
                "finding",
                present([("kind", kinds), ("cause", json!(cause)), ("message", json!(message))]),
            )
        }
        Probe::Log { pattern } => ("log", present([("matches", json!(pattern))])),
        Probe::Prometheus { name, labels } => {
            ("prometheus", present([("name", json!(name)), ("labels", json!(labels))]))
        }
    };
    let compared = if matches!(probe, Probe::Prometheus { .. }) { "value" } else { "count" };
    written.insert(compared.to_owned(), comparison);
    (key, written.into())
}

pub(super) fn selection(selection: &Selection) -> Map<String, Value> {
    let of = Selection { labels: Default::default(), ..selection.clone() };
    present([("of", json!(of.to_string())), ("labels", json!(selection.labels))])
}

fn append(map: &mut Map<String, Value>, key: &str, value: Value) {
    match map.entry(key).or_insert(Value::Null) {
        slot @ Value::Null => *slot = value,
        Value::Array(items) => items.push(value),
        single @ (Value::Bool(_) | Value::Number(_) | Value::String(_) | Value::Object(_)) => {
            *single = json!([single.take(), value])
        }
    }
}
