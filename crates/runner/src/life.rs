//! The life of one run: boot, set-up, steps, and the proof that the lab still worked at the end.

use std::cell::Cell;
use std::fs;
use std::io::ErrorKind;
use std::sync::Arc;
use std::time::{Duration, Instant};

use churnlab_clock::{Clock, Skipping};
use churnlab_cloud::{Cloud, STAGES};
use churnlab_cluster::{Cluster, SavedData};
use churnlab_journal::{ClockKind, Event, FORMAT, Header};
use churnlab_plan::{Fork, Step};
use churnlab_results::tries_a_change;

use crate::api::Api;
use crate::karpenter_log::LogCounts;
use crate::lab::Lab;
use crate::log::Log;
use crate::recorder::Recorder;
use crate::saved::{SavedCluster, SavedState};
use crate::{
    Error, News, RunSpec, date, error_chain, event_reasons, needs, setup, specs, watchdog,
};

/// How much of its plan a cluster runs.
#[derive(Clone, Copy)]
pub(crate) enum Part<'a> {
    Whole,
    /// It runs as far as the change, and is then saved.
    Shared(&'a Fork, &'a SavedData),
    /// It starts from a saved cluster, and runs the rest.
    Own(&'a Fork, &'a SavedCluster),
}

/// Only the shared part returns a state.
pub(crate) async fn run(
    spec: &RunSpec<'_>,
    part: Part<'_>,
    clock: Clock,
    tell: &dyn Fn(News),
) -> Result<Option<SavedState>, Error> {
    match fs::remove_dir_all(spec.folder) {
        Err(error) if error.kind() != ErrorKind::NotFound => Err(error),
        _ => fs::create_dir_all(spec.folder),
    }
    .map_err(Error::file("make", spec.folder))?;
    let log = Log::create(spec.folder, clock.clone())?;
    log.record(Event::Started(Box::new(header(spec, &clock))));
    let builds = spec.tools.upgrades.values().chain([&spec.tools.karpenter]);
    for message in spec.plan.notices.iter().chain(builds.flat_map(|build| &build.caveat)) {
        log.notice(message.clone());
    }
    let outcome = run_on_cluster(spec, part, &clock, &log, tell).await;
    // What made the run invalid comes before its effects, which may look like mistakes of the scenario's.
    let outcome = outcome.map_err(|error| match log.flush() {
        Err(earlier @ Error::Invalid(_)) if error.is_bad_input() => earlier,
        _ => error,
    });
    if let Err(error) = &outcome {
        log.record(Event::Invalid { reason: error_chain(error), bad_input: error.is_bad_input() });
        // The first failure is the one to report.
        let _ = log.flush();
    }
    outcome
}

async fn run_on_cluster(
    spec: &RunSpec<'_>,
    part: Part<'_>,
    clock: &Clock,
    log: &Log,
    tell: &dyn Fn(News),
) -> Result<Option<SavedState>, Error> {
    let started = Instant::now();
    let plan = &spec.plan.for_run(spec.run);
    event_reasons::check(spec)?;
    let saved = if let Part::Own(_, saved) = part { Some(saved) } else { None };
    match saved {
        Some(saved) => saved.lead_in(log, clock)?,
        None => date::prepare(plan, clock, log)?,
    }
    tell(log.progress());
    let needs = needs::of(plan, spec.keep);
    let cluster_spec = churnlab_cluster::Spec {
        control_plane: &spec.tools.control_plane,
        kwok: &spec.tools.kwok,
        stages: STAGES,
        needs: needs.clone(),
        logs: spec.folder,
        data: saved.map(|saved| &saved.data),
    };
    let cluster = spec
        .stop
        .run_until_cancelled(Cluster::start(cluster_spec, clock))
        .await
        .ok_or(Error::Interrupted)??;
    clock.set_skipping(Skipping::Gentle);

    let journal = log.clone();
    let cloud = Cloud::start(churnlab_cloud::Setup {
        plan,
        client: cluster.client(),
        clock: clock.clone(),
        socket: &cluster.cloud_socket(),
        emit: Arc::new(move |event| journal.record(event)),
    })?;
    let has_real_nodes = spec.tools.control_plane.is_kind();
    let recorder = Recorder::new(
        &cluster.client(),
        log.clone(),
        cloud.clone(),
        clock.clone(),
        has_real_nodes,
        &needs,
        needs::rule_kinds(plan),
    );
    let api = Api::new(cluster.client(), clock.clone(), has_real_nodes);
    let lab = Lab {
        spec,
        plan,
        clock,
        log,
        cluster: &cluster,
        api,
        cloud,
        recorder,
        karpenter: Cell::new(&spec.tools.karpenter),
        options: plan.karpenter.clone().into(),
        interrupt_every: Cell::new(plan.cloud.interrupt_every),
        log_counts: LogCounts::new(cluster.karpenter_log()),
        crashes: Cell::default(),
        panics_recorded: Cell::default(),
        started,
    };

    let outcome = async {
        if let Part::Own(fork, saved) = part {
            lab.restore(saved, fork)?;
            lab.supervise(lab.await_definitions(), tell).await?;
        } else {
            lab.supervise(lab.install_definitions(), tell).await?;
        }
        let mut recording = std::pin::pin!(lab.recorder.record());
        let state = tokio::select! {
            biased;
            outcome = lab.supervise(lab.play(part, tell), tell) => outcome?,
            Err(broken) = &mut recording => return Err(broken),
        };
        if spec.keep {
            clock.set_skipping(Skipping::Off);
            tell(News::Kept { kubeconfig: cluster.kubeconfig() });
            // The journal is closed, but the fake kubelet still needs the watches.
            if let Some(Err(broken)) = spec.stop.run_until_cancelled(recording).await {
                tracing::warn!("{broken}");
            }
        }
        Ok(state)
    };
    match outcome.await {
        Err(error) => Err(watchdog::root_cause(&lab, error).await),
        state => state,
    }
}

