//! What each finding consists of, and what it is found from.

use std::fmt::Display;

use churnlab_journal::history::RunHistory;
use churnlab_plan::{Cause, FindingKind};

use crate::decision::{Decision, decisions};
use crate::launch::{Launch, launches};
use crate::snapshot::ClusterSnapshot;

/// A finding. The type holds its data, `find` is its rule, and `Display` gives its words.
pub(crate) trait Rule: Display + Sized {
    fn kind(&self) -> FindingKind;

    /// A rule looks for a cause and for the harm that it did, so a flaw that hurt nothing is not reported.
    fn find(inquiry: &Inquiry) -> Vec<Self>;

    /// Names the objects to ask `explain` about.
    fn objects(&self) -> Vec<String> {
        Vec::new()
    }

    fn karpenter_said(&self) -> Option<&str> {
        None
    }

    /// Says in which way the finding breaks a promise of Karpenter's documentation, if it does.
    /// The rule of such a finding gives Karpenter the benefit of any doubt that the journal leaves.
    fn cause(&self) -> Option<Cause> {
        None
    }

    /// A hunt groups the findings of one kind by this, so it holds no name of a run's objects.
    /// Only a finding whose ways cannot be listed as causes writes its own.
    fn violation(&self) -> Option<&str> {
        self.cause().map(Cause::name)
    }
}

/// All that the rules know of a run. What several of them need is worked out once.
pub(crate) struct Inquiry<'a> {
    pub history: &'a RunHistory,
    /// An old journal does not say which rules were in force, and so has no snapshot.
    pub snapshot: Option<&'a ClusterSnapshot<'a>>,
    pub launches: Vec<Launch<'a>>,
    pub decisions: Vec<Decision<'a>>,
    /// The kinds that the earlier rules have found.
    pub found: Vec<FindingKind>,
}

impl<'a> Inquiry<'a> {
    pub(crate) fn new(history: &'a RunHistory, snapshot: Option<&'a ClusterSnapshot<'a>>) -> Self {
        // A decision can be judged only by the rules that were in force.
        let decisions = if snapshot.is_some() { decisions(history) } else { Vec::new() };
        Self { history, snapshot, launches: launches(history), decisions, found: Vec::new() }
    }
}
