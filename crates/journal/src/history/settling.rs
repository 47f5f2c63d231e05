//! Whether Karpenter is still at work on a cluster. Jobs may come and go in one that has settled, with nodes of their own.

use std::collections::HashMap;

use super::{Machine, Pod, RunHistory};

/// What has gone on since some moment. Times are the journal's milliseconds.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Unrest {
    /// The last change to a node or a pod that was not a Job's.
    pub last_change: u64,
    /// The last departure of a node that was there at that moment. There can be only so many of these.
    pub last_progress: u64,
}

impl RunHistory {
    pub fn unrest(&self, since: u64) -> Unrest {
        let (mut last_change, mut last_progress) = (since, since);
        for machine in self.standing_machines() {
            let leaving = self.claim_of(machine).and_then(|claim| claim.leaving());
            let went = leaving.max(machine.removed_at()).unwrap_or(0);
            last_change = last_change.max(machine.launched).max(went);
            last_progress = last_progress.max(if machine.launched <= since { went } else { 0 });
        }
        let pods = self.pods.values().filter(|pod| pod.is_workload() && !pod.is_of_job());
        let changes = pods.flat_map(|pod| [Some(pod.created), pod.started, pod.deleting]).flatten();
        Unrest { last_change: changes.fold(last_change, u64::max), last_progress }
    }

    /// Leaves out the machines that only ever ran Jobs, and evicted none.
    pub fn standing_machines(&self) -> impl Iterator<Item = &Machine> {
        let by_node = self.pods_by_node();
        self.machines.iter().filter(move |machine| !self.is_for_jobs(machine, &by_node))
    }

    fn is_for_jobs(&self, machine: &Machine, by_node: &HashMap<&str, Vec<&Pod>>) -> bool {
        let pods = self.node_of(machine).and_then(|node| by_node.get(node.state.name.as_str()));
        let mut pods = pods.into_iter().flatten().filter(|pod| pod.is_workload()).peekable();
        pods.peek().is_some() && pods.all(|pod| pod.is_of_job() && pod.evicted.is_none())
    }
}
