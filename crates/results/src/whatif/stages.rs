//! When the parts of a run of `whatif` began and ended.

use std::ops::Range;

use churnlab_journal::history::RunHistory;
use churnlab_plan::whatif::{DRILL, INTERRUPTION, ROLLOUT, STEADY};

pub(super) struct Stages {
    pub rollout: Range<u64>,
    pub steady: Range<u64>,
    /// This span runs from the change to the end of all that is judged.
    pub changed: Range<u64>,
    /// This is the part of that before any drill.
    pub undisturbed: Range<u64>,
    pub interruption: Option<Range<u64>>,
}

impl Stages {
    pub(super) fn of(history: &RunHistory) -> Option<Self> {
        let past = history.past_phases.iter().map(|(name, span)| (name, span.clone()));
        let all = past.chain(history.phase.iter().map(|(name, from)| (name, *from..history.now)));
        let [rollout, steady, drill, interruption] = [ROLLOUT, STEADY, DRILL, INTERRUPTION]
            .map(|wanted| all.clone().find(|(name, _)| *name == wanted));
        let (rollout, steady) = (rollout?.1, steady?.1);
        let interruption = interruption.map(|(_, span)| span);
        let end = interruption.as_ref().map_or(history.now + 1, |span| span.start);
        let undisturbed = rollout.start..drill.map_or(end, |(_, span)| span.start);
        Some(Self { changed: rollout.start..end, undisturbed, rollout, steady, interruption })
    }
}
