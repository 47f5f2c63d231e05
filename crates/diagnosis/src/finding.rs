//! A finding as `summary.json` holds it.

use churnlab_plan::{Cause, FindingKind, Probe};
use regex::Regex;
use serde::{Deserialize, Serialize};

/// A diagnosis in plain words, with its evidence.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Finding {
    pub kind: FindingKind,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cause: Option<Cause>,
    /// The way in which it breaks a promise of Karpenter's, if it does. A hunt groups findings by it.
    #[serde(skip)]
    pub violation: Option<String>,
    pub message: String,
    #[serde(default, skip_serializing_if = "FindingEvidence::is_empty")]
    pub evidence: FindingEvidence,
}

/// What a finding rests on, beside the figures in its message.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct FindingEvidence {
    /// Names the first few objects that the finding is about, as `explain` takes them.
    pub objects: Vec<String>,
    pub karpenter_said: Option<String>,
}

impl FindingEvidence {
    fn is_empty(&self) -> bool {
        *self == Self::default()
    }
}

/// Picks the findings that a [`Probe::Finding`] counts. Any other probe gives None, and `all` is then not called.
pub fn matching(probe: &Probe, all: impl FnOnce() -> Vec<Finding>) -> Option<Vec<Finding>> {
    let Probe::Finding { kind, others, cause, message } = probe else { return None };
    let pattern = message.as_deref().map(Regex::new).transpose().ok()?;
    let is_wanted = |finding: &Finding| {
        (finding.kind == *kind || others.contains(&finding.kind))
            && cause.is_none_or(|cause| finding.cause == Some(cause))
            && pattern.as_ref().is_none_or(|pattern| pattern.is_match(&finding.message))
    };
    Some(all().into_iter().filter(is_wanted).collect())
}
