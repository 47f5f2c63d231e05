//! Launches that the cloud kept refusing.

use std::fmt::{self, Display, Formatter};

use churnlab_journal::history::RunHistory;
use churnlab_plan::FindingKind;

use crate::rule::{Inquiry, Rule};

/// Falling back after a few refusals is how Karpenter is meant to work.
const FEWEST_REFUSALS: usize = 5;

/// Many claims can be refused at once, and all get something else this soon.
const FALLBACK_MILLIS: u64 = 60_000;

#[derive(Debug, Clone, PartialEq)]
pub struct LaunchesRefused {
    pub refused: usize,
    pub granted: u64,
    pub last_reason: String,
}

impl Rule for LaunchesRefused {
    fn kind(&self) -> FindingKind {
        FindingKind::LaunchesRefused
    }

    fn find(inquiry: &Inquiry) -> Vec<Self> {
        refused(inquiry.history).into_iter().collect()
    }
}

/// Refusals with no launch between them, and none soon after.
fn refused(history: &RunHistory) -> Option<LaunchesRefused> {
    let next_launch = |at: u64| {
        let earlier = history.machines.partition_point(|machine| machine.launched <= at);
        history.machines.get(earlier).map(|machine| machine.launched)
    };
    let streaks = history.refusals.chunk_by(|(a, _), (b, _)| next_launch(*a) == next_launch(*b));
    streaks.filter(|streak| streak.len() >= FEWEST_REFUSALS).map(|streak| streak[0].0).find(
        |began| next_launch(*began).is_none_or(|granted| granted >= began + FALLBACK_MILLIS),
    )?;
    let (_, last) = history.refusals.last()?;
    Some(LaunchesRefused {
        refused: history.refusals.len(),
        granted: history.launched(),
        last_reason: last.clone(),
    })
}

impl Display for LaunchesRefused {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let Self { refused, granted, last_reason } = self;
        write!(
            f,
            "The cloud refused {refused} launches and granted {granted}. It last said: {last_reason}"
        )
    }
}
