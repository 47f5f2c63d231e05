//! The end of a run, in which no step, fault or crash has got in Karpenter's way.

use std::ops::Range;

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
        let (history, snapshot) = (inquiry.history, inquiry.snapshot?);
        let is_action = |at: &u64| actions(history, *at..at + 1).next().is_some();
        let last_action = history.steps.iter().rev().map(|(at, _)| *at).find(is_action);
        // Karpenter is down until the next step begins.
        let restart = history.steps.iter().rposition(|(_, text)| text.starts_with("restart"));
        let resumed =
            restart.map(|index| history.steps.get(index + 1).map_or(history.now, |(at, _)| *at));
        let has_crashed = history.panics.iter().any(|panic| panic.is_fatal);
        let marks =
            [last_action, resumed, history.last_fault, history.refusals.last().map(|(at, _)| *at)];
        let since = marks.into_iter().flatten().fold(history.zero, u64::max);
        (!has_crashed && since + PATIENCE_MILLIS <= history.now).then_some(Self { snapshot, since })
    }

    pub(crate) fn has_lasted(&self, since: u64) -> bool {
        self.since.max(since) + PATIENCE_MILLIS <= self.snapshot.history.now
    }
}

/// How the steps that change the cluster or the cloud begin, in a journal's words.
const ACTIONS: [&str; 7] =
    ["apply ", "patch ", "scale ", "delete ", "pin ", "fault ", CLOUD_ACTION];

pub(crate) const CLOUD_ACTION: &str = "change the cloud";

pub(crate) fn actions(history: &RunHistory, span: Range<u64>) -> impl Iterator<Item = &str> {
    let steps = history.steps.iter().filter(move |(at, _)| span.contains(at));
    steps
        .map(|(_, text)| text.as_str())
        .filter(|text| ACTIONS.iter().any(|it| text.starts_with(it)))
}
