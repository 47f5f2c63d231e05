//! The journal of the run in progress, and the running totals that steps consult.

use std::collections::HashSet;
use std::path::Path;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use churnlab_clock::Clock;
use churnlab_journal::history::RunHistory;
use churnlab_journal::{Entry, Event, JOURNAL_FILE, Writer};
use churnlab_results::{Meter, Metrics};
use tokio::sync::Notify;

use crate::{Error, News};

#[derive(Clone)]
pub(crate) struct Log(Arc<Shared>);

struct Shared {
    clock: Clock,
    state: Mutex<State>,
    changed: Notify,
}

struct State {
    writer: Writer,
    meter: Meter,
    began: Option<Duration>,
    ended: Option<Duration>,
    is_closed: bool,
    last_churn: Duration,
    live_instances: u64,
    failure: Option<Error>,
    invalid_reasons: Vec<String>,
    notices: HashSet<String>,
}

impl Log {
    pub(crate) fn create(folder: &Path, clock: Clock) -> Result<Self, Error> {
        let state = State {
            writer: Writer::create(&folder.join(JOURNAL_FILE))?,
            meter: Meter::default(),
            began: None,
            ended: None,
            is_closed: false,
            last_churn: Duration::ZERO,
            live_instances: 0,
            failure: None,
            invalid_reasons: Vec::new(),
            notices: HashSet::new(),
        };
        Ok(Self(Arc::new(Shared { clock, state: Mutex::new(state), changed: Notify::new() })))
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.0.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// A failure to write is kept for [`Log::flush`], so that no caller has to handle it.
    pub(crate) fn record(&self, event: Event) {
        self.append(Entry { at: self.0.clock.now().as_millis() as u64, event });
    }

    /// Records an entry that has its time already.
    pub(crate) fn append(&self, entry: Entry) {
        let (now, event) = (Duration::from_millis(entry.at), &entry.event);
        let mut state = self.state();
        match event {
            // What befalls a kept cluster cannot spoil its finished run.
            Event::Invalid { reason, .. } if state.is_closed => return tracing::warn!("{reason}"),
            Event::Invalid { reason, .. } if state.invalid_reasons.contains(reason) => return,
            Event::Invalid { reason, .. } => {
                state.invalid_reasons.push(reason.clone());
                state.failure.get_or_insert_with(|| Error::Invalid(reason.clone()));
            }
            Event::Closed => state.is_closed = true,
            Event::NodesTried { .. } => {}
            _ if state.ended.is_some() => return,
            Event::Began { .. } => state.began = Some(now),
            Event::Ended { .. } => state.ended = Some(now),
            Event::Launched(_) => state.live_instances += 1,
            Event::Removed { .. } => state.live_instances = state.live_instances.saturating_sub(1),
            Event::Claim(_)
            | Event::ClaimGone { .. }
            | Event::Node(_)
            | Event::NodeGone { .. }
            | Event::Pod(_)
            | Event::PodGone { .. } => state.last_churn = now,
            Event::Started(_)
            | Event::Date { .. }
            | Event::Step(_)
            | Event::Phase { .. }
            | Event::MeasureChurn
            | Event::Load { .. }
            | Event::Billing(_)
            | Event::Checked(_)
            | Event::Observed { .. }
            | Event::Modelled { .. }
            | Event::Notice { .. }
            | Event::Catalog { .. }
            | Event::PoolCatalog { .. }
            | Event::LaunchFailed { .. }
            | Event::Call { .. }
            | Event::Panicked(_)
            | Event::Fault { .. }
            | Event::Pool(_)
            | Event::PoolGone { .. }
            | Event::NextPodRefused { .. }
            | Event::ClaimRefused { .. }
            | Event::JobEnded(_)
            | Event::Counted { .. }
            | Event::Spec(_)
            | Event::Shape { .. }
            | Event::Kubernetes(_) => {}
        }
        // Karpenter repeats its Events and its calls for as long as nothing changes.
        if matches!(event, Event::Kubernetes(_) | Event::Call { .. }) {
            self.0.clock.note_traffic();
        } else {
            self.0.clock.note_activity();
        }
        state.meter.apply(&entry);
        if let Err(error) = state.writer.append(&entry) {
            state.failure.get_or_insert(error.into());
        }
        self.0.changed.notify_one();
    }

    /// Says it once.
    pub(crate) fn notice(&self, message: String) {
        if self.state().notices.insert(message.clone()) {
            self.record(Event::Notice { message });
        }
    }

    /// Fails once anything has made the run invalid.
    pub(crate) fn flush(&self) -> Result<(), Error> {
        let mut state = self.state();
        state.writer.flush()?;
        state.failure.take().map_or(Ok(()), Err)
    }

    /// Returns at once if something was recorded since the last call.
    pub(crate) async fn changed(&self) {
        self.0.changed.notified().await;
    }

    pub(crate) fn metrics(&self) -> Metrics {
        self.state().meter.metrics(self.0.clock.now().as_millis() as u64)
    }

    /// The first of the objects behind a metric.
    pub(crate) fn counted(&self, metric: &str) -> Vec<String> {
        self.state().meter.counted(self.0.clock.now().as_millis() as u64, metric)
    }

    /// As of now.
    pub(crate) fn with_history<T>(&self, read: impl FnOnce(&RunHistory) -> T) -> T {
        let meter = &mut self.state().meter;
        meter.advance_to(self.0.clock.now().as_millis() as u64);
        read(meter.history())
    }

    /// As of its last entry, which after the end is the end.
    pub(crate) fn with_final_history<T>(&self, read: impl FnOnce(&RunHistory) -> T) -> T {
        read(self.state().meter.history())
    }

    /// When a claim, a node or a pod last changed.
    pub(crate) fn last_churn(&self) -> Duration {
        self.state().last_churn
    }

    pub(crate) fn time_zero(&self) -> Option<Duration> {
        self.state().began
    }

    pub(crate) fn live_instances(&self) -> u64 {
        self.state().live_instances
    }

    pub(crate) fn progress(&self) -> News {
        let state = self.state();
        let lab_time =
            state.began.map(|began| state.ended.unwrap_or_else(|| self.0.clock.now()) - began);
        News::Progress {
            lab_time,
            launched: state.meter.history().launched(),
            pending: state.meter.history().pending(),
        }
    }
}
