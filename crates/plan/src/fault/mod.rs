//! What can go wrong in the cloud and on its nodes.

mod aws;
mod effect;

use std::sync::LazyLock;
use std::time::Duration;

use churnlab_catalog::CapacityType;
use churnlab_documents::shape::Shape::{
    self, Count, Duration as Period, Either, Flag, Many, Number, Record as Of, Word as OneOf,
};
use churnlab_documents::shape::{Key, NAMES, Record};
use churnlab_documents::word::Word;
use indexmap::IndexMap;

pub use aws::{AWS_CALLS, AwsEffect, CallTrouble};
pub use effect::{Effect, Hiding, Mishap};
pub use effect::{FAULT_TYPES, FaultTargets, FaultType, Timing};

#[derive(Debug, Clone, PartialEq)]
pub struct Fault {
    pub effect: Effect,
    pub scope: Scope,
    /// It strikes at most this many times.
    pub count: Option<u32>,
    /// It lets this many opportunities pass first.
    pub skip: u32,
    /// It is disarmed after this long. A `NotReady` node recovers then.
    pub period: Option<Duration>,
    /// The seeded chance that it strikes, at each opportunity.
    pub probability: Option<f64>,
    /// The run stays valid if it never strikes.
    pub is_optional: bool,
    /// File and line, for errors.
    pub origin: String,
}

/// An empty list matches everything. Flavor globs are already resolved to names.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Scope {
    pub pools: Vec<String>,
    pub flavors: Vec<String>,
    pub zones: Vec<String>,
    pub capacity_types: Vec<String>,
}

pub const A_FAULT: Shape = Either(&[OneOf(FaultType::names), Of(&FAULT)]);

pub static FAULT: Record = Record::new("fault", &[COMMON_KEYS]).with(&KEYS_OF_TYPES);

#[rustfmt::skip]
const COMMON_KEYS: &[Key] = &[
    Key("type", OneOf(FaultType::names), "What goes wrong."),
    Key("pool", NAMES, "Only in these NodePools."),
    Key("flavor", NAMES, "Only for these names or globs."),
    Key("zone", NAMES, "Only in these zones."),
    Key("capacityType", Many(&OneOf(CapacityType::words)), "Only for these capacity types."),
    Key("count", Count, "It strikes at most this many times."),
    Key("skip", Count, "It lets this many opportunities pass first."),
    Key("for", Period, "It ends after this long."),
    Key("probability", Number, "The seeded chance that it strikes, above 0 and up to 1."),
    Key("optional", Flag, "The run stays valid if it never strikes."),
];

/// Each key once, with the types that take it named in its meaning.
static KEYS_OF_TYPES: LazyLock<Vec<Key>> = LazyLock::new(|| {
    let mut takers: IndexMap<_, (Key, Vec<_>)> = IndexMap::new();
    for row in FAULT_TYPES {
        for key in row.keys {
            takers.entry(key.0).or_insert((*key, Vec::new())).1.push(row.name);
        }
    }
    let explained = |(Key(name, shape, meaning), types): (Key, Vec<_>)| {
        Key(name, shape, format!("{}: {meaning}", types.join(", ")).leak())
    };
    takers.into_values().map(explained).collect()
});

impl Fault {
    /// A fault of the lab's own, which has no limit and need not strike.
    pub fn optional(effect: Effect, scope: Scope, origin: &str) -> Self {
        let origin = origin.to_owned();
        Self {
            effect,
            scope,
            count: None,
            skip: 0,
            period: None,
            probability: None,
            is_optional: true,
            origin,
        }
    }
}

impl Scope {
    pub fn covers(&self, pool: &str, flavor: &str, zone: &str, capacity_type: &str) -> bool {
        let admits = |list: &[String], value| list.is_empty() || list.iter().any(|it| it == value);
        admits(&self.pools, pool)
            && admits(&self.flavors, flavor)
            && admits(&self.zones, zone)
            && admits(&self.capacity_types, capacity_type)
    }

    pub fn spot() -> Self {
        Self { capacity_types: vec![CapacityType::Spot.word().to_owned()], ..Self::default() }
    }
}

impl FaultType {
    pub fn names() -> Vec<&'static str> {
        FAULT_TYPES.iter().map(|row| row.name).collect()
    }

    pub fn takes(&self, key: &str) -> bool {
        // Both count opportunities.
        let like = if key == "skip" { "count" } else { key };
        COMMON_KEYS.iter().chain(self.keys).any(|it| it.0 == key) && !self.without.contains(&like)
    }
}
