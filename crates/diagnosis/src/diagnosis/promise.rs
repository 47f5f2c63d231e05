//! The promises of Karpenter's documentation that a run can break.

use std::fmt::{self, Display, Formatter};
use std::time::Duration;

use churnlab_text::counted;

use super::Names;
use super::phrases::{listed, quote, time};

#[derive(Debug, Clone, PartialEq)]
pub enum BrokenPromise {
    BudgetExceeded {
        pool: String,
        reason: String,
        at: Duration,
        nodes: usize,
        allowed: usize,
        claims: Names,
    },
    ProtectionIgnored {
        claim: String,
        reason: String,
        at: Duration,
        protection: Protection,
    },
    /// With no grace period to allow it.
    ProtectedPodEvicted {
        pod: String,
        claim: String,
        at: Duration,
    },
    CostlierReplacement {
        replacement: String,
        flavor: String,
        price: f64,
        claims: Names,
        their_price: f64,
        currency: Option<String>,
    },
    NeverSettles {
        claims: Names,
        lasted: Duration,
        cause: &'static str,
    },
    PodStranded {
        pods: Vec<String>,
        waited: Duration,
        pool: String,
        karpenter_said: Option<String>,
    },
    InstanceAbandoned {
        claims: Names,
        outlived: Duration,
    },
    DeletionStuck {
        claim: String,
        deleting: Duration,
        stage: DeletionStage,
    },
    /// `is_fatal` is false for a panic that Karpenter caught.
    ControllerCrashed {
        times: usize,
        message: String,
        place: String,
        is_fatal: bool,
    },
}

/// What should have kept Karpenter from choosing a node.
#[derive(Debug, Clone, PartialEq)]
pub enum Protection {
    NodeAnnotation,
    PodAnnotation {
        pod: String,
    },
    DisruptionBudget {
        name: String,
        pod: String,
    },
    /// The pool lets only empty nodes be consolidated.
    WhenEmpty {
        pod: String,
    },
    /// `wait` is None if the pool says `Never`.
    ConsolidateAfter {
        wait: Option<Duration>,
    },
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum DeletionStage {
    PastGracePeriod,
    Draining,
    Drained,
}

impl BrokenPromise {
    pub(super) fn kind(&self) -> &'static str {
        match self {
            Self::BudgetExceeded { .. } => "budget-exceeded",
            Self::ProtectionIgnored { .. } | Self::ProtectedPodEvicted { .. } => {
                "protection-ignored"
            }
            Self::CostlierReplacement { .. } => "costlier-replacement",
            Self::NeverSettles { .. } => "never-settles",
            Self::PodStranded { .. } => "pod-stranded",
            Self::InstanceAbandoned { .. } => "instance-leaked",
            Self::DeletionStuck { .. } => "deletion-stuck",
            Self::ControllerCrashed { .. } => "controller-crashed",
        }
    }

    /// Tells apart the ways in which one promise can be broken. It holds no name of a run's objects.
    pub(super) fn way(&self) -> &str {
        match self {
            Self::BudgetExceeded { reason, .. } => reason,
            Self::ProtectionIgnored { protection, .. } => match protection {
                Protection::NodeAnnotation => "node-annotation",
                Protection::PodAnnotation { .. } => "pod-annotation",
                Protection::DisruptionBudget { .. } => "disruption-budget",
                Protection::WhenEmpty { .. } => "when-empty",
                Protection::ConsolidateAfter { .. } => "consolidate-after",
            },
            Self::ProtectedPodEvicted { .. } => "pod-evicted",
            Self::CostlierReplacement { .. } => "consolidation",
            Self::NeverSettles { cause, .. } => cause,
            Self::PodStranded { karpenter_said: Some(_), .. } => "refused",
            Self::PodStranded { .. } => "unanswered",
            Self::InstanceAbandoned { .. } => "claim-gone",
            Self::DeletionStuck { stage: DeletionStage::PastGracePeriod, .. } => {
                "past-grace-period"
            }
            Self::DeletionStuck { stage: DeletionStage::Draining, .. } => "draining",
            Self::DeletionStuck { stage: DeletionStage::Drained, .. } => "drained",
            Self::ControllerCrashed { place, .. } => place,
        }
    }

