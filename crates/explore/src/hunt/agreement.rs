//! When two runs that should agree clearly do not.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

pub type Figures = BTreeMap<Figure, f64>;

#[derive(
    Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, strum::IntoStaticStr,
)]
pub enum Figure {
    #[serde(rename = "pods.running")]
    #[strum(serialize = "pods.running")]
    Running,
    #[serde(rename = "cost.per_hour")]
    #[strum(serialize = "cost.per_hour")]
    Cost,
    #[serde(rename = "pods.evicted")]
    #[strum(serialize = "pods.evicted")]
    Evicted,
}

impl Figure {
    pub const ALL: [Self; 3] = [Self::Running, Self::Cost, Self::Evicted];

    /// The metric that it stands for.
    pub fn name(self) -> &'static str {
        self.into()
    }

    /// Whether every run of one side lies clearly beyond every run of the other.
    pub fn differs(self, pairs: &[[Figures; 2]]) -> bool {
        let side = |side: usize| pairs.iter().map(move |pair| pair[side][&self]);
        let lies_above = |high, low| {
            let (high, low) = (side(high).reduce(f64::min)?, side(low).reduce(f64::max)?);
            Some(match self {
                Self::Running => high > low,
                Self::Cost => high > 1.25 * low,
                Self::Evicted => high >= 2.0 * low + 4.0,
            })
        };
        [lies_above(0, 1), lies_above(1, 0)].contains(&Some(true))
    }
}
