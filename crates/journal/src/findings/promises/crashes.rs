//! Karpenter's own panics.

use crate::Tally;
use crate::diagnosis::BrokenPromise;
use crate::findings::grouped;

/// One for each place in the source.
pub(super) fn all(tally: &Tally) -> Vec<BrokenPromise> {
    let by_place = grouped(&tally.panics, |it| &it.place);
    let crashes = by_place.into_iter().map(|alike| BrokenPromise::ControllerCrashed {
        times: alike.len(),
        message: alike[0].message.clone(),
        place: alike[0].place.clone(),
        is_fatal: alike.iter().any(|it| it.is_fatal),
    });
    crashes.collect()
}
