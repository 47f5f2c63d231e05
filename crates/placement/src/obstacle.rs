//! What keeps a pod off a pool or a flavor, with the values that are at odds.

use std::collections::BTreeSet;
use std::fmt::{self, Display, Formatter};

use churnlab_k8s::Quantity;
use churnlab_k8s::karpenter::Requirement;
use churnlab_k8s::labels::HOSTNAME;
use churnlab_text::listed;
use itertools::Itertools;

use crate::constraint::Source;
use crate::resources::size;

#[derive(Debug, Clone, PartialEq)]
pub enum Obstacle {
    Static,
    /// Karpenter ignores a pod with any of these three.
    RestrictedLabel(String),
    MatchFields,
    DeviceClaims,
    /// With what its conditions say.
    NotReady(String),
    /// The pool's own requirements leave nothing.
    NoOffering(Mismatch),
    TooLittleChoice {
        rule: Requirement,
        values: usize,
    },
    /// As `key=value:effect`.
    Taint(String),
    /// There is no mismatch if it names only nodes that exist.
    Labels {
        source: Source,
        mismatch: Option<Mismatch>,
    },
    HostPort {
        port: i32,
        daemon_set: String,
    },
    Size(Shortfall),
    /// `flavor` is the one that adds least, of those that hold the pod.
    Limit {
        resource: String,
        limit: Quantity,
        held: Quantity,
        flavor: String,
        adds: Quantity,
    },
}

/// A requirement that no node on offer meets.
#[derive(Debug, Clone, PartialEq)]
pub struct Mismatch {
    pub rule: Requirement,
    /// The earlier requirements that ruled out those that do meet it.
    pub beside: Vec<Requirement>,
    /// The values of its label that are to be had.
    pub offered: BTreeSet<String>,
}

/// By how much the flavor that comes closest is too small.
#[derive(Debug, Clone, PartialEq)]
pub struct Shortfall {
    pub flavor: String,
    pub resource: String,
    pub needed: Quantity,
    /// What Karpenter believes is left after the DaemonSets.
    pub room: Quantity,
    pub daemon_sets: Quantity,
    /// The true room, if the pod would fit.
    pub real_room: Option<Quantity>,
}

impl Shortfall {
    /// The part of the need that is not met.
    pub fn share(&self) -> f64 {
        (self.needed - self.room).as_f64() / self.needed.as_f64()
    }
}

/// A clause about the pod and the pool.
impl Display for Obstacle {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::Static => write!(f, "it is static, and launches nothing for a pod"),
            Self::RestrictedLabel(key) => {
                write!(
                    f,
                    "Karpenter ignores the pod, as it selects nodes by the restricted label `{key}`"
                )
            }
            Self::MatchFields => {
                write!(f, "Karpenter ignores the pod, as its node affinity has `matchFields`")
            }
            Self::DeviceClaims => {
                write!(f, "Karpenter ignores the pod, as it has `resourceClaims`")
            }
            Self::NotReady(why) => write!(f, "it is not Ready ({why})"),
            Self::NoOffering(mismatch) => write!(f, "the pool requires {mismatch}"),
            Self::TooLittleChoice { rule, values } => write!(
                f,
                "the pool's minValues ask for {} values of `{}`, and the flavors that suit have {values}",
                rule.min_values.unwrap_or_default(),
                rule.key
            ),
            Self::Taint(taint) => write!(f, "the pod does not tolerate the taint {taint}"),
            Self::Labels { source, mismatch: Some(mismatch) }
                if !mismatch.rule.values.is_empty() || mismatch.rule.operator != "In" =>
            {
                write!(f, "{source} needs {mismatch}")
            }
            Self::Labels { source: source @ Source::Affinity { .. }, .. } => {
                write!(f, "{source} matches no pod that has a node")
            }
            Self::Labels { source, .. } => write!(f, "{source} allows no new node"),
            Self::HostPort { port, daemon_set } => {
                write!(
                    f,
                    "the pod wants host port {port}, which `{daemon_set}` holds on every node"
                )
            }
            Self::Size(shortfall) => shortfall.fmt(f),
            Self::Limit { resource, limit, held, flavor, adds } => write!(
                f,
                "the pool's {resource} limit is {} and it holds {}, while {flavor} would add {}",
                size(resource, *limit),
                size(resource, *held),
                size(resource, *adds)
            ),
        }
    }
}

impl Display for Mismatch {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "{}, and ", self.rule)?;
        if self.rule.standard_key() == HOSTNAME {
            return write!(f, "a new node has another name");
        }
        if !self.beside.is_empty() {
            write!(f, "with {} ", self.beside.iter().join(" and "))?;
        }
        match self.offered.len() {
            0 => write!(f, "no node on offer has that label"),
            _ => write!(f, "the nodes on offer have only {}", listed(&self.offered, 6)),
        }
    }
}

impl Display for Shortfall {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let Self { flavor, resource, needed, room, daemon_sets, real_room } = self;
        let shown = |quantity: &Quantity| size(resource, *quantity);
        let of =
            if shown(needed).contains(' ') { String::new() } else { format!(" of {resource}") };
        write!(
            f,
            "{flavor} is {} short{of}: it has {} where {} is needed",
            shown(&(*needed - *room)),
            shown(room),
            shown(needed)
        )?;
        if *daemon_sets > Quantity::ZERO {
            write!(f, ", after {} for DaemonSets", shown(daemon_sets))?;
        }
        real_room.iter().try_for_each(|real| {
            write!(f, " (so Karpenter is told; a real node has {})", shown(real))
        })
    }
}
