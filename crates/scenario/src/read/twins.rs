//! Which variants are another without its change. A report compares a cure with the nearest of them.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use churnlab_plan::Coordinate;
use itertools::Itertools;
use serde_json::Value;

/// What sets one variant apart.
pub(super) struct Traits<'a> {
    coordinates: &'a [Coordinate],
    /// Each value that its overrides set, after its path.
    settings: BTreeSet<String>,
}

impl<'a> Traits<'a> {
    pub(super) fn new(coordinates: &'a [Coordinate], overrides: &[Value]) -> Self {
        let mut settings = BTreeSet::new();
        overrides.iter().for_each(|section| flatten("", section, &mut settings));
        Self { coordinates, settings }
    }

    /// The positions of its twins among the earlier variants, the nearest first.
    pub(super) fn twins(&self, earlier: &[Self]) -> Vec<usize> {
        let nearness = |(position, other): (usize, &Self)| {
            let nearness = if self.coordinates.is_empty() {
                let is_part = position == 0 || other.settings.is_subset(&self.settings);
                is_part.then(|| other.settings.intersection(&self.settings).count())
            } else {
                let axes = self.coordinates.iter().zip(other.coordinates);
                axes.positions(|(own, its)| own != its).exactly_one().ok()
            };
            Some((Reverse(nearness?), position))
        };
        let twins = earlier.iter().enumerate().filter_map(nearness).sorted();
        twins.map(|(_, position)| position).collect()
    }
}

fn flatten(path: &str, value: &Value, settings: &mut BTreeSet<String>) {
    match value {
        Value::Object(map) => {
            map.iter().for_each(|(key, value)| flatten(&format!("{path}/{key}"), value, settings));
        }
        Value::Array(items) => settings.extend(items.iter().map(|item| format!("{path} {item}"))),
        Value::Null | Value::Bool(_) | Value::Number(_) | Value::String(_) => {
            settings.insert(format!("{path} {value}"));
        }
    }
}
