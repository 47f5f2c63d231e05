//! What took a pod from its node.

use std::fmt::{self, Display, Formatter};

use super::{Machine, Pod, RunHistory};
use crate::RemovalCause;

/// The watches and the cloud may report one happening this far apart.
const LAG_MILLIS: u64 = 2_000;

#[derive(Debug, Clone, PartialEq)]
pub enum Departure {
    /// `reason` is one of `nodes.removed.*`, or `vanished`.
    NodeRemoved {
        claim: String,
        flavor: String,
        reason: &'static str,
    },
    NodeNotReady {
        node: String,
    },
    Preempted {
        node: String,
    },
    Rejected {
        node: String,
        reason: String,
    },
    /// A taint evicted the pod, or someone other than Karpenter did.
    Evicted {
        node: String,
    },
}

impl RunHistory {
    /// Returns None if the pod has not ceased to serve by `at`, or was merely finished or deleted.
    pub fn departure(&self, pod: &Pod, at: u64) -> Option<Departure> {
        let node = pod.state.node.clone()?;
        let is_by_then = |mark: Option<u64>| mark.is_some_and(|mark| mark <= at + LAG_MILLIS);
        let removal = self.machine_under(pod).filter(|machine| {
            let is_draining = is_by_then(self.claim_of(machine).and_then(|claim| claim.deleting));
            is_by_then(machine.removed_at())
                || is_draining && !is_by_then(pod.finished.filter(|_| pod.deleting.is_none()))
        });
        if is_by_then(pod.rejected) {
            Some(Departure::Rejected { node, reason: pod.state.reason.clone().unwrap_or_default() })
        } else if is_by_then(pod.preempted) {
            Some(Departure::Preempted { node })
        } else if let Some(machine) = removal {
            let (claim, flavor) = (machine.instance.claim.clone(), machine.instance.flavor.clone());
            Some(Departure::NodeRemoved { claim, flavor, reason: self.reason_for_leaving(machine) })
        } else if is_by_then(pod.evicted) {
            Some(Departure::Evicted { node })
        } else {
            let failures = &self.nodes.get(&node)?.failures;
            failures
                .iter()
                .any(|failed| failed.abs_diff(at) <= 5 * LAG_MILLIS)
                .then_some(Departure::NodeNotReady { node })
        }
    }

    /// Says why a machine was removed, or why it is draining.
    pub fn reason_for_leaving(&self, machine: &Machine) -> &'static str {
        let as_if = |cause| Machine { removed: Some((self.now, cause)), ..machine.clone() };
        match machine.removed {
            Some((_, RemovalCause::Vanished)) => Some("vanished"),
            Some(_) => self.removal_reason(machine),
            None if self.interrupted.contains(&machine.instance.claim) => Some("interrupted"),
            None => self.removal_reason(&as_if(RemovalCause::Deleted)),
        }
        .unwrap_or("other")
    }
}

/// What befell a node, as a clause.
pub fn removal(reason: &str) -> &'static str {
    match reason {
        "empty" => "Karpenter removed it as empty",
        "underutilized" => "Karpenter consolidated it as underutilized",
        "drifted" => "Karpenter replaced it as drifted",
        "unhealthy" => "Karpenter replaced it as unhealthy",
        "expired" => "it expired, on reaching its expireAfter",
        "interrupted" => "the cloud interrupted it",
        "vanished" => "its instance vanished",
        "unregistered" => "Karpenter gave up waiting for its Node",
        _ => "it was deleted, though not by consolidation, drift or expiry",
    }
}

/// What follows "the pod".
impl Display for Departure {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::NodeRemoved { claim, flavor, reason } => {
                write!(f, "went with NodeClaim/{claim} ({flavor}): {}", removal(reason))
            }
            Self::NodeNotReady { node } => write!(f, "was on Node/{node}, which turned NotReady"),
            Self::Preempted { node } => write!(f, "was preempted on Node/{node}"),
            Self::Rejected { node, reason } => {
                write!(f, "was refused by the kubelet of Node/{node} ({reason})")
            }
            Self::Evicted { node } => write!(f, "was evicted from Node/{node}"),
        }
    }
}
