//! The metrics of a run, or of one phase of it.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize, Serializer};

/// Values by metric name. CPU is in cores, memory in bytes and time in lab seconds.
#[derive(Debug, Clone, Default, PartialEq, Deserialize)]
pub struct Metrics(BTreeMap<String, f64>);

impl Metrics {
    pub fn get(&self, name: &str) -> Option<f64> {
        self.0.get(name).copied()
    }

    /// In name order.
    pub fn iter(&self) -> impl Iterator<Item = (&str, f64)> {
        self.0.iter().map(|(name, value)| (name.as_str(), *value))
    }

    pub(crate) fn set(&mut self, name: impl Into<String>, value: f64) {
        // Adding zero turns the negative zero of an empty sum into a plain one.
        self.0.insert(name.into(), value + 0.0);
    }

    pub(crate) fn count<T>(&mut self, name: impl Into<String>, items: impl Iterator<Item = T>) {
        self.set(name, items.count() as f64);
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
