//! Runs batches of scenarios, several clusters at once. Commands reach it through `Trials`.

mod batch;
mod capacity;
mod container;
mod dispatcher;
mod kind;
mod options;
mod preflight;
mod progress;
mod request;
pub(crate) mod run_id;
mod saved;
mod signals;
mod time_left;
mod tools;

use std::cell::Cell;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, OnceLock, mpsc};
use std::time::Instant;

use churnlab_plan::Plan;
use churnlab_results::Summary;
use churnlab_runner::{News, RunSpec};
use churnlab_toolchain::{CacheEntry, EntryState, KarpenterSource, Tool, Toolchain, Version};
use tokio::sync::Semaphore;
use tokio_util::sync::CancellationToken;

pub(crate) use batch::publish_without_runs;
pub(crate) use container::DEFAULT_IMAGE;
pub(crate) use options::LabOptions;
pub(crate) use preflight::{check_conditions, check_plan};
pub(crate) use request::{MoreRuns, Request, RunSettings};
pub(crate) use tools::{codebase, release_for_tag};

use crate::output;
use crate::status::{Status, refuse};
use batch::Job;
use dispatcher::{Dispatcher, Message};
use progress::Display;
use saved::SavedClusters;

pub(crate) struct Session {
    options: LabOptions,
    toolchain: Arc<Toolchain>,
    stop: CancellationToken,
    /// Booting takes a whole core, so clusters take turns even where many may run at once.
    boots: Semaphore,
    node_image: OnceLock<kind::NodeImage>,
    saved: SavedClusters,
}

impl Session {
    /// From here on, Ctrl-C stops clusters and builds in good order.
    pub(crate) fn open(options: &LabOptions) -> anyhow::Result<Self> {
        if options.backend() == options::Backend::Container && options.wants_container() {
            refuse!(
                "only `scenario run` and `whatif` have the container back end; give this command to `docker run {DEFAULT_IMAGE}` yourself"
            );
        }
        Self::listen(options)
    }

    fn listen(options: &LabOptions) -> anyhow::Result<Self> {
        options.check()?;
        let toolchain = Arc::new(Toolchain::open(|progress| output::note(&progress.to_string()))?);
        let stop = CancellationToken::new();
        let (builds, runs) = (toolchain.clone(), stop.clone());
        signals::on_interrupt(move || {
            runs.cancel();
            builds.cancel();
        })?;
        Ok(Self {
            options: options.clone(),
            toolchain,
            stop,
            boots: Semaphore::new(options::cores()),
            node_image: OnceLock::new(),
            saved: SavedClusters::default(),
        })
    }

    pub(crate) fn is_interrupted(&self) -> bool {
        self.stop.is_cancelled()
    }

    /// The releases that need no build, oldest first.
    pub(crate) fn built_releases(&self, plan: &Plan) -> anyhow::Result<Vec<Version>> {
        let (entries, codebase) = (self.toolchain.list()?, codebase(plan));
        let is_built = |release: &Version| {
            let tool = Tool::karpenter(codebase, KarpenterSource::Release(release.clone()));
            let is_it = |entry: &CacheEntry| {
                entry.tool == tool.name() && entry.version == format!("v{release}")
            };
            entries.iter().any(|entry| entry.state == EntryState::Ready && is_it(entry))
        };
        Ok(codebase.releases().into_iter().filter(is_built).collect())
    }

    /// Hands over each scenario's summary, in order, as soon as it is written. Returns the highest status.
    pub(crate) fn run(
        &self,
        request: &Request<'_>,
        mut deliver: impl FnMut(Summary) -> anyhow::Result<()>,
    ) -> anyhow::Result<Status> {
        let (folders, jobs) = batch::prepare(self, request).map_err(container::advise)?;
        if request.settings.keep && jobs.is_empty() {
            output::note("Every run is done already, so there is no cluster to keep.");
        }
        let kubectl = request.settings.keep.then(|| self.toolchain.kubectl()).transpose()?;
        let clock = self.options.clock();
        let workers =
            self.options.jobs.map_or_else(|| capacity::clusters(&jobs, clock), usize::from);
        let display = Display::new(&jobs, workers, clock);
        let mut dispatcher =
            Dispatcher::new(&jobs, folders, display, kubectl, request.settings, &mut deliver);

        let (next, stop) = (AtomicUsize::new(0), self.stop.child_token());
        std::thread::scope(|scope| {
            // Whatever ends this closure also ends the workers, which the scope waits for.
            let _stop_workers = stop.clone().drop_guard();
            let (sender, messages) = mpsc::channel();
            for _ in 0..workers.min(jobs.len()) {
                let (sender, jobs, next, stop) = (sender.clone(), &jobs, &next, &stop);
                scope.spawn(move || self.work(jobs, next, request.settings, stop, &sender));
            }
            drop(sender);
            messages.into_iter().try_for_each(|(job, message)| dispatcher.handle(job, message))
        })?;
        if !self.is_interrupted() {
            dispatcher.forget_from(next.into_inner());
        }
        dispatcher.finish()
    }

    fn work(
        &self,
        jobs: &[Job<'_>],
        next: &AtomicUsize,
        settings: &RunSettings,
        stop: &CancellationToken,
        sender: &mpsc::Sender<(usize, Message)>,
    ) {
        loop {
            // The permit is handed back at the run's time zero, when its cluster has booted.
            let booting = Cell::new(Some(futures::executor::block_on(self.boots.acquire())));
            let is_late = settings.deadline.is_some_and(|deadline| Instant::now() >= deadline);
            let is_begun = |index: usize| matches!(jobs.get(index.saturating_sub(1)..=index), Some([last, job]) if last.folder == job.folder);
            let take = |index| (!is_late || is_begun(index)).then_some(index + 1);
            let Ok(index) = next.fetch_update(Ordering::Relaxed, Ordering::Relaxed, take) else {
                return;
            };
            let Some(job) = jobs.get(index).filter(|_| !stop.is_cancelled()) else { return };
            let spec = RunSpec {
                plan: job.plan,
                run: job.run,
                tools: &job.tools,
                clock: self.options.clock(),
                limits: self.options.limits(),
                folder: &job.path,
                keep: settings.keep && index + 1 == jobs.len(),
                stop: stop.clone(),
            };
            // Sending fails only once the receiver has given up, and it has then stopped the run.
            let send = |message| drop(sender.send((index, message)));
            let tell = |news| {
                if matches!(news, News::Progress { lab_time: Some(_), .. }) {
                    booting.take();
                }
                send(Message::News(news));
            };
            send(Message::Done(match job.origin {
                Some(today) => self.saved.run(today, &spec, &tell),
                None => churnlab_runner::run(&spec, &tell),
            }));
        }
    }
}
