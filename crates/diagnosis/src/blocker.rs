//! The rules by which Karpenter leaves a node where it is.

use std::fmt::{self, Display, Formatter};
use std::time::Duration;

use churnlab_k8s::karpenter::DO_NOT_DISRUPT;
use churnlab_placement::{Obstacle, Source};
use churnlab_plan::Unit;
use churnlab_text::counted;
use itertools::Itertools;

use crate::phrases::{listed, time, were};

#[derive(Debug, Clone, PartialEq)]
pub enum Blocker {
    NodeAnnotation,
    PodAnnotation {
        workload: String,
    },
    DisruptionBudget {
        name: String,
        terms: Option<String>,
        workload: String,
    },
    SeveralBudgets {
        names: Vec<String>,
        workload: String,
    },
    /// `spent_on` names the claims that use the budget up, by leaving or by not being ready.
    PoolBudget {
        pool: String,
        nodes: String,
        schedule: Option<String>,
        allowed: usize,
        spent_on: Vec<String>,
    },
    NoKubelet {
        workload: String,
    },
    NotInitialized,
    Buffer,
    StaticPool {
        pool: String,
    },
    StaticPoolAtLimit {
        pool: String,
        limit: String,
        replicas: u64,
    },
    /// `pools` says what rules out each pool.
    NoPlace {
        workload: String,
        pools: Vec<(String, Obstacle)>,
    },
    ConsolidationOff {
        pool: String,
    },
    OnlyWhenEmpty {
        pool: String,
    },
    ConsolidateAfter {
        wait: Duration,
        waited: Duration,
    },
    ReceiverWaits {
        claim: String,
        wait: Duration,
    },
    Preference {
        workload: String,
        source: Source,
    },
    PoolLimit {
        pool: String,
    },
    PoolOrder {
        first: String,
        cheaper: String,
    },
    OneReplacement,
    SpotToSpotOff,
    FewSpotFlavors {
        flavors: usize,
        needed: usize,
    },
    DearestZone {
        flavor: String,
        price: f64,
    },
    TooLittleChoice(Obstacle),
    Balanced {
        pool: String,
    },
    NeverTriedTogether {
        candidates: usize,
    },
}

/// Words the first few blockers as sentences, with a space before each.
pub fn in_the_way(blockers: &[Blocker]) -> String {
    const MOST: usize = 4;
    let more = blockers.get(MOST..).filter(|more| !more.is_empty());
    let more = more.map(|more| format!(" {} in the way too.", were(more.len(), "more rule")));
    blockers.iter().take(MOST).map(|blocker| format!(" {blocker}.")).chain(more).collect()
}

/// What a claim's `terminationGracePeriod` means for a drain that is held up.
pub fn grace(period: Option<Duration>) -> String {
    match period {
        None => " The claim has no terminationGracePeriod that would end the drain.".to_owned(),
        Some(period) => format!(
            " The claim has a terminationGracePeriod of {}, after which its pods are deleted.",
            time(&period)
        ),
    }
}

