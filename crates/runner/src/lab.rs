//! The parts of a running lab. Each job that uses them adds its methods in a module of its own.

use std::cell::{Cell, RefCell};
use std::time::{Duration, Instant};

use churnlab_clock::Clock;
use churnlab_cloud::Cloud;
use churnlab_cluster::{Cluster, KarpenterLaunch, Poll, ProviderNeeds, wait_for};
use churnlab_plan::{KarpenterPlan, Plan};
use churnlab_toolchain::Karpenter;

use crate::api::Api;
use crate::karpenter_log::LogCounts;
use crate::log::Log;
use crate::recorder::{Recorder, Seen};
use crate::{Error, RunSpec, error_chain, needs};

/// Everything that a step can act on.
pub(crate) struct Lab<'a> {
    pub(crate) spec: &'a RunSpec<'a>,
    pub(crate) plan: &'a Plan,
    pub(crate) clock: &'a Clock,
    pub(crate) log: &'a Log,
    pub(crate) cluster: &'a Cluster,
    pub(crate) api: Api,
    pub(crate) cloud: Cloud,
    pub(crate) recorder: Recorder,
    /// The release that runs, which a step may change.
    pub(crate) karpenter: Cell<&'a Karpenter>,
    /// Its gates and settings, which a step may change too.
    pub(crate) options: RefCell<KarpenterPlan>,
    /// As the cloud has it now.
    pub(crate) interrupt_every: Cell<Option<Duration>>,
    pub(crate) log_counts: LogCounts,
    pub(crate) crashes: Cell<u32>,
    pub(crate) panics_recorded: Cell<usize>,
    /// In real time, before the boot.
    pub(crate) started: Instant,
}

impl Lab<'_> {
    /// A later release may have metrics and fields that the first one lacks.
    pub(crate) fn changes_release(&self) -> bool {
        self.plan.upgrades().next().is_some()
    }

    pub(crate) fn start_karpenter(&self) -> Result<(), Error> {
        let (karpenter, plan) = (self.karpenter.get(), self.options.borrow());
        let launch = KarpenterLaunch {
            program: &karpenter.program,
            environment: &karpenter.environment,
            feature_gates: &plan.feature_gates,
            settings: &plan.settings,
        };
        let provider = ProviderNeeds {
            environment: self.cloud.provider_environment(),
            heap_mib: needs::provider_heap_mib(self.plan),
        };
        Ok(self.cluster.start_karpenter(&launch, &provider)?)
    }

    pub(crate) async fn resume_karpenter(&self) -> Result<(), Error> {
        self.start_karpenter()?;
        wait_for("Karpenter to start again", self.clock, async || {
            self.clock.note_activity();
            if self.has_given_up_on_karpenter() {
                return Ok(Poll::Ready(()));
            }
            let metrics = self.cluster.karpenter_metrics().await;
            Ok(metrics.map_or_else(|error| Poll::NotYet(error_chain(&error)), |_| Poll::Ready(())))
        })
        .await
        .map_err(|error| self.blame_timeout(error))
    }

    /// Lets something in the cluster finish. The run goes on after `longest`, whether or not it has.
    pub(crate) async fn wait_while(
        &self,
        is_busy: impl Fn(&Seen) -> bool,
        longest: Duration,
        poll: Duration,
    ) -> Result<(), Error> {
        let deadline = self.clock.now() + longest;
        self.recorder.catch_up().await?;
        while is_busy(&self.recorder.seen()) && self.clock.now() < deadline {
            self.clock.sleep(poll).await;
        }
        Ok(())
    }
}
