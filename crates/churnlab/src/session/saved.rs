//! The settled clusters that the runs of a `whatif` start from. The first run that needs one makes it.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use churnlab_plan::Plan;
use churnlab_runner::{Error, News, RunSpec, SavedCluster};

/// It holds None if every run must settle by itself.
type Slot = Arc<OnceLock<Option<SavedCluster>>>;

#[derive(Default)]
pub(super) struct SavedClusters {
    /// By the scenario's hash and the build of Karpenter.
    slots: Mutex<HashMap<(String, String), Slot>>,
}

impl SavedClusters {
    pub(super) fn run(
        &self,
        today: &Plan,
        spec: &RunSpec<'_>,
        tell: &dyn Fn(News),
    ) -> Result<(), Error> {
        let key = (today.identity.hash.clone(), spec.tools.karpenter_label.clone());
        let slot = self
            .slots
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .entry(key)
            .or_default()
            .clone();
        let settle = || {
            // Whatever went wrong goes wrong again in each run, whose own journal then says so.
            churnlab_runner::save(&RunSpec { plan: today, ..spec.clone() }, tell).unwrap_or_else(
                |error| {
                    if !error.is_bad_input() && !spec.stop.is_cancelled() {
                        tell(News::NotSaved { why: churnlab_runner::error_chain(&error) });
                    }
                    None
                },
            )
        };
        match slot.get_or_init(settle) {
            _ if spec.stop.is_cancelled() => Err(Error::Interrupted),
            Some(saved) => churnlab_runner::run_from(saved, spec, tell),
            None => churnlab_runner::run(spec, tell),
        }
    }
}
