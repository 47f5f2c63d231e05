//! Replaces the values of secret variables. Equal values stay equal and others distinct, so the verdict stays the same.

use std::borrow::Cow;
use std::cmp::Reverse;
use std::collections::HashMap;

use churnlab_fields::secret_variable::{self, SHORTEST};
use churnlab_text::REDACTED;
use itertools::Itertools;
use regex::{Captures, Regex, RegexBuilder};
use serde_json::Value;

use crate::forms::forms;

/// Nothing in the lab reads the maps and lists under these keys.
const FREE_TEXT: [&str; 8] =
    ["command", "args", "env", "data", "stringData", "annotations", "httpHeaders", "vars"];

/// Kubernetes knows the words that stand under keys with these endings, and would refuse another.
const KEYWORDS_UNDER: [&str; 12] = [
    "operator",
    "effect",
    "Policy",
    "Mode",
    "type",
    "protocol",
    "schedule",
    "timeZone",
    "fieldPath",
    "whenUnsatisfiable",
    "schedulerName",
    "priorityClassName",
];

/// The name and the value of each, in the scenario and its variants.
pub(crate) fn variables(scenario: &Value) -> Vec<(&str, String)> {
    let variants = scenario["variants"].as_array().into_iter().flatten();
    let vars = [scenario].into_iter().chain(variants).filter_map(|it| it["vars"].as_object());
    let secret =
        |(name, value)| Some((String::as_str(name), secret_variable::value_of(name, value)?));
    vars.flatten().filter_map(secret).collect()
}

/// Gives each value a word of its own: `redacted`, `redacted-2`.
#[derive(Default)]
pub(crate) struct StandIns(HashMap<String, String>);

impl StandIns {
    pub(crate) fn of(&mut self, value: &str) -> String {
        if self.0.values().any(|given| given == value) {
            return value.to_owned();
        }
        let fresh = match self.0.len() {
            0 => REDACTED.to_owned(),
            taken => format!("{REDACTED}-{}", taken + 1),
        };
        self.0.entry(value.to_owned()).or_insert(fresh).clone()
    }
}

/// Finds all forms of some secrets in one pass, so that no stand-in is taken for one.
pub(crate) struct Finder {
    pattern: Option<Regex>,
    stand_ins: HashMap<String, String>,
}

impl Finder {
    pub(crate) fn new<'a>(
        secrets: impl IntoIterator<Item = &'a String>,
        stand_ins: &mut StandIns,
    ) -> Self {
        let forms = secrets.into_iter().flat_map(|it| forms(it, &stand_ins.of(it)));
        // Of equal forms the first counts.
        let stand_ins: HashMap<_, _> = forms.collect_vec().into_iter().rev().collect();
        let pattern = |form: &String| match form.len() {
            ..SHORTEST => format!(r"\b{{start-half}}{}\b{{end-half}}", regex::escape(form)),
            _ => regex::escape(form),
        };
        // One may hold another.
        let longest_first = stand_ins.keys().sorted_by_key(|form| Reverse(form.len()));
        let pattern =
            RegexBuilder::new(&longest_first.map(pattern).join("|")).size_limit(usize::MAX).build();
        let pattern = (!stand_ins.is_empty()).then(|| pattern.expect("every form is escaped"));
        Self { pattern, stand_ins }
    }

    pub(crate) fn is_in(&self, text: &str) -> bool {
        self.pattern.as_ref().is_some_and(|pattern| pattern.is_match(text))
    }

    fn hide<'t>(&self, text: &'t str) -> Cow<'t, str> {
        let Some(pattern) = &self.pattern else { return text.into() };
        pattern.replace_all(text, |found: &Captures| &self.stand_ins[&found[0]])
    }
}

pub(crate) struct Secrets {
    all: Finder,
    /// Without those that are also a word of the scenario's, such as `metadata`. They are hidden in free text alone.
    distinct: Finder,
}

impl Secrets {
    /// `loads` tells whether a changed scenario can still be read.
    pub(crate) fn of(
        scenario: &Value,
        stand_ins: &mut StandIns,
        loads: impl Fn(&Value) -> bool,
    ) -> Self {
        let values = variables(scenario).into_iter().map(|(_, value)| value).unique().collect_vec();
        let all = Finder::new(&values, stand_ins);
        let is_distinct = |value: &&String| {
            let [all, distinct] = [(); 2].map(|()| Finder::new([*value], stand_ins));
            let (alone, mut trial) = (Self { all, distinct }, scenario.clone());
            alone.hide_in(&mut trial);
            !is_keyword(scenario, "", &alone.all) && loads(&trial)
        };
        let distinct = values.iter().filter(is_distinct).collect_vec();
        Self { all, distinct: Finder::new(distinct, stand_ins) }
    }

    pub(crate) fn hide<'t>(&self, text: &'t str) -> Cow<'t, str> {
        self.distinct.hide(text)
    }

    pub(crate) fn hide_in(&self, value: &mut Value) {
        self.walk(value, false);
    }

    fn walk(&self, value: &mut Value, is_free: bool) {
        match value {
            Value::String(text) => {
                *text = if is_free { self.all.hide(text) } else { self.hide(text) }.into_owned();
            }
            Value::Number(number) if is_free && self.all.is_in(&number.to_string()) => {
                *value = self.all.hide(&number.to_string()).into();
            }
            Value::Array(items) => items.iter_mut().for_each(|item| self.walk(item, is_free)),
            Value::Object(fields) => {
                let hide = |(key, mut field): (String, Value)| {
                    let is_free = !names_something(&key) && (is_free || is_free_text(&key, &field));
                    self.walk(&mut field, is_free);
                    (self.hide(&key).into_owned(), field)
                };
                *fields = std::mem::take(fields).into_iter().map(hide).collect();
            }
            Value::Null | Value::Bool(_) | Value::Number(_) => {}
        }
    }
}

/// A label may have such a key too.
fn is_free_text(key: &str, field: &Value) -> bool {
    FREE_TEXT.contains(&key) && !field.is_string()
}

fn names_something(key: &str) -> bool {
    ["name", "valueFrom"].contains(&key)
}

/// Whether the text is part of a key, which no variable fills, or of a word that Kubernetes knows.
fn is_keyword(value: &Value, key: &str, text: &Finder) -> bool {
    match value {
        Value::String(word) => {
            KEYWORDS_UNDER.iter().any(|it| key.ends_with(it)) && text.is_in(word)
        }
        Value::Array(items) => items.iter().any(|item| is_keyword(item, key, text)),
        Value::Object(fields) => fields.iter().any(|(key, field)| {
            // A key such as `Deployment/web` holds a name, which changes along with its object.
            let is_fixed = !key.starts_with(char::is_uppercase);
            is_fixed && text.is_in(key) || !is_free_text(key, field) && is_keyword(field, key, text)
        }),
        Value::Null | Value::Bool(_) | Value::Number(_) => false,
    }
}
