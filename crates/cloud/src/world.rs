//! What the tasks of one cloud share.

use std::collections::BTreeSet;
use std::error::Error as _;
use std::panic::AssertUnwindSafe;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use churnlab_clock::Clock;
use churnlab_journal::Event;
use futures::FutureExt;
use tokio::sync::oneshot;
use tokio::task::{AbortHandle, JoinSet};

use crate::api::Api;
use crate::ledger::Ledger;
use crate::{Error, Setup};

/// No lock is held across an await, and no other is taken while the ledger's is held.
pub(crate) struct World {
    pub(crate) api: Api,
    pub(crate) clock: Clock,
    emit: Arc<dyn Fn(Event) + Send + Sync>,
    ledger: Mutex<Ledger>,
    interceptor: Mutex<Option<oneshot::Sender<()>>>,
    said: Mutex<BTreeSet<String>>,
    tasks: Mutex<JoinSet<()>>,
    is_stopped: AtomicBool,
}

impl World {
    pub(crate) fn new(Setup { plan, client, clock, emit, .. }: Setup<'_>) -> Self {
        Self {
            api: Api::new(client, clock.clone()),
            clock,
            emit,
            ledger: Mutex::new(Ledger::new(&plan.cloud, &plan.nodes, plan.seed)),
            interceptor: Mutex::default(),
            said: Mutex::default(),
            tasks: Mutex::default(),
            is_stopped: AtomicBool::default(),
        }
    }

    /// Works on the ledger at the current lab time, and journals what came of it.
    pub(crate) fn ledger<T>(&self, work: impl FnOnce(&mut Ledger, Duration) -> T) -> T {
        let mut ledger = lock(&self.ledger);
        let result = work(&mut ledger, self.clock.now());
        let events = ledger.take_events();
        drop(ledger);
        events.into_iter().for_each(&*self.emit);
        result
    }

    /// Tells the report, once, that a model stood in for a real component.
    pub(crate) fn modelled(&self, what: &'static str) {
        if lock(&self.said).insert(what.to_owned()) {
            self.emit(Event::Modelled { what: what.to_owned() });
        }
    }

    pub(crate) fn notice_once(&self, message: String) {
        if lock(&self.said).insert(message.clone()) {
            self.emit(Event::Notice { message });
        }
    }

    pub(crate) fn emit(&self, event: Event) {
        (self.emit)(event);
    }

    pub(crate) fn set_interceptor(&self, launched: oneshot::Sender<()>) {
        *lock(&self.interceptor) = Some(launched);
    }

    /// Never returns if a restart in mid-launch was waiting for this launch.
    pub(crate) async fn offer_for_interception(&self) {
        let interceptor = lock(&self.interceptor).take();
        if interceptor.is_some_and(|launched| launched.send(()).is_ok()) {
            std::future::pending().await
        }
    }

    /// A task that fails makes the run invalid.
    pub(crate) fn spawn(
        &self,
        task: impl Future<Output = Result<(), Error>> + Send + 'static,
    ) -> AbortHandle {
        let mut tasks = lock(&self.tasks);
        while tasks.try_join_next().is_some() {}
        if self.is_stopped.load(Ordering::Relaxed) {
            return tasks.spawn(async {});
        }
        let emit = self.emit.clone();
        tasks.spawn(async move {
            let outcome = AssertUnwindSafe(task).catch_unwind().await;
            let Err(error) = outcome.unwrap_or(Err(Error::Panicked)) else { return };
            let cause = error.source().map(|cause| format!(": {cause}")).unwrap_or_default();
            let reason = format!("the fake cloud failed: {error}{cause}");
            emit(Event::Invalid { reason, bad_input: false });
        })
    }

    pub(crate) fn stop(&self) {
        self.is_stopped.store(true, Ordering::Relaxed);
        lock(&self.tasks).abort_all();
    }
}

pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
