//! One line of Karpenter's log.

use std::borrow::Cow;
use std::fmt::{self, Formatter};

use itertools::Itertools;
use jiff::Timestamp;
use serde::de::{Deserialize, Deserializer, MapAccess, Visitor};
use serde_json::Value;
use serde_json::value::RawValue;

/// Fields that say nothing of a decision.
const BOILERPLATE: [&str; 15] = [
    "level",
    "time",
    "logger",
    "caller",
    "message",
    "commit",
    "controller",
    "controllerGroup",
    "controllerKind",
    "namespace",
    "name",
    "reconcileID",
    "command-id",
    "stacktrace",
    "provider-id",
];

/// A line that someone has pasted may have lost its `logger`, and is then known by these.
const OWN_KEYS: [&str; 6] =
    ["commit", "reconcileID", "NodeClaim", "NodePool", "Pods", "disrupted-nodes"];

pub(crate) struct Line<'a> {
    /// In milliseconds.
    pub at: i64,
    pub message: Cow<'a, str>,
    fields: Fields<'a>,
}

/// In their order. Karpenter repeats some keys, which a struct would refuse.
struct Fields<'a>(Vec<(&'a str, &'a RawValue)>);

/// An object as the log names it. Older releases give the name alone.
#[derive(serde::Deserialize)]
struct Reference<'a> {
    #[serde(borrow)]
    name: Cow<'a, str>,
    namespace: Option<Cow<'a, str>>,
}

impl<'a> Line<'a> {
    /// None unless it is a whole line of Karpenter's. Whatever a tool has put before its JSON is passed over.
    pub(crate) fn parse(text: &'a str) -> Option<Self> {
        let (before, fields) = Fields::of(text)?;
        let mut line = Self { at: 0, message: Cow::Borrowed(""), fields };
        let is_karpenters = match line.text("logger") {
            Some(logger) => logger.starts_with("controller") || logger.starts_with("webhook"),
            None => OWN_KEYS.iter().any(|key| line.has(key)),
        };
        let time = line.text("time").map_or_else(|| time_in(before), |time| time.parse().ok());
        line.at = time.filter(|_| is_karpenters)?.as_millisecond();
        line.message = line.text("message")?;
        Some(line)
    }

    /// As opposed to blank, or whole and another logger's.
    pub(crate) fn is_broken(text: &str) -> bool {
        !text.trim().is_empty() && Fields::of(text).is_none()
    }

