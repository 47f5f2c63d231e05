//! Settles a cluster once, and starts each run of a `whatif` from there.

use std::fs;
use std::time::Duration;

use churnlab_clock::{Clock, Skipping};
use churnlab_cloud::SavedCloud;
use churnlab_cluster::SavedData;
use churnlab_journal::{self as journal, Event, JOURNAL_FILE, read_entries};
use churnlab_plan::{Action, Fork, KarpenterOptions, all_of};
use jiff::Timestamp;

use crate::lab::Lab;
use crate::log::Log;
use crate::recorder::{Recollection, Seen};
use crate::{Error, setup};

/// A request that was cut off is over by then.
const LAST_WRITES: Duration = Duration::from_secs(1);
/// A new Karpenter needs this long to learn from the Nodes, and to carry out its first decision.
const WARM_UP: Duration = Duration::from_mins(1);
const LONGEST_LAUNCH: Duration = Duration::from_secs(30);
const POLL: Duration = Duration::from_millis(200);

/// A cluster at the moment before a change.
pub struct SavedCluster {
    pub(crate) data: SavedData,
    pub(crate) state: SavedState,
}

/// All that the lab itself held of it.
pub(crate) struct SavedState {
    cloud: SavedCloud,
    recollection: Recollection,
    log_start: u64,
    now: Duration,
    date: Timestamp,
    /// Those of its plan, which another plan replaces by its own.
    notices: Vec<String>,
    /// The real time that its steps took.
    pub(crate) wall_time: Duration,
}

impl SavedCluster {
    /// Begins a run's journal and clock with all that led here, so that each journal is whole.
    pub(crate) fn lead_in(&self, log: &Log, clock: &Clock) -> Result<(), Error> {
        let damage = read_entries(&self.data.run_folder().join(JOURNAL_FILE), |entry| {
            let is_of_the_plan = matches!(&entry.event, Event::Started(_))
                || matches!(&entry.event, Event::Notice { message } if self.state.notices.contains(message));
            if !is_of_the_plan {
                log.append(entry);
            }
        })?;
        clock.continue_from(self.state.now, self.state.date);
        damage.map_or(Ok(()), |damage| Err(Error::Invalid(damage.to_string())))
    }
}

impl Lab<'_> {
    /// Ends the cluster.
    pub(crate) async fn save(
        &self,
        data: &SavedData,
        wall_time: Duration,
    ) -> Result<SavedState, Error> {
        // A Karpenter that is killed within a launch makes that launch again, which would be taken for a leak.
        let is_launching = |seen: &Seen| seen.claims.values().any(|claim| claim.instance.is_none());
        self.wait_while(is_launching, LONGEST_LAUNCH, POLL).await?;
        self.check_fleet()?;
        self.cluster.stop_controllers();
        self.cloud.halt();
        self.clock.sleep(LAST_WRITES).await;
        self.recorder.catch_up().await?;
        self.log.flush()?;
        self.cluster.save(data)?;
        Ok(SavedState {
            cloud: self.cloud.save(),
            recollection: self.recorder.recollection(),
            log_start: self.log_counts.start().get(),
            now: self.clock.now(),
            date: self.clock.timestamp(),
            notices: self.plan.notices.clone(),
            wall_time,
        })
    }

    /// Call it before the recorder starts.
    pub(crate) fn restore(&self, saved: &SavedCluster, fork: &Fork) -> Result<(), Error> {
        let log = self.cluster.karpenter_log();
        let earlier = saved.data.run_folder().join(log.file_name().unwrap_or_default());
        fs::copy(&earlier, &log).map_err(Error::file("copy", &earlier))?;
        self.log_counts.start().set(saved.state.log_start);
        for facts in all_of(&fork.shared).iter().map(|step| step.action.facts()) {
            self.options.borrow_mut().follow(&facts);
            if let Some(cloud) = facts.cloud {
                self.cloud.reconfigure(cloud);
                self.interrupt_every.set(cloud.interrupt_every);
            }
        }
        self.cloud.restore(&saved.state.cloud);
        self.recorder.restore(&saved.state.recollection)
    }

    pub(crate) async fn resume(&self) -> Result<(), Error> {
        let options = KarpenterOptions::default();
        let restart = Action::Restart { down: Duration::ZERO, mid_launch: None, options };
        self.log.record(Event::Step(journal::Step::of(&restart)));
        self.recorder.catch_up().await?;
        self.recorder.events().keep(true);
        setup::start_components(self, "resumed").await?;
        self.clock.set_skipping(Skipping::Full);
        self.clock.sleep(WARM_UP).await;
        Ok(())
    }
}