impl Lab<'_> {
    /// Cuts the work short at an interruption, a component's failure or a limit.
    async fn supervise<T>(
        &self,
        work: impl Future<Output = Result<T, Error>>,
        tell: &dyn Fn(News),
    ) -> Result<T, Error> {
        tokio::select! {
            biased;
            () = self.spec.stop.cancelled() => Err(Error::Interrupted),
            Err(alarm) = watchdog::guard(self, tell) => Err(alarm),
            outcome = work => outcome,
        }
    }

    async fn play(&self, part: Part<'_>, tell: &dyn Fn(News)) -> Result<Option<SavedState>, Error> {
        let wall_time = match part {
            Part::Whole => self.play_from_zero(part, &self.plan.steps).await?,
            Part::Shared(fork, data) => {
                let wall_time = self.play_from_zero(part, &fork.shared).await?;
                return self.save(data, wall_time).await.map(Some);
            }
            Part::Own(fork, saved) => {
                self.resume().await?;
                let zero = self.log.time_zero().unwrap_or_default();
                self.accompany(part, self.run_rounds(&fork.own, zero)).await?;
                saved.state.wall_time + self.started.elapsed()
            }
        };
        self.finish(wall_time, tell).await.map(|()| None)
    }

    /// Returns the real time that the steps took.
    async fn play_from_zero(&self, part: Part<'_>, steps: &[Step]) -> Result<Duration, Error> {
        setup::prepare(self).await?;
        self.log.record(Event::Began { boot_seconds: self.started.elapsed().as_secs_f64() });
        self.cloud.begin();
        self.follow_terms(&self.plan.cloud);
        let began = Instant::now();
        self.clock.set_skipping(Skipping::Full);
        self.accompany(part, self.run_steps(steps)).await?;
        Ok(began.elapsed())
    }

    /// Runs what goes on beside the steps, for as long as they last.
    async fn accompany(
        &self,
        part: Part<'_>,
        steps: impl Future<Output = Result<(), Error>>,
    ) -> Result<(), Error> {
        // An interruption that is under way cannot be saved.
        let is_saved = matches!(part, Part::Shared(..));
        tokio::select! {
            biased;
            outcome = steps => outcome,
            Err(failure) = self.serve_autoscalers() => Err(failure),
            Err(failure) = self.crash_on_demand() => Err(failure),
            Err(failure) = self.interrupt_by_chance(), if !is_saved => Err(failure),
        }
    }

    async fn finish(&self, wall_time: Duration, tell: &dyn Fn(News)) -> Result<(), Error> {
        self.recorder.catch_up().await?;
        self.check_fleet()?;
        self.record_panics()?;
        if self.log.with_history(|history| history.pending() > 0)
            && let Some(message) = self.log_counts.last_refused_claim()?
        {
            self.log.record(Event::ClaimRefused { message });
        }
        if self.changes_release() {
            self.check_paths().await?;
        }
        self.observe_probes().await?;
        if self.log.with_history(tries_a_change) {
            self.record_refusals_to_come().await?;
        }
        let troubles: Vec<_> = self.recorder.seen().autoscalers.troubles().collect();
        for message in self.cloud.unused_pod_rules().into_iter().chain(troubles) {
            self.log.notice(message);
        }
        self.log.record(Event::Ended { wall_seconds: wall_time.as_secs_f64() });
        self.clock.set_skipping(Skipping::Gentle);
        self.save_objects()?;
        tell(self.log.progress());

        self.check_components("end").await?;
        self.check_nothing_was_idle().await?;
        self.check_fleet()?;
        self.try_nodes().await?;
        self.log.flush()?;
        self.log.record(Event::Closed);
        self.log.flush()
    }

    fn save_objects(&self) -> Result<(), Error> {
        let path = self.spec.folder.join("objects.json");
        let json = serde_json::to_vec(&Vec::from_iter(self.recorder.seen().objects.values()));
        json.map_err(Into::into)
            .and_then(|json| fs::write(&path, json))
            .map_err(Error::file("write", &path))
    }
}

fn header(spec: &RunSpec<'_>, clock: &Clock) -> Header {
    let (plan, tools) = (spec.plan, spec.tools);
    Header {
        format: FORMAT,
        scenario: plan.identity.clone(),
        variant: plan.variant.clone(),
        description: plan.description.clone(),
        coordinates: plan.coordinates.clone(),
        change: plan.change.clone(),
        twins: plan.twins.clone(),
        run: spec.run,
        vars: plan.vars.clone(),
        started_at: clock.origin().to_string(),
        backend: tools.backend.to_owned(),
        clock: if clock.is_fast() { ClockKind::Fast } else { ClockKind::Real },
        karpenter: tools.karpenter_label.clone(),
        versions: tools.versions(),
        provider: plan.cloud.provider.profile().into(),
        patches: plan.cloud.provider.patches().iter().map(ToString::to_string).collect(),
        advertise: plan.cloud.advertise.clone(),
        flavors: plan.cloud.flavors.clone(),
        criteria: plan.criteria.clone(),
        currency: plan.cloud.currency.clone(),
        foreign_prices: plan.cloud.foreign_prices.clone(),
        lacks_jobs: false,
        configuration: Some(specs::configuration(plan)),
    }
}
