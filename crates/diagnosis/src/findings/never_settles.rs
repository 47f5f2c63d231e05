//! Karpenter promises to come to rest when it is left alone.

use std::fmt::{self, Display, Formatter};
use std::time::Duration;

use churnlab_plan::FindingKind;
use churnlab_text::counted;
use itertools::Itertools;

use super::futile::futile_launches;
use crate::calm::Calm;
use crate::names::{Names, names};
use crate::phrases::{claim_objects, time};
use crate::rule::{Inquiry, Rule};

/// Launches that are further apart than this belong to different rounds of a loop.
const ROUND_MILLIS: u64 = 10_000;

const FEWEST_ROUNDS: usize = 3;

/// These findings say why launches achieve nothing.
const LOOPS: [FindingKind; 7] = [
    FindingKind::AllocatableOverestimated,
    FindingKind::DaemonSetOverheadMissed,
    FindingKind::DriftLoop,
    FindingKind::ConsolidationFlapping,
    FindingKind::NodesNeverJoined,
    FindingKind::NodeNotAccepted,
    FindingKind::NodesUnused,
];

#[derive(Debug, Clone, PartialEq)]
pub struct NeverSettles {
    pub claims: Names,
    pub lasted: Duration,
    pub cause: Option<FindingKind>,
}

impl Rule for NeverSettles {
    fn kind(&self) -> FindingKind {
        FindingKind::NeverSettles
    }

    fn find(inquiry: &Inquiry) -> Vec<Self> {
        Calm::of(inquiry)
            .and_then(|calm| never_settles(&calm, &inquiry.found))
            .into_iter()
            .collect()
    }

    fn objects(&self) -> Vec<String> {
        claim_objects(&self.claims)
    }

    fn violation(&self) -> Option<&str> {
        // That finding is a violation of its own, with a closer cause.
        (self.cause != Some(FindingKind::NodeNotAccepted))
            .then(|| self.cause.map_or("unknown", FindingKind::name))
    }
}

fn never_settles(calm: &Calm, found: &[FindingKind]) -> Option<NeverSettles> {
    let history = calm.snapshot.history;
    let futile: Vec<_> =
        futile_launches(history).filter(|machine| machine.launched > calm.since).collect();
    let rounds: Vec<_> = futile
        .chunk_by(|a, b| b.launched - a.launched <= ROUND_MILLIS)
        .map(|round| round[0].launched)
        .collect();
    let longest_round = rounds.iter().tuple_windows().map(|(a, b)| b - a).max()?;
    // The latest launch is not yet known to be futile, so the loop may seem to have missed a round.
    let goes_on = history.now - rounds.last()? <= 3 * longest_round;
    (rounds.len() >= FEWEST_ROUNDS && goes_on).then(|| NeverSettles {
        claims: names(futile.iter().map(|machine| machine.instance.claim.as_str())),
        lasted: Duration::from_millis(history.now - calm.since),
        cause: LOOPS.into_iter().find(|kind| found.contains(kind)),
    })
}

impl Display for NeverSettles {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let Self { claims, lasted, .. } = self;
        let cause = self.cause.map_or("no cause is known", FindingKind::name);
        write!(
            f,
            "Nothing changed in the last {}, and Karpenter still made {} that achieved nothing ({cause}).",
            time(lasted),
            counted(claims.len(), "NodeClaim"),
        )
    }
}
