//! The end of a run, in which no step, fault or crash has got in Karpenter's way.

use churnlab_journal::StepVerb;
use churnlab_journal::history::RunHistory;

use crate::rule::Inquiry;
use crate::snapshot::ClusterSnapshot;

/// Well past Karpenter's slowest retry, which is the two minutes of its garbage collection.
pub(crate) const PATIENCE_MILLIS: u64 = 300_000;

pub(crate) struct Calm<'a> {
    pub snapshot: &'a ClusterSnapshot<'a>,
    pub since: u64,
}

impl<'a> Calm<'a> {
    /// Returns None if the calm is too short to judge by.
    pub(crate) fn of(inquiry: &Inquiry<'a>) -> Option<Self> {
        Self::in_snapshot(inquiry.snapshot?)
    }

    pub(crate) fn in_snapshot(snapshot: &'a ClusterSnapshot<'a>) -> Option<Self> {
        let since = calm_since(snapshot.history)?;
        (since + PATIENCE_MILLIS <= snapshot.history.now).then_some(Self { snapshot, since })
    }

    pub(crate) fn has_lasted(&self, since: u64) -> bool {
        self.since.max(since) + PATIENCE_MILLIS <= self.snapshot.history.now
    }
}

/// None if Karpenter has crashed.
pub(crate) fn calm_since(history: &RunHistory) -> Option<u64> {
    let last_change =
        history.steps.iter().rfind(|(_, step)| step.changes_something()).map(|(at, _)| *at);
    // Karpenter is down until the next step begins.
    let restart = history.steps.iter().rposition(|(_, step)| step.verb == StepVerb::Restart);
    let resumed =
        restart.map(|index| history.steps.get(index + 1).map_or(history.now, |(at, _)| *at));
    let has_crashed = history.panics.iter().any(|panic| panic.is_fatal);
    let marks =
        [last_change, resumed, history.last_fault, history.refusals.last().map(|(at, _)| *at)];
    (!has_crashed).then(|| marks.into_iter().flatten().fold(history.zero, u64::max))
}
