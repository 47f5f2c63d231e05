//! The metrics of a run, or of one phase of it.

use std::collections::BTreeMap;

use churnlab_journal::MOST_COUNTED;
use churnlab_journal::history::seconds;
use serde::{Deserialize, Serialize, Serializer};

/// Values by metric name. CPU is in cores, memory in bytes and time in lab seconds.
#[derive(Debug, Clone, Default, PartialEq, Deserialize)]
pub struct Metrics(BTreeMap<String, f64>);

impl Metrics {
    pub fn get(&self, name: &str) -> Option<f64> {
        self.0.get(name).copied()
    }

    /// Lists the metrics in the order of their names.
    pub fn iter(&self) -> impl Iterator<Item = (&str, f64)> {
        self.0.iter().map(|(name, value)| (name.as_str(), *value))
    }
}

/// Metrics, with the first of the objects behind each.
#[derive(Debug, Clone, Default)]
pub(crate) struct Measured {
    pub metrics: Metrics,
    pub counted: BTreeMap<String, Vec<String>>,
}

impl Measured {
    pub(crate) fn set(&mut self, name: impl Into<String>, value: f64) {
        // Adding zero turns the negative zero of an empty sum into a plain one.
        self.metrics.0.insert(name.into(), value + 0.0);
    }

    pub(crate) fn count<T>(
        &mut self,
        name: impl Into<String>,
        mut items: impl Iterator<Item = T>,
        object: impl Fn(T) -> String,
    ) {
        let (name, first) =
            (name.into(), items.by_ref().take(MOST_COUNTED).map(object).collect::<Vec<_>>());
        self.set(&name, (first.len() + items.count()) as f64);
        self.counted.insert(name, first);
    }

    /// The longest of some durations, and whose it is.
    pub(crate) fn longest<T>(
        &mut self,
        name: &str,
        all: impl Iterator<Item = (u64, T)>,
        object: impl Fn(T) -> String,
    ) {
        let longest = all.filter(|(millis, _)| *millis > 0).max_by_key(|(millis, _)| *millis);
        self.set(name, longest.as_ref().map_or(0.0, |(millis, _)| seconds(*millis)));
        self.counted.insert(
            name.to_owned(),
            longest.map(|(_, item)| object(item)).into_iter().collect::<Vec<_>>(),
        );
    }

    pub(crate) fn add_phase(&mut self, phase: &str, Self { metrics, counted }: Self) {
        let within = |name| format!("phase.{phase}.{name}");
        self.metrics.0.extend(metrics.0.into_iter().map(|(name, value)| (within(name), value)));
        self.counted.extend(counted.into_iter().map(|(name, objects)| (within(name), objects)));
    }
}

impl Serialize for Metrics {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.iter().map(|(name, value)| (name, json_number(value))))
    }
}

/// A whole number is written without a fraction.
pub(crate) fn json_number(value: f64) -> serde_json::Value {
    let whole = value as i64;
    if whole as f64 == value { whole.into() } else { value.into() }
}
