//! The search for edges. A prediction only says where to look first; runs decide.

use std::collections::BTreeMap;

use serde::Serialize;

use crate::predict::{Fate, Outcome};

/// Predictions are cheap, but not free.
const MOST_PREDICTIONS: usize = 400;

/// What one run showed.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Seen {
    Symptom,
    NoSymptom,
    Invalid,
}

/// The positions on both sides of each predicted edge.
///
/// It halves every stretch whose ends differ in any workload's fate, flavor included. A range that loops lies at the top
/// of one flavor's stretch, so this finds it however narrow it is.
pub fn predicted_edges<E>(
    (low, high): (i64, i64),
    mut fates_at: impl FnMut(i64) -> Result<Vec<Fate>, E>,
) -> Result<Vec<i64>, E> {
    let loops = |fates: &[Fate]| fates.iter().any(|fate| fate.outcome == Outcome::Loops);
    let mut known = BTreeMap::from([(low, fates_at(low)?), (high, fates_at(high)?)]);
    let (mut stretches, mut sides) = (vec![(low, high)], Vec::new());
    while let Some((low, high)) = stretches.pop() {
        if high - low <= 1 {
            if loops(&known[&low]) != loops(&known[&high]) {
                sides.extend([low, high]);
            }
        } else if known[&low] != known[&high] && known.len() < MOST_PREDICTIONS {
            let middle = low.midpoint(high);
            known.insert(middle, fates_at(middle)?);
            stretches.extend([(middle, high), (low, middle)]);
        }
    }
    Ok(sides)
}

/// The middle of each stretch whose ends disagree. An invalid run says nothing, so it bounds no edge.
pub fn next_probes(seen: &BTreeMap<i64, Seen>) -> Vec<i64> {
    let neighbours = seen.iter().zip(seen.iter().skip(1));
    neighbours
        .filter(|((low, a), (high, b))| {
            a != b && **a != Seen::Invalid && **b != Seen::Invalid && *high - *low > 1
        })
        .map(|((low, _), (high, _))| low.midpoint(*high))
        .collect()
}