    fn raw(&self, key: &str) -> Option<&'a str> {
        self.fields
            .0
            .iter()
            .rfind(|(its, _)| its.eq_ignore_ascii_case(key))
            .map(|(_, value)| value.get())
    }

    pub(crate) fn has(&self, key: &str) -> bool {
        self.raw(key).is_some()
    }

    pub(crate) fn text(&self, key: &str) -> Option<Cow<'a, str>> {
        let raw = self.raw(key)?;
        serde_json::from_str(raw)
            .map(Cow::Borrowed)
            .or_else(|_| serde_json::from_str(raw).map(Cow::Owned))
            .ok()
    }

    fn reference(&self, kind: &str) -> Option<Reference<'a>> {
        let raw = self.raw(kind)?;
        if raw.starts_with('{') {
            serde_json::from_str(raw).ok()
        } else {
            Some(Reference { name: self.text(kind)?, namespace: None })
        }
    }

    /// Of the NodeClaim, the Node or the NodePool that it is about.
    pub(crate) fn name(&self, kind: &str) -> Option<Cow<'a, str>> {
        self.reference(kind).map(|it| it.name).filter(|name| !name.is_empty())
    }

    /// As `namespace/name`. A list names only its first five.
    pub(crate) fn pods(&self) -> Vec<String> {
        let one = self.reference("Pod").map(|Reference { name, namespace }| match namespace {
            Some(namespace) => format!("{namespace}/{name}"),
            None => name.into_owned(),
        });
        let listed = self.text("Pods").unwrap_or_default();
        let listed = listed.split([',', ' ']).filter(|word| word.contains('/')).map(str::to_owned);
        one.into_iter().chain(listed).collect()
    }

    /// Says why the pod that it names cannot be scheduled. Up to v0.36, that is in the message.
    pub(crate) fn refusal(&self) -> Option<Cow<'_, str>> {
        match self.message.strip_prefix("Could not schedule pod, ") {
            Some(why) => Some(why.into()),
            None => (self.message == "could not schedule pod")
                .then(|| self.text("error").unwrap_or_default()),
        }
    }

    pub(crate) fn is_disruption(&self) -> bool {
        self.message.starts_with("disrupting ")
    }

    /// The claims that a disruption takes. Older releases name only Nodes, in the message.
    pub(crate) fn disrupted(&self) -> Vec<String> {
        let Some(Value::Array(nodes)) =
            self.raw("disrupted-nodes").and_then(|raw| serde_json::from_str(raw).ok())
        else {
            let words =
                self.message.split([' ', ',']).filter(|word| word.matches('/').count() == 2);
            return words.filter_map(|word| word.split('/').next()).map(str::to_owned).collect();
        };
        nodes
            .iter()
            .filter_map(|node| node["NodeClaim"]["name"].as_str())
            .map(str::to_owned)
            .collect()
    }

    pub(crate) fn is_error(&self) -> bool {
        self.text("level").is_some_and(|level| level.eq_ignore_ascii_case("error"))
    }

    /// The message, with the fields that matter.
    pub(crate) fn quoted(&self) -> String {
        let fields = self
            .fields
            .0
            .iter()
            .filter(|(key, _)| !BOILERPLATE.contains(key))
            .unique_by(|(key, _)| *key);
        let fields = fields.filter(|(key, _)| *key != "duration").filter_map(|(key, raw)| {
            Some(format!(
                "{key}: {}",
                Some(plain(&serde_json::from_str(raw.get()).ok()?)).filter(|it| !it.is_empty())?
            ))
        });
        match fields.collect_vec().join("; ") {
            fields if fields.is_empty() => self.message.to_string(),
            fields => format!("{} ({fields})", self.message),
        }
    }
}

/// A time without an offset is taken to be in UTC.
fn time_in(prefix: &str) -> Option<Timestamp> {
    let words = prefix.split([' ', '\t', ',', ';', '"', '|']).filter(|word| !word.is_empty());
    let whole = words.clone().find_map(|word| word.parse().ok());
    whole.or_else(|| {
        words.tuple_windows().find_map(|(day, time)| format!("{day}T{time}Z").parse().ok())
    })
}

fn plain(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        Value::Array(items) => items.iter().map(plain).join(" | "),
        Value::Object(map) if map.contains_key("name") => {
            ["namespace", "name"].iter().filter_map(|key| map.get(*key)).map(plain).join("/")
        }
        Value::Object(map) => {
            map.iter().map(|(key, value)| format!("{key}={}", plain(value))).join(" ")
        }
        Value::Null | Value::Bool(_) | Value::Number(_) => value.to_string(),
    }
}

impl<'a> Fields<'a> {
    /// Also gives what stands before them, which may be labels in braces.
    fn of(text: &'a str) -> Option<(&'a str, Self)> {
        let (before, json) = text.split_at(text.find("{\"").or(text.find("{ \""))?);
        Some((before, Self::deserialize(&mut serde_json::Deserializer::from_str(json)).ok()?))
    }
}

impl<'de> Deserialize<'de> for Fields<'de> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Self(Vec::with_capacity(24)))
    }
}

impl<'de> Visitor<'de> for Fields<'de> {
    type Value = Self;

    fn expecting(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.write_str("a line of a log")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut map: A) -> Result<Self, A::Error> {
        while let Some(field) = map.next_entry()? {
            self.0.push(field);
        }
        Ok(self)
    }
}
