//! Runs batches of scenarios, several clusters at once. Every command that starts a cluster goes through here.

mod batch;
mod capacity;
mod container;
mod kind;
mod options;
mod progress;
mod signals;
mod tools;

use std::cell::Cell;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, OnceLock, mpsc};

use churnlab_journal::{ExpectMode, Shard, Summary, Verdict};
use churnlab_runner::{News, RunSpec, error_chain};
use churnlab_scenario::Scenario;
use churnlab_toolchain::{KarpenterSource, Toolchain};
use tokio::sync::Semaphore;
use tokio_util::sync::CancellationToken;

pub(crate) use container::DEFAULT_IMAGE;
pub(crate) use options::LabOptions;

use crate::output::{self, shell_word};
use crate::status::{Status, refuse};
use batch::{Folder, Job};
use progress::Display;

pub(crate) struct Request {
    pub(crate) scenarios: Vec<Scenario>,
    /// Each replaces every plan's own release. Empty leaves them be.
    pub(crate) karpenter: Vec<KarpenterSource>,
    pub(crate) expect: ExpectMode,
    pub(crate) repeat: u32,
    pub(crate) shard: Option<Shard>,
    pub(crate) resume: bool,
    pub(crate) keep: bool,
}

/// One scenario's outcome.
pub(crate) struct Report {
    pub(crate) summary: Summary,
    pub(crate) status: Status,
}

pub(crate) struct Session {
    options: LabOptions,
    toolchain: Arc<Toolchain>,
    stop: CancellationToken,
    /// Booting takes a whole core, so clusters take turns even where many may run at once.
    boots: Semaphore,
    node_image: OnceLock<kind::NodeImage>,
}

enum Message {
    News(News),
    Done(Result<(), churnlab_runner::Error>),
}

impl Session {
    /// From here on, Ctrl-C stops clusters and builds in good order.
    pub(crate) fn open(options: &LabOptions) -> anyhow::Result<Self> {
        if options.backend() == options::Backend::Container && options.wants_container() {
            refuse!(
                "only `scenario run` has the container back end; give this command to `docker run {DEFAULT_IMAGE}` yourself"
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
            boots: Semaphore::new(capacity::cores()),
            node_image: OnceLock::new(),
        })
    }

    /// Hands over each scenario's report, in order, as soon as it is written. Returns the highest status.
    pub(crate) fn run(
        &self,
        request: &Request,
        mut deliver: impl FnMut(Report) -> anyhow::Result<()>,
    ) -> anyhow::Result<Status> {
        let (mut folders, jobs) = batch::prepare(self, request).map_err(container::advise)?;
        let kubectl = request.keep.then(|| self.toolchain.kubectl()).transpose()?;
        let workers = self
            .options
            .jobs
            .map_or_else(|| capacity::clusters(&jobs, self.options.clock()), usize::from);
        let mut display = Display::new(&jobs, workers, self.options.clock());
        let (mut status, mut delivered, mut kept) = (Status::Passed, 0, None);
        let mut deliver_finished = |folders: &[Folder], display: &Display, all: bool| {
            while let Some(folder) =
                folders.get(delivered).filter(|folder| all || folder.unfinished == 0)
            {
                delivered += 1;
                let report = folder.publish()?;
                status = status.max(report.status);
                display.suspend(|| deliver(report))?;
            }
            anyhow::Ok(())
        };

        let (next, stop) = (AtomicUsize::new(0), self.stop.child_token());
        std::thread::scope(|scope| {
            // Whatever ends this closure also ends the workers, which the scope waits for.
            let _stop_workers = stop.clone().drop_guard();
            let (sender, messages) = mpsc::channel();
            for _ in 0..workers.min(jobs.len()) {
                let (sender, jobs, next, stop) = (sender.clone(), &jobs, &next, &stop);
                scope.spawn(move || self.work(jobs, next, request.keep, stop, &sender));
            }
            drop(sender);
            for (index, message) in messages {
                let (job, is_kept) =
                    (&jobs[index], kept.as_ref().is_some_and(|(kept, _)| *kept == index));
                match message {
                    Message::News(News::Kept { kubeconfig }) => kept = Some((index, kubeconfig)),
                    Message::News(news) => {
                        display.update(index, job, news);
                        continue;
                    }
                    Message::Done(_) if is_kept => continue,
                    Message::Done(Err(churnlab_runner::Error::Interrupted)) => continue,
                    Message::Done(Err(error)) => {
                        display.line(&output::error_line(&format!(
                            "{}: {}",
                            job.title,
                            error_chain(&error)
                        )));
                        folders[job.folder].refused += usize::from(error.is_bad_input());
                    }
                    Message::Done(Ok(())) => {}
                }
                display.finish(index, job);
                folders[job.folder].unfinished -= 1;
                deliver_finished(&folders, &display, false)?;
                if let (Some((index, kubeconfig)), Some(kubectl)) = (&kept, &kubectl)
                    && folders.iter().all(|folder| folder.unfinished == 0)
                {
                    display.line(&format!(
                        "The cluster of {} runs on at real pace until Ctrl-C. To reach it:",
                        jobs[*index].title
                    ));
                    let kubectl = match container::own_container() {
                        Some(name) => format!("docker exec -i {} kubectl", shell_word(&name)),
                        None => shell_word(&kubectl.path.to_string_lossy()),
                    };
                    display.line(&format!(
                        "  {kubectl} --kubeconfig {} get nodeclaims",
                        shell_word(&kubeconfig.to_string_lossy())
                    ));
                }
            }
            anyhow::Ok(())
        })?;

        let interrupted = folders.iter().any(|folder| folder.unfinished > 0);
        if interrupted {
            // Finished runs keep their reports, but a half-done batch is not presented as a result.
            folders
                .iter()
                .filter(|folder| folder.unfinished > 0)
                .try_for_each(|folder| folder.publish().map(drop))?;
            display.line(
                "Interrupted. The runs that finished are kept; add --resume to go on from them.",
            );
            return Ok(Status::Interrupted);
        }
        deliver_finished(&folders, &display, true)?;
        Ok(status)
    }

    fn work(
        &self,
        jobs: &[Job<'_>],
        next: &AtomicUsize,
        keep: bool,
        stop: &CancellationToken,
        sender: &mpsc::Sender<(usize, Message)>,
    ) {
        loop {
            // Given up at time zero.
            let booting = Cell::new(Some(futures::executor::block_on(self.boots.acquire())));
            let index = next.fetch_add(1, Ordering::Relaxed);
            let Some(job) = jobs.get(index).filter(|_| !stop.is_cancelled()) else { return };
            let spec = RunSpec {
                plan: job.plan,
                run: job.run,
                tools: &job.tools,
                clock: self.options.clock(),
                limits: self.options.limits(),
                folder: &job.path,
                keep: keep && index + 1 == jobs.len(),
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
            send(Message::Done(churnlab_runner::run(&spec, &tell)));
        }
    }
}

impl Folder {
    fn publish(&self) -> anyhow::Result<Report> {
        let summary = churnlab_report::publish(&self.path)?;
        let runs = summary.variants.iter().flat_map(|variant| &variant.runs);
        // A run that its scenario spoiled is invalid too, but the lab did not fail.
        let only_refusals = self.refused > 0
            && runs.filter(|run| run.verdict == Verdict::Invalid).count() <= self.refused;
        Ok(Report {
            status: if only_refusals { Status::BadInput } else { summary.verdict.into() },
            summary,
        })
    }
}
