//! Whether Karpenter is still at work on a cluster. Jobs may come and go in one that has settled, with nodes of their own.

use std::collections::HashMap;
use std::ops::Range;

use super::{Machine, Pod, RunHistory, presence};

/// While the price falls by this share from one window to the next, consolidation is getting somewhere.
const NOTABLE_FALL: f64 = 0.01;

/// What has gone on since some moment. Times are the journal's milliseconds.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Unrest {
    /// The last change to a node or a pod that was not a Job's.
    pub last_change: u64,
    /// The last departure of a node that was there at that moment. There can be only so many of these.
    pub last_departure: u64,
    /// The last change of a sort that must come to an end, such as the replacement of a drifted node.
    pub last_progress: u64,
    /// Nodes keep coming and going, at a rate that does not fall, and nothing comes of it.
    pub is_steady: bool,
}

impl RunHistory {
    /// Rates and prices are compared between the last two stretches of the length `window`.
    pub fn unrest(&self, since: u64, window: u64) -> Unrest {
        let machines: Vec<_> = self.standing_machines().collect();
        let went = |machine: &Machine| {
            self.claim_of(machine).and_then(|claim| claim.leaving()).max(machine.removed_at())
        };
        let moves = || {
            machines.iter().flat_map(|machine| [Some(machine.launched), went(machine)]).flatten()
        };
        let moves_within =
            |span: &Range<u64>| moves().filter(|at| span.contains(at)).count() as f64;
        let pods = || self.pods.values().filter(|pod| pod.is_workload() && !pod.is_of_job());
        let pod_changes =
            pods().flat_map(|pod| [Some(pod.created), pod.started, pod.deleting]).flatten();
        let last_change = moves().chain(pod_changes).fold(since, u64::max);

        // In a cluster that churns by itself, the nodes that were there at first go on leaving for hours.
        let was_calm = since >= self.zero + window && moves_within(&(since - window..since)) == 0.0;
        let first_nodes = || machines.iter().filter(|machine| machine.launched <= since);
        let last_departure =
            first_nodes().filter_map(|machine| went(machine)).fold(since, u64::max);
        let has_to_go = |machine: &&&Machine| {
            was_calm || self.claim_of(machine).is_some_and(|claim| claim.drifted.is_some())
        };
        let departures = first_nodes().filter(has_to_go).filter_map(|machine| went(machine));
        let rolled = pods().filter(|pod| pod.created <= since && pod.evicted.is_none());
        let mut last_progress =
            departures.chain(rolled.filter_map(|pod| pod.deleting)).fold(since, u64::max);

        let Some(first) = self.now.checked_sub(2 * window).filter(|first| *first >= self.zero)
        else {
            return Unrest { last_change, last_departure, last_progress, is_steady: false };
        };
        let windows = [first..first + window, first + window..self.now];
        let [price_before, price] = windows.each_ref().map(|span| {
            let cost = |machine: &&Machine| {
                machine.instance.price * presence(span, machine.launched, machine.removed_at())
            };
            machines.iter().map(cost).sum::<f64>()
        });
        if price < price_before * (1.0 - NOTABLE_FALL) {
            last_progress = last_progress.max(self.now.saturating_sub(window) + 1);
        }
        let [before, lately] = windows.each_ref().map(moves_within);
        // Two counts of chance events differ by about the root of their sum.
        let keeps_its_rate =
            before.min(lately) > 0.0 && before - lately <= 2.0 * (before + lately).sqrt();
        let is_steady = keeps_its_rate && last_progress + window <= self.now;
        Unrest { last_change, last_departure, last_progress, is_steady }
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
