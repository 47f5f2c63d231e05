//! Karpenter's own panics.

use churnlab_journal::history::RunHistory;

use crate::diagnosis::BrokenPromise;
use crate::findings::grouped;

/// One for each place in the source.
pub(super) fn all(history: &RunHistory) -> Vec<BrokenPromise> {
    let by_place = grouped(&history.panics, |it| &it.place);
    let crashes = by_place.into_iter().map(|alike| BrokenPromise::ControllerCrashed {
        times: alike.len(),
        message: alike[0].message.clone(),
        place: alike[0].place.clone(),
        is_fatal: alike.iter().any(|it| it.is_fatal),
    });
    crashes.collect()
}
