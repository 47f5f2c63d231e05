//! Nodes that never ran a pod, for no reason that another finding gives.

use std::fmt::{self, Display, Formatter};

use churnlab_journal::history::RunHistory;
use churnlab_plan::FindingKind;
use itertools::Itertools;

use super::allocatable_underestimated::AllocatableUnderestimated;
use crate::launch::Launch;
use crate::names::{Names, workloads};
use crate::phrases::{listed, were};
use crate::rule::{Inquiry, Rule};

/// One spare node is an ordinary race; more are a pattern.
const FEWEST_UNUSED: usize = 2;

#[derive(Debug, Clone, PartialEq)]
pub struct NodesUnused {
    pub nodes: usize,
    pub workloads: Names,
    pub scheduler_said: Option<String>,
}

impl Rule for NodesUnused {
    fn kind(&self) -> FindingKind {
        FindingKind::NodesUnused
    }

    fn find(inquiry: &Inquiry) -> Vec<Self> {
        let surplus = AllocatableUnderestimated::find(inquiry);
        let is_explained = |launch: &Launch| {
            launch.was_too_small()
                || surplus.iter().any(|found| found.claims.contains(&launch.claim.state.name))
        };
        let launches = inquiry.launches.iter();
        let unused: Vec<_> = launches
            .filter(|launch| stood_unused(launch, inquiry.history) && !is_explained(launch))
            .collect();
        (unused.len() >= FEWEST_UNUSED).then(|| explain(&unused)).into_iter().collect()
    }
}

/// A node whose pods found room elsewhere while it booted merely came late, and does not count as unused.
fn stood_unused(launch: &Launch, history: &RunHistory) -> bool {
    launch.claim.initialized.is_some()
        && launch.had_its_chance(launch.machine.removed_at().unwrap_or(history.now))
        && launch.node.used.is_none()
        && !launch.pods.iter().any(|pod| pod.is_pending())
        && {
            let pods = launch.meant_for();
            pods.iter().any(|pod| launch.failed(pod))
                || !pods.is_empty() && pods.iter().all(|pod| launch.is_second_node_of(pod))
        }
}

fn explain(unused: &[&Launch]) -> NodesUnused {
    let waiting: Vec<_> = unused.iter().rev().flat_map(|launch| launch.meant_for()).collect();
    let stuck = waiting
        .iter()
        .filter(|pod| pod.is_pending())
        .find_map(|pod| pod.state.unschedulable.as_ref());
    NodesUnused {
        nodes: unused.len(),
        scheduler_said: stuck.cloned(),
        workloads: workloads(waiting),
    }
}

impl Display for NodesUnused {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let Self { nodes, workloads, scheduler_said } = self;
        write!(
            f,
            "{} launched while pods of {} waited, and no workload pod ever ran on them.{}",
            were(*nodes, "node"),
            listed(workloads),
            scheduler_said.iter().map(|said| format!(" The scheduler says: {said}")).join(""),
        )
    }
}
