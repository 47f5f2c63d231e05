//! What Karpenter's documentation promises. Each rule gives Karpenter the benefit of any doubt that the journal leaves.

mod budgets;
mod crashes;
mod decision;
mod prices;
mod progress;
mod protections;

use crate::diagnosis::BrokenPromise;
use crate::scene::Scene;
use crate::{Diagnosis, Tally};

/// `causes` are the run's other findings.
pub(super) fn broken(
    tally: &Tally,
    scene: Option<&Scene>,
    causes: &[Diagnosis],
) -> Vec<BrokenPromise> {
    let mut broken = crashes::all(tally);
    // An older journal does not say which rules were in force.
    let Some(scene) = scene else { return broken };
    let decisions = decision::all(tally);
    broken.extend(budgets::exceeded(tally, &decisions));
    broken.extend(protections::ignored(scene, &decisions));
    broken.extend(prices::costlier_replacement(tally, &decisions));
    broken.extend(progress::abandoned_instances(tally));
    if let Some(calm) = progress::Calm::of(scene) {
        broken.extend(calm.never_settles(causes));
        broken.extend(calm.stranded_pods());
        broken.extend(calm.stuck_deletion());
    }
    broken
}
