//! What Karpenter's documentation promises. Each rule gives Karpenter the benefit of any doubt that the journal leaves.

mod budgets;
mod crashes;
mod decision;
mod prices;
mod progress;
mod protections;

use churnlab_journal::history::RunHistory;

use crate::Diagnosis;
use crate::diagnosis::BrokenPromise;
use crate::snapshot::ClusterSnapshot;

/// `causes` are the run's other findings.
pub(super) fn broken(
    history: &RunHistory,
    snapshot: Option<&ClusterSnapshot>,
    causes: &[Diagnosis],
) -> Vec<BrokenPromise> {
    let mut broken = crashes::all(history);
    // An older journal does not say which rules were in force.
    let Some(snapshot) = snapshot else { return broken };
    let decisions = decision::all(history);
    broken.extend(budgets::exceeded(history, &decisions));
    broken.extend(protections::ignored(snapshot, &decisions));
    broken.extend(prices::costlier_replacement(history, &decisions));
    broken.extend(progress::abandoned_instances(history));
    if let Some(calm) = progress::Calm::of(snapshot) {
        broken.extend(calm.never_settles(causes));
        broken.extend(calm.stranded_pods());
        broken.extend(calm.stuck_deletion());
    }
    broken
}
