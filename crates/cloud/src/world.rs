//! What the tasks of one cloud share.

use std::collections::{BTreeSet, HashMap};
use std::error::Error as _;
use std::panic::AssertUnwindSafe;
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use churnlab_clock::Clock;
use churnlab_journal::Event;
use churnlab_scenario::FixedNode;
use futures::FutureExt;
use tokio::sync::{oneshot, watch};
use tokio::task::{AbortHandle, JoinSet};

use crate::api::Api;
use crate::kubelet::{Kubelets, PodRules};
use crate::ledger::Ledger;
use crate::node_classes::Outages;
use crate::storage::{Drivers, Storage};
use crate::{Error, Setup};

/// The locks nest in the order of their fields, and none is held across an await.
pub(crate) struct World {
    pub(crate) api: Api,
    pub(crate) clock: Clock,
    pub(crate) pod_rules: PodRules,
    pub(crate) fixed_nodes: Vec<FixedNode>,
    pub(crate) drivers: Drivers,
    pub(crate) storage: watch::Sender<Storage>,
    pub(crate) class_outages: Outages,
    /// Pods that are bound meanwhile have been running all along.
    pub(crate) is_laying_out: AtomicBool,
    emit: Arc<dyn Fn(Event) + Send + Sync>,
    kubelets: Mutex<Kubelets>,
    ledger: Mutex<Ledger>,
    interceptor: Mutex<Option<oneshot::Sender<()>>>,
    /// Why a bound pod cannot start, by uid.
    stuck_pods: Mutex<HashMap<String, String>>,
    said: Mutex<BTreeSet<String>>,
    tasks: Mutex<JoinSet<()>>,
}

impl World {
    pub(crate) fn new(Setup { plan, client, clock, emit, .. }: Setup<'_>) -> Self {
        Self {
            api: Api::new(client, clock.clone()),
            clock,
            pod_rules: PodRules::new(&plan.pods),
            fixed_nodes: plan.nodes.clone(),
            drivers: Drivers::of(plan),
            storage: watch::Sender::new(Storage::for_plan(plan)),
            class_outages: Outages::default(),
            is_laying_out: AtomicBool::new(false),
            emit,
            kubelets: Mutex::default(),
            ledger: Mutex::new(Ledger::for_plan(plan)),
            interceptor: Mutex::default(),
            stuck_pods: Mutex::default(),
            said: Mutex::default(),
            tasks: Mutex::default(),
        }
    }

    pub(crate) fn kubelets(&self) -> MutexGuard<'_, Kubelets> {
        lock(&self.kubelets)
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

    pub(crate) fn stuck_pods(&self) -> MutexGuard<'_, HashMap<String, String>> {
        lock(&self.stuck_pods)
    }

    pub(crate) fn invalidate(&self, reason: String) {
        self.emit(Event::Invalid { reason, bad_input: false });
    }

    pub(crate) fn set_interceptor(&self, launched: oneshot::Sender<()>) {
        *lock(&self.interceptor) = Some(launched);
    }

    /// Whether someone was waiting for this launch, and wants its reply withheld.
    pub(crate) fn intercepts(&self) -> bool {
        lock(&self.interceptor).take().is_some_and(|launched| launched.send(()).is_ok())
    }

    /// A task that fails makes the run invalid.
    pub(crate) fn spawn(
        &self,
        task: impl Future<Output = Result<(), Error>> + Send + 'static,
    ) -> AbortHandle {
        let mut tasks = lock(&self.tasks);
        while tasks.try_join_next().is_some() {}
        let emit = self.emit.clone();
        tasks.spawn(async move {
            let problem = match AssertUnwindSafe(task).catch_unwind().await {
                Ok(Ok(())) => return,
                Ok(Err(error)) => match error.source() {
                    Some(cause) => format!("{error}: {cause}"),
                    None => error.to_string(),
                },
                Err(_) => "a task panicked".to_owned(),
            };
            let reason = format!("the fake cloud failed: {problem}");
            emit(Event::Invalid { reason, bad_input: false });
        })
    }

    pub(crate) fn stop(&self) {
        lock(&self.tasks).abort_all();
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