    pub(super) fn objects(&self) -> Vec<String> {
        let of_claim = |name: &String| format!("NodeClaim/{name}");
        match self {
            Self::BudgetExceeded { claims, .. }
            | Self::NeverSettles { claims, .. }
            | Self::InstanceAbandoned { claims, .. } => claims.iter().map(of_claim).collect(),
            Self::ProtectionIgnored { claim, .. } | Self::DeletionStuck { claim, .. } => {
                vec![of_claim(claim)]
            }
            Self::ProtectedPodEvicted { pod, claim, .. } => vec![pod.clone(), of_claim(claim)],
            Self::CostlierReplacement { replacement, claims, .. } => {
                [replacement].into_iter().chain(claims).map(of_claim).collect()
            }
            Self::PodStranded { pods, .. } => pods.clone(),
            Self::ControllerCrashed { .. } => Vec::new(),
        }
    }
}

impl Display for BrokenPromise {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::BudgetExceeded { pool, reason, at, nodes, allowed, claims } => write!(
                f,
                "At {}, Karpenter disrupted a node of NodePool/{pool} as {reason}, and so had {} on the way out ({}). \
                 The pool's budgets allow {allowed} of its {nodes}.",
                time(at),
                claims.len(),
                listed(claims),
            ),
            Self::ProtectionIgnored { claim, reason, at, protection } => {
                write!(
                    f,
                    "At {}, Karpenter disrupted NodeClaim/{claim} as {reason}, though {protection}.",
                    time(at)
                )
            }
            Self::ProtectedPodEvicted { pod, claim, at } => write!(
                f,
                "At {}, {pod} was evicted from NodeClaim/{claim}, though it has `do-not-disrupt` and the claim has no terminationGracePeriod.",
                time(at)
            ),
            Self::CostlierReplacement {
                replacement,
                flavor,
                price,
                claims,
                their_price,
                currency,
            } => {
                write!(
                    f,
                    "Consolidation replaced {}, at {} an hour, with NodeClaim/{replacement} ({flavor}), at {}. A replacement must cost less.",
                    listed(claims),
                    churnlab_journal::history::price(*their_price, currency.as_deref()),
                    churnlab_journal::history::price(*price, currency.as_deref()),
                )
            }
            Self::NeverSettles { claims, lasted, cause } => write!(
                f,
                "Nothing changed in the last {}, and Karpenter still made {} that achieved nothing ({cause}).",
                time(lasted),
                counted(claims.len(), "NodeClaim"),
            ),
            Self::PodStranded { pods, waited, pool, karpenter_said } => write!(
                f,
                "{} had no node for {} with nothing in the way, and none is coming, though NodePool/{pool} could launch one.{}",
                churnlab_text::listed(pods, 2),
                time(waited),
                quote("Karpenter", karpenter_said),
            ),
            Self::InstanceAbandoned { claims, outlived } => {
                write!(
                    f,
                    "The claims {} are gone, and their instances ran on, for up to {}.",
                    listed(claims),
                    time(outlived)
                )
            }
            Self::DeletionStuck { claim, deleting, stage } => {
                let state = match stage {
                    DeletionStage::PastGracePeriod => "Its terminationGracePeriod is long over",
                    DeletionStage::Draining => {
                        "No budget or annotation holds its pods, and they are not evicted"
                    }
                    DeletionStage::Drained => "No workload pod is left on it",
                };
                write!(
                    f,
                    "NodeClaim/{claim} was deleted {} ago, and is still there. {state}.",
                    time(deleting)
                )
            }
            Self::ControllerCrashed { times, message, place, is_fatal } => {
                let what = if *is_fatal { "crashed" } else { "panicked, and caught that," };
                write!(f, "Karpenter {what} {} in {place}: {message}", counted(*times, "time"))
            }
        }
    }
}

/// What follows "though".
impl Display for Protection {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::NodeAnnotation => write!(f, "its Node has `do-not-disrupt`"),
            Self::PodAnnotation { pod } => write!(f, "{pod} on it has `do-not-disrupt`"),
            Self::DisruptionBudget { name, pod } => {
                write!(f, "PodDisruptionBudget/{name} allowed no eviction of {pod}")
            }
            Self::WhenEmpty { pod } => write!(f, "its pool says `WhenEmpty` and {pod} was on it"),
            Self::ConsolidateAfter { wait: None } => {
                write!(f, "its pool says `consolidateAfter: Never`")
            }
            Self::ConsolidateAfter { wait: Some(wait) } => {
                write!(
                    f,
                    "it had got a pod less than its pool's `consolidateAfter` of {} before",
                    time(wait)
                )
            }
        }
    }
}