/// A blocker reads as a sentence without its full stop.
impl Display for Blocker {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::NodeAnnotation => write!(f, "The Node has the annotation `{DO_NOT_DISRUPT}`"),
            Self::PodAnnotation { workload } => {
                write!(f, "The pod of `{workload}` has the annotation `{DO_NOT_DISRUPT}`")
            }
            Self::DisruptionBudget { name, terms, workload } => {
                let terms = terms.iter().map(|terms| format!(" ({terms})")).join("");
                write!(f, "PodDisruptionBudget/{name}{terms} allows no eviction of `{workload}`")
            }
            Self::SeveralBudgets { names, workload } => write!(
                f,
                "{} all cover `{workload}`, and Kubernetes evicts no pod that has more than one",
                names.iter().map(|name| format!("PodDisruptionBudget/{name}")).join(" and ")
            ),
            Self::PoolBudget { pool, nodes, schedule, allowed, spent_on } => {
                let schedule =
                    schedule.iter().map(|schedule| format!(", schedule: {schedule}")).join("");
                write!(
                    f,
                    "The disruption budget of NodePool/{pool} (nodes: {nodes}{schedule}) lets {} go at once",
                    counted(*allowed, "node")
                )?;
                if *allowed > 0 && !spent_on.is_empty() {
                    write!(
                        f,
                        ", and is used by {}, which is draining or not ready",
                        listed(spent_on)
                    )?;
                }
                Ok(())
            }
            Self::NoKubelet { workload } => write!(
                f,
                "The node is NotReady, so no kubelet ends the terminating pod of `{workload}`, and Karpenter waits out its terminationGracePeriodSeconds"
            ),
            Self::NotInitialized => {
                write!(f, "The node is not initialized, and Karpenter disrupts no such node")
            }
            Self::Buffer => write!(f, "The node holds room for the pods of a CapacityBuffer"),
            Self::StaticPool { pool } => {
                write!(f, "NodePool/{pool} is static, and is never consolidated")
            }
            Self::StaticPoolAtLimit { pool, limit, replicas } => write!(
                f,
                "The static NodePool/{pool} launches a replacement before it removes a node, and has no room for one: \
                 limits.nodes is {limit} and replicas is {replicas}"
            ),
            Self::NoPlace { workload, pools } => write!(
                f,
                "The pod of `{workload}` would have nowhere to go{}",
                pools
                    .iter()
                    .map(|(pool, obstacle)| format!(". In NodePool/{pool}, {obstacle}"))
                    .join("")
            ),
            Self::ConsolidationOff { pool } => {
                write!(f, "NodePool/{pool} has consolidateAfter: Never")
            }
            Self::OnlyWhenEmpty { pool } => write!(
                f,
                "NodePool/{pool} has consolidationPolicy: WhenEmpty, and the node is not empty"
            ),
            Self::ConsolidateAfter { wait, waited } if waited <= wait => {
                write!(f, "The pool's consolidateAfter of {} has not passed", time(wait))
            }
            Self::ConsolidateAfter { wait, waited } => write!(
                f,
                "Each pod that comes or goes starts the pool's consolidateAfter of {} anew, and it has not run out in {}",
                time(wait),
                time(waited)
            ),
            Self::ReceiverWaits { claim, wait } => write!(
                f,
                "Its pods would go to NodeClaim/{claim}, which takes none from consolidation until no pod has come or gone there for its consolidateAfter of {}",
                time(wait)
            ),
            Self::Preference { workload, source } => write!(
                f,
                "That would go against a preference of `{workload}`, {source}, and Karpenter holds to a preference for as long as any node could meet it"
            ),
            Self::PoolLimit { pool } => {
                write!(f, "The limits of NodePool/{pool} leave no room for the replacement")
            }
            Self::PoolOrder { first, cheaper } => write!(
                f,
                "The cheaper node is in NodePool/{cheaper}, but Karpenter takes the first pool by weight and name that can host a pod, which is NodePool/{first}"
            ),
            Self::OneReplacement => {
                write!(f, "Karpenter consolidates only where at most one new node is needed")
            }
            Self::SpotToSpotOff => write!(
                f,
                "The feature gate SpotToSpotConsolidation is off, so no spot node replaces another"
            ),
            Self::FewSpotFlavors { flavors, needed } => write!(
                f,
                "Karpenter replaces one spot node by another only if {needed} flavors are cheaper, and it has {flavors}"
            ),
            Self::DearestZone { flavor, price } => write!(
                f,
                "Karpenter prices a replacement at its dearest zone, where {flavor} costs {}",
                Unit::Money.format(*price)
            ),
            Self::TooLittleChoice(obstacle) => {
                write!(f, "Only the cheaper flavors count for a replacement: {obstacle}")
            }
            Self::Balanced { pool } => write!(
                f,
                "NodePool/{pool} has consolidationPolicy: Balanced, which weighs a saving against the pods that it moves"
            ),
            Self::NeverTriedTogether { candidates } => write!(
                f,
                "Karpenter sorts its {candidates} candidates and tries only runs from the head of that list, so it does not try just these together, and no Event says so"
            ),
        }
    }
}
