//! What a change asks of the lab that the lab cannot try. A change with a doubt is not tested, which is never a pass.

use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Doubt {
    pub kind: DoubtKind,
    /// The object in doubt, as `Kind/name` or `Kind/namespace/name`.
    pub object: String,
    /// What was not tried, and why, in whole sentences.
    pub detail: String,
    /// What would settle the doubt, in whole sentences.
    pub remedy: String,
}

/// These are the names that `--accept` takes, beside those of harms.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum DoubtKind {
    /// The change sets a field whose effect the lab does not model.
    UntestedField,
    /// The change holds an object of a kind whose effect the lab does not model.
    UntestedKind,
    /// A node class selects an image, a subnet or a group that the dump does not show.
    UnresolvedSelector,
    /// An object is new in its namespace, and another namespace has one of that kind and name.
    Namesake,
    /// The effect of the change lies beyond the time that was measured.
    BeyondTheRun,
    /// A harm showed in some runs of the change and in none of today's, too seldom to tell it from chance.
    CannotTell,
}

impl DoubtKind {
    pub const ALL: [Self; 6] = [
        Self::UntestedField,
        Self::UntestedKind,
        Self::UnresolvedSelector,
        Self::Namesake,
        Self::BeyondTheRun,
        Self::CannotTell,
    ];
}
