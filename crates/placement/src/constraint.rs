//! What the rest of the cluster asks of a pod's node.

use std::collections::BTreeMap;
use std::fmt::{self, Display, Formatter};

use churnlab_k8s::karpenter::Requirement;
use churnlab_k8s::label_terms;
use churnlab_k8s::labels::Labels;
use churnlab_text::{counted, listed};
use k8s_openapi::api::core::v1::NodeSelector;

#[derive(Debug, Clone, PartialEq)]
pub struct Constraint {
    pub source: Source,
    /// One of these must hold, in full.
    pub terms: Vec<Vec<Requirement>>,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Source {
    /// Its `nodeSelector` and its required node affinity.
    Selector,
    NodePreference,
    /// The first of several required terms, which Karpenter holds to as it does to a preference.
    FirstTerm,
    SoftTaint {
        key: String,
    },
    Volume {
        claim: String,
    },
    /// With the matching pods that each domain holds.
    Spread {
        key: String,
        skew: i32,
        counts: BTreeMap<String, usize>,
        is_soft: bool,
    },
    Affinity {
        key: String,
        is_soft: bool,
    },
    AntiAffinity {
        key: String,
        is_soft: bool,
    },
    RepelledBy {
        workload: String,
        key: String,
    },
    /// What Karpenter wrote into a NodeClaim.
    Claim,
}

impl Constraint {
    pub fn of_volume(claim: &str, reach: &NodeSelector) -> Self {
        Self { source: Source::Volume { claim: claim.to_owned() }, terms: terms_of(reach) }
    }

    pub(crate) fn holds(&self, labels: &Labels) -> bool {
        any_holds(&self.terms, labels)
    }
}

impl Source {
    pub fn is_preference(&self) -> bool {
        match self {
            Self::NodePreference | Self::FirstTerm | Self::SoftTaint { .. } => true,
            Self::Spread { is_soft, .. }
            | Self::Affinity { is_soft, .. }
            | Self::AntiAffinity { is_soft, .. } => *is_soft,
            Self::Selector | Self::Volume { .. } | Self::RepelledBy { .. } | Self::Claim => false,
        }
    }
}

/// As the subject of a sentence about a pod.
impl Display for Source {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let preferred = if self.is_preference() { "preferred " } else { "" };
        match self {
            Self::Selector => write!(f, "its node selector"),
            Self::NodePreference => write!(f, "its preferred node affinity"),
            Self::FirstTerm => write!(f, "the first term of its required node affinity"),
            Self::SoftTaint { key } => {
                write!(f, "its lack of a toleration for the `PreferNoSchedule` taint `{key}`")
            }
            Self::Volume { claim } => write!(f, "the volume of PersistentVolumeClaim/{claim}"),
            Self::Spread { key, skew, counts, is_soft: false } => {
                let mut fullest = Vec::from_iter(counts);
                fullest.sort_by_key(|(_, pods)| std::cmp::Reverse(**pods));
                let held = fullest
                    .iter()
                    .map(|(it, pods)| format!("{} in `{it}`", counted(**pods, "pod")));
                write!(f, "its topology spread over `{key}` (maxSkew {skew}")?;
                if counts.is_empty() {
                    write!(f, ")")
                } else {
                    write!(f, ", with {})", listed(held, 6))
                }
            }
            Self::Spread { key, .. } => {
                write!(f, "its preferred topology spread (ScheduleAnyway) over `{key}`")
            }
            Self::Affinity { key, .. } => write!(f, "its {preferred}pod affinity over `{key}`"),
            Self::AntiAffinity { key, .. } => {
                write!(f, "its {preferred}pod anti-affinity over `{key}`")
            }
            Self::RepelledBy { workload, key } => {
                write!(f, "the pod anti-affinity of `{workload}` over `{key}`")
            }
            Self::Claim => write!(f, "the claim"),
        }
    }
}

/// The terms that a new node could match.
pub(crate) fn terms_of(selector: &NodeSelector) -> Vec<Vec<Requirement>> {
    let terms = label_terms(&selector.node_selector_terms, None);
    terms.map(|rules| rules.iter().map(Requirement::from).collect()).collect()
}

pub(crate) fn any_holds(terms: &[Vec<Requirement>], labels: &Labels) -> bool {
    let holds =
        |rule: &Requirement| rule.holds(labels.get(rule.standard_key()).map(String::as_str));
    terms.iter().any(|term| term.iter().all(holds))
}
