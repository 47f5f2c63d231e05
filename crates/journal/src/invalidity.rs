//! The reasons for which a run cannot be trusted.

use std::fmt::{self, Display, Formatter};

use churnlab_catalog::Figures;
use churnlab_k8s::amount;

#[derive(Debug, Clone, PartialEq, thiserror::Error)]
pub enum Invalidity {
    /// The run found it out by itself, and journalled these words.
    #[error("{0}")]
    Reported(String),
    #[error("the journal is incomplete: the run was stopped early")]
    Incomplete,
    #[error("the journal is cut off in line {line}")]
    CutOff { line: usize },
    #[error("line {line} of the journal is damaged: {cause}")]
    Damaged { line: usize, cause: String },
    #[error("{first}{}", if *more > 0 { format!(" (and {more} more like it)") } else { String::new() })]
    Contradicted { first: Contradiction, more: usize },
}

/// The watches and the cloud's ledger disagree about a claim.
#[derive(Debug, Clone, PartialEq)]
pub enum Contradiction {
    UnseenClaim { claim: String },
    NoInstance { claim: String },
    UnseenNode { claim: String, node: String },
    NeverAdvertised { claim: String, flavor: String, figures: Figures },
}

impl Display for Contradiction {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::UnseenClaim { claim } => write!(
                f,
                "the cloud launched an instance for NodeClaim {claim}, which the watch never saw"
            ),
            Self::NoInstance { claim } => {
                write!(f, "NodeClaim {claim} registered, but the cloud has no instance for it")
            }
            Self::UnseenNode { claim, node } => {
                write!(f, "NodeClaim {claim} registered Node {node}, which the watch never saw")
            }
            Self::NeverAdvertised { claim, flavor, figures } => {
                let [(cpu, free_cpu), (memory, free_memory)] = ["cpu", "memory"].map(|name| {
                    (amount(&figures.capacity, name), amount(&figures.allocatable, name))
                });
                write!(
                    f,
                    "NodeClaim {claim} has {cpu} CPU and {memory} ({free_cpu} and {free_memory} allocatable), \
                     which was never advertised for {flavor}"
                )
            }
        }
    }
}
