//! A finding as `summary.json` holds it.

use serde::{Deserialize, Serialize};

/// A diagnosis in plain words, with its evidence.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Finding {
    pub kind: String,
    pub message: String,
    #[serde(default, skip_serializing_if = "FindingEvidence::is_empty")]
    pub evidence: FindingEvidence,
}

/// What a finding rests on, beside the figures in its message.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct FindingEvidence {
    /// The first of the objects that it is about, as `explain` takes them.
    pub objects: Vec<String>,
    pub karpenter_said: Option<String>,
}

impl FindingEvidence {
    fn is_empty(&self) -> bool {
        *self == Self::default()
    }
}
