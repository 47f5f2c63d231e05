//! A finding as `summary.json` holds it.

use churnlab_plan::{FindingKind, Probe};
use regex::Regex;
use serde::{Deserialize, Serialize};

/// A diagnosis in plain words, with its evidence.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Finding {
    pub kind: FindingKind,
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
    let is_wanted = test_of(probe)?;
    Some(all().into_iter().filter(is_wanted).collect())
}

/// Returns None for a probe that counts no findings, or whose pattern is no regular expression.
fn test_of(probe: &Probe) -> Option<impl Fn(&Finding) -> bool> {
    let Probe::Finding { kind, message } = probe else { return None };
    let pattern = message.as_deref().map(Regex::new).transpose().ok()?;
    Some(move |finding: &Finding| {
        finding.kind == *kind
            && pattern.as_ref().is_none_or(|pattern| pattern.is_match(&finding.message))
    })
}

impl Finding {
    /// Whether a [`Probe::Finding`] counts it.
    pub fn matches(&self, probe: &Probe) -> bool {
        test_of(probe).is_some_and(|is_wanted| is_wanted(self))
    }
}
